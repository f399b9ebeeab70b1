#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Perf map files, as runtimes write them and as people hand them on.
# shellcheck disable=SC2317 source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

# Above any pid, so that the file in /tmp is no process's.
pid=$((5000000 + $$))
MAP=/tmp/perf-$pid.map
child=$((pid + 5000000))
CHILD_MAP=/tmp/perf-$child.map

tap_cleanup() {
	rm -f "$MAP" "$CHILD_MAP"
}

steps=(pid "$pid" anon 0x10000 0x1000 sample 1 0x10000 sample 1 0x1003f sample 1 0x10040)
compose jit.data "${steps[@]}"

# check NAME PRINTF-FORMAT WANT
check() {
	# shellcheck disable=SC2059
	printf "$2" >"$MAP"
	is "$1" "$(names jit.data)" "$3"
}

is "no file" "$(names jit.data)" "(no_perf_map) (no_perf_map) (no_perf_map)"
check "plain" '10000 40 one\n10040 10 two\n' "one two"
check "0x, as the JVM writes" '0x0000000000010000 0x40 one\n0x10040 0X10 two\n' "one two"
check "unsorted, CRLF, BOM" '\357\273\27710040 10 two\r\n10000 40 one\r\n' "one two"
check "tabs, padding, no last newline" ' 10000\t40   one  \n\n10040 10\ttwo' "one two"
check "spaces in a name" '10000 50 JS:*f /a b.js:1\n' "JS:*f /a b.js:1"
check "other lines are skipped" '# map\nstart size name\n10000 -1 no\n10000 41 one\n' one
check "a gap" '10000 40 one\n' "(no_symbol) one"
check "one function compiled twice" '10000 40 one\n10040 10 one\n10000 10 one\n' one
check "a reused address gets no name" '10000 50 one\n10040 10 two\n' "(reused_address) one"
check "a range that wraps" '10000 ffffffffffffffff no\n10000 50 one\n' one
check "a number beyond 64 bits" '10000000000010000 50 no\n10000 50 one\n' one
check "hex digits in either case" '10000 3F one\n1003f 1 two\n1003A 5 one\n' "(no_symbol) one two"
check "a line without end" "10000 50 %70000s\n10000 50 one\n" one
check "a line that spans several reads" "10000 %40000s50 one\n" one
check "nothing usable" '10000,40,one\n' "(bad_perf_map) (bad_perf_map) (bad_perf_map)"
check "a last line that was cut where a buffer ends" '10000 40 one%4071s\n10040 10 two' "(no_symbol) one"
check "or within a name" '10000 40 one_more\n10040 10 one' "(no_symbol) one_more"

printf '10000 40 parents\n' >"$MAP"
printf '10040 10 childs\n' >"$CHILD_MAP"
compose fork.data "${steps[@]:0:5}" fork $child run "touch $CHILD_MAP" "${steps[@]:5}"
is "a child runs its parent's code and its own" "$(names fork.data)" "childs parents"
compose fresh.data "${steps[@]:0:5}" fork $child run "touch $CHILD_MAP" "${steps[@]:2}"
is "memory that it maps itself has no names of the parent's" "$(names fresh.data)" "(no_symbol) (no_symbol) childs"
compose kept-fork.data "${steps[@]:0:5}" fork $child "${steps[@]:5}" run "touch $MAP $CHILD_MAP" keep
rm "$MAP" "$CHILD_MAP"
is "both files are kept" "$(names kept-fork.data)" "childs parents"
rm -r "$MMAP3_CACHE"

printf '10000 40 %3000s\n' large | tee "$MAP" >"$CHILD_MAP"
MMAP3_CACHE_LIMIT=4k compose full.data "${steps[@]}" pid $child "${steps[@]:2}" run "touch $MAP $CHILD_MAP" keep 2>unkept
like "a file that the cache has no room for is named" "$(<unkept)" '^/tmp/perf-[0-9]+\.map \(in place\): .* no room'
rm -r "$MMAP3_CACHE"

printf '10000 40 early\n' >"$MAP"
compose grown.data "${steps[@]}" run "touch $MAP" keep
printf '10040 10 late\n' >>"$MAP"
is "lines that were written after the recording" "$(names grown.data)" "early late"
rm -r "$MMAP3_CACHE"

printf '10000 50 one\n' >"$MAP"
touch -d '1 hour ago' "$MAP"
is "left by an earlier process" "$(names jit.data)" \
	"(stale_perf_map) (stale_perf_map) (stale_perf_map)"
compose attached.data pid "$pid" existing "${steps[@]:2}"
is "an attach does not know the age of the code" "$(names attached.data)" one
compose attached.data info stale_perf_maps "7 $pid" pid "$pid" existing "${steps[@]:2}"
is "but notes if the file is older than the process" "$(names attached.data)" \
	"(stale_perf_map) (stale_perf_map) (stale_perf_map)"
install -D -p "$MAP" "root$MAP"
is "--symfs" "$(names --symfs root jit.data)" one

compose kept.data "${steps[@]}" run "touch $MAP" keep
printf '10000 50 successor\n' >"$MAP"
is "the kept copy outlasts the pid" "$(names kept.data)" one

tap_done
