#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# --callers, --callees, and the filters by symbol, file and time, on stacks whose counts are known.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

cat >calls.cc <<'END'
#define FUNCTION __attribute__((noipa))
volatile int sink;
template<class A, class B> struct pair { FUNCTION void swap(A, B) { sink++; } };
struct number { FUNCTION void operator*(int) { sink++; } FUNCTION void operator+(int) { sink--; } };
FUNCTION void scale(int) { sink++; }
FUNCTION void scale(double) { sink--; }
extern "C" {
FUNCTION void leaf() { sink++; }
FUNCTION void parse() { sink += 2; }
FUNCTION void print() { sink += 3; }
static inline __attribute__((always_inline)) void inner() { asm volatile("nop; in_inner: nop; nop"); }
static inline __attribute__((always_inline)) void middle() { inner(); }
FUNCTION void outer() { middle(); }
}
int main() { pair<int, long>().swap(1, 2); number() * 1; number() + 1; }
END
g++ -g -O1 -fPIE -pie -Wl,--build-id -o calls calls.cc || bail_out "g++"
mapping "$TMP/calls"
for name in leaf parse print main in_inner; do
	declare "$name=$(address calls $name)"
done
# shellcheck disable=SC2154
compose mmap3.data time 1000000000 comm calls "${map[@]}" anon 0x5000 0x1000 \
	time 2000000000 sample 50 "$leaf,$parse,$main" \
	time 3000000000 sample 20 "$leaf,$print,$main" \
	time 4000000000 sample 10 "$leaf,$parse,$parse,$parse,$print,$main" \
	time 5000000000 sample 8 "$parse,$main" \
	time 6000000000 sample 4 "$in_inner,$main" sample 1 0x5000 \
	time 12000000000 sample 1 "$(address calls _ZN4pairIilE4swapEil)" sample 1 "$(address calls _ZN6numbermlEi)" \
	sample 2 "$(address calls _ZN6numberplEi)" sample 1 "$(address calls _Z5scalei)" \
	sample 2 "$(address calls _Z5scaled)"

# tree OPTION...: its lines, with the percentages and the names alone
tree() {
	"$MMAP3" report "$@" | sed -nE 's/^ +([0-9]+)\.00%( +[0-9.]+%)? +[0-9]+  (calls|     )  /\1 /p'
}

is "callers, with a recursion as one line" "$(tree --callers leaf)" '80 leaf
60 |- parse
50 |  |- main
10 |  `- print
10 |     main
20 `- print
20    main'
is "callees" "$(tree --callees print)" '30 print
20 |- leaf
10 `- parse
10    leaf'
like "and their own shares" "$("$MMAP3" report --callees parse)" '68.00% +8.00% +68  calls  parse'
is "--limit counts the branches that it leaves out" "$(tree --callers leaf --limit 1 | tail -n 1)" '20 `- (1 more)'
is "a function that recurses counts once" "$(tree --callers parse | head -n 1)" "68 parse"
is "each of several functions counts all its stacks" "$("$MMAP3" report --callers 'p[ar]*[et]' --format json |
	jq -r '.callers[] | select(.depth == 0) | "\(.symbol) \(.total)"' | xargs)" "parse 68 print 30"
is "JSON has the same tree" "$("$MMAP3" report --callers leaf --format json |
	jq -r '.callers[] | "\(.depth) \(.total) \(.symbol)"' | xargs)" \
	"0 80 leaf 1 60 parse 2 50 main 2 10 print 3 10 main 1 20 print 2 20 main"

folded() {
	"$MMAP3" report --format folded "$@" 2>/dev/null | sort | xargs
}

is "stacks end at the function of --callers" "$(folded --callers parse)" \
	"calls;main;parse 58 calls;main;print;parse;parse;parse 10"
is "and start at that of --callees" "$(folded --callees print)" \
	"calls;print;leaf 20 calls;print;parse;parse;parse;leaf 10"
is "also among inlined functions" "$(folded --inline --callers middle), $(folded --inline --callees middle)" \
	"calls;main;outer;middle_[i] 4, calls;middle_[i];inner_[i] 4"

# selects COUNT OPTION...
selects() {
	run "$MMAP3" report --format json "${@:2}"
	is "$(printf '%q ' "${@:2}")" "$status $(jq .samples <<<"$out")$err" "0 $1"
}

# says STATUS MESSAGE OPTION...
says() {
	run "$MMAP3" report "${@:3}"
	like "$(printf '%q ' "${@:3}")" "$status $err$out" "^$1 .*$2"
}

selects 88 --symbols ' leaf, parse '
selects 8 -S 'p???e'
selects 4 -S inner --inline
for name in 'pair<int, long>::swap(int, long)' 'pair<...>::swap(...)' pair::swap _ZN4pairIilE4swapEil; do
	selects 9 -S "$name,parse"
done
selects 3 -S scale
selects 1 -S 'scale(int)'
selects 1 -S 'number::operator*'
printf '\xef\xbb\xbfleaf\r\n\r\npair<int, long>::swap(int, long) \r\n' >names
selects 81 -S file://names
for name in calls "$TMP/calls" 'ca*' "$(build_id calls | head -c 8)"; do
	selects 99 --dsos "$name"
done
selects 1 -d '[anon]'
says 0 "no sample has the symbol 'lea'; some have leaf" -S lea
says 0 'is only ever a caller' -S main
says 0 "no sample has the file 'libc'" --dsos libc
says 1 'if it was inlined, add --inline' --callers middle
says 1 'other options leave out' --callers leaf --time +4,
says 1 'other options leave out' --callers leaf -S parse
says 0 'some have leaf' -S __leaf_impl
selects 1 -S 'pair<int, long>::swap'
selects 99 --dsos ./calls
says 1 'missing: No such file' -S file://missing
says 1 'NUL bytes' -S file:///dev/zero
says 2 'has no name' -S ,
says 2 'not both' --callers leaf --callees leaf --format svg
says 2 'need the call chains' --callers leaf --no-children

# The recording starts at 1 s, and has samples from 2 s to 12 s.
selects 30 --time +1.5,+3
selects 30 --time '1500 ms, 3s'
selects 70 --time ,+2
selects 12 --time -6s,
selects 30 --time 10%,30%
selects 30 --time 10%-30%
selects 50 --time 10%
selects 27 --time 10%/2,10%/10
selects 58 --time '1.5,2.5 4.5,5.5'
is "the slices of a recording have each sample once" "$(for n in {1..5}; do
	"$MMAP3" report --format json --time 20%/"$n" 2>/dev/null; done | jq -s 'map(.samples) | add')" 100
is "percentages work on a pipe" "$("$MMAP3" convert -o - 2>/dev/null | "$MMAP3" report --format json --time 0%-20% - |
	jq -c '[.samples, .filtered, .last_time]')" "[70,30,3000000000]"
says 0 'or \+1\.000 to \+11\.000' --time +20,
says 2 'no slice' --time 10%/11
says 2 'between 0% and 100%' --time 0%,120%
says 2 'later than' --time +3,+1
says 2 'not a length of time' --time 3days,
for time in +0.5 -1s 50%; do
	like "maps --time $time" "$("$MMAP3" maps --time $time)" "/calls"
done
like "and says how to give one from the start" "$("$MMAP3" maps --history --time 0.5 2>&1)" 'take a plus sign'

compose stray.data "${map[@]}" sample 2 "$leaf" sample 1 0x7000 sample 1 0xffffffff81000000
is "the history accounts for every sample" "$("$MMAP3" maps --history stray.data | awk '/%/ { print $1, $NF }' | xargs)" \
	"50.00% $TMP/calls 25.00% [kernel] 25.00% [unmapped]"

text=$("$MMAP3" report)
like "names are short" "$text" ' pair<\.\.\.>::swap\(\.\.\.\)'
like "but overloads can be told apart" "$text" 'scale\(double\).*scale\(int\)'
like "--full-names" "$("$MMAP3" report --full-names)" ' pair<int, long>::swap\(int, long\)'
like "other formats have the full names" "$(folded)" 'pair<int, long>::swap\(int, long\)'

tap_done
