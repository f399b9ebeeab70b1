#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# The walker yields a frame for each inlined function, and agrees with addr2line on every address.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

cat >prog.cc <<'END'
#define INLINE inline __attribute__((always_inline))
volatile int sink;
namespace space {
INLINE void inner(int n)
{
	for (int i = 0; i < n; i++)
		sink += i;
}
INLINE void middle(int n)
{
	sink = n;
	inner(n + 1);
}
__attribute__((noinline)) void outer(int n)
{
	middle(n);
	inner(2 * n);
}
}
int main(int argc, char **argv)
{
	void (*volatile local)(int) = [](int n) { space::inner(n); sink = 0; };

	local(argc);
	space::outer(argc);
	return sink;
}
END

# Neither tool's way of writing a namespace and parameters matters here.
plain() {
	sed -E 's/space:://g; s/\(int\)//g'
}

# sample_all PATTERN: prog.data gets a sample at each byte of that function, listed in $addresses.
sample_all() {
	local start size at steps=()

	read -r start size < <(nm -S prog | awk -v name="$1" '$4 ~ name { print "0x" $1, "0x" $2 }')
	addresses=()
	for ((at = start; at < start + size; at++)); do
		steps+=(sample 1 $((BASE + at)))
		addresses+=("$(printf %x $at)")
	done
	mapping "$TMP/prog"
	compose prog.data "${map[@]}" "${steps[@]}"
}

# same_lines NAME
same_lines() {
	is "$1" "$("$HELPERS/print-frames" lines prog.data)" \
		"$(addr2line -ise prog "${addresses[@]}" | sed -E 's/ \(.*//; s/.*:(\?|0)$/-/')"
}

for compiler in g++ clang++; do
	"$compiler" -O2 -g -gdwarf-4 -o prog prog.cc || bail_out "$compiler failed"
	sample_all '^_ZZ4main'
	same_lines "$compiler: a lambda has addr2line's frames and lines"

	sample_all outer
	"$MMAP3_BUILD/examples/stacks" prog.data | plain >stacks
	is "$compiler: the example has addr2line's functions at each address" \
		"$(awk '/^\t/ { print $2 }' stacks)" \
		"$(addr2line -fiCe prog "${addresses[@]}" | sed -n 'p;n' | plain)"
	like "$compiler: all but the last frame of an address are inlined" "$(xargs <stacks)" \
		': ([0-9a-f]+) inner \(inlined\) \1 middle \(inlined\) \1 outer [0-9]+ at'
	same_lines "$compiler: each frame has addr2line's line"
	is "$compiler: a report names only the function that the code was compiled into" \
		"$(names --lines prog.data)" "space::outer(int)"
	like "$compiler: --inline adds the others" "$("$MMAP3" report --inline --format folded prog.data 2>&1 | plain)" \
		';outer;middle_\[i\];inner_\[i\] [0-9]'
	like "$compiler: and gives the innermost the sample" \
		"$("$MMAP3" report --inline --format json prog.data | plain |
		   jq -c '[.rows[] | select(.symbol == "inner") | .inlined, .self == .total]')" '^\[true,true\]$'
	like "$compiler: a table marks them" "$("$MMAP3" report --inline prog.data | plain)" ' middle \(inlined\)'
	like "$compiler: the flame graph has them by default, with their lines" \
		"$("$MMAP3" report --format svg prog.data 2>&1 | plain)" '<title>middle [^<]*, inlined at [^<]*prog.cc:16<'
	unlike "$compiler: unless --no-inline" "$("$MMAP3" report --no-inline --format svg prog.data 2>&1)" '::middle'
	"$MMAP3" report -o prog.pb.gz prog.data 2>/dev/null
	like "$compiler: and so has pprof, as Go reads it" "$(go tool pprof -raw prog.pb.gz 2>&1 | plain | xargs)" \
		' inner [^ ]*prog.cc:[67] [^ ]+ middle [^ ]*prog.cc:12 [^ ]+ outer [^ ]*prog.cc:16 '
done

# One unit with 64 nested namespaces, each of which names its own child as its sibling.
cat >tangled.s <<'END'
	.text
	.globl main
	.type main, STT_FUNC
main:	.fill 16
	.size main, 16
	.section .debug_abbrev
	.byte 1, 0x11, 1, 0x11, 0x01, 0x12, 0x0b, 0, 0
	.byte 2, 0x39, 1, 0x01, 0x13, 0, 0, 0
	.section .debug_info
unit:	.4byte end - unit - 4
	.2byte 4
	.4byte 0
	.byte 8, 1
	.8byte main
	.byte 16
	.rept 64
	.byte 2
	.4byte . + 4 - unit
	.endr
	.fill 65
end:
END
cc -nostdlib -static -Wl,-e,main -o prog tangled.s
sample_all main
run timeout 60 "$MMAP3_BUILD/examples/stacks" prog.data
like "sibling links that double the search at each level do not hang it" "$status $out" '^0 .* main$'

tap_done
