#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# The symbol cache: what goes in, what comes out, its limit, and runs side by side.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

entries() {
	find "$CACHE" -type f -name '*@*' | wc -l
}

# Links to one file count once.
bytes() {
	find "$CACHE" -type f -printf '%i %s\n' | sort -u | awk '{ n += $2 } END { print n + 0 }'
}

cp "$NAMED-alpha" one
cp "$NAMED-bravo" idle
mapping "$TMP/idle"
record_one one.data "$TMP/one" alpha pid 101 "${map[@]}" keep
size=$(stat -c %s one)
is "only what was sampled is kept" "$(<.composed) $(entries)" "1 kept, 0 missed, $size bytes 1"
is "the cache is private" "$(stat -c %a "$CACHE")" 700
like "the entry's name is as documented" "$(cd "$CACHE" && echo ./*/*)" \
	"^\./$(build_id one)/[0-9]+\.[0-9]+-$(stat -c %i one)-[0-9]+@[0-9]+-[0-9]+$"
record_one again.data "$TMP/one" alpha keep
is "an unchanged file is not copied again" "$(<.composed) $(entries)" "1 kept, 0 missed, 0 bytes 1"
cp one copy
record_one copy.data "$TMP/copy" alpha keep
is "equal files share their bytes" "$(entries) $(bytes)" "2 $size"

mapping "$TMP/one"
first=(as /app/prog "${map[@]}" sample 1 "$(address one alpha)")
mapping "$TMP/copy"
compose both.data "${first[@]}" pid 101 as /app/prog "${map[@]}" sample 1 "$(address one alpha)"
is "and are one row, as in two containers" "$(names both.data)" alpha

cp "$NAMED-bravo" one
rm copy
is "an overwritten file is found in the cache" "$(names one.data)" alpha
is "--no-cache" "$(names --no-cache one.data)" "(other_build_id)"
mv "$MMAP3_CACHE/symbols" moved
is "--cache-dir" "$(names --cache-dir moved one.data)" alpha
mkdir -p whole/perf-mmap3
cp -a moved whole/perf-mmap3/symbols
for dir in whole whole/perf-mmap3 moved/v1; do
	is "--cache-dir $dir" "$(names --cache-dir $dir one.data)" alpha
done
like "--cache-dir where there is none" "$("$MMAP3" report --cache-dir "$HOME" one.data 2>&1)" 'has no symbol cache'
cp "$NAMED-bravo" moved/v1/*/*-"$(stat -c %i one)"-*
is "entries are verified too" "$(names --cache-dir moved one.data)" "(other_build_id)"

cp "$NAMED-alpha-noid" noid
record_one before.data "$TMP/noid" alpha run true keep
compose tick.data run "cp '$NAMED-bravo-noid' noid"
record_one after.data "$TMP/noid" bravo keep
rm noid
is "no ID: one inode, kept at two times" "$(names before.data) $(names after.data)" "alpha bravo"

cp "$NAMED-alpha-noid" noid
record_one late.data "$TMP/noid" alpha run "cp '$NAMED-bravo-noid' noid" keep 2>unkept
is "a file that changed first is not kept" "$(<.composed) $(names late.data)" \
	"0 kept, 1 missed, 0 bytes (changed)"
is "and is named" "$(<unkept)" "$TMP/noid: it was replaced or rewritten before it could be copied"
record_one late.data "$TMP/noid" bravo run "rm noid" keep 2>unkept
like "as is one that was deleted first" "$(<unkept)" "^$TMP/noid: it was deleted"

cp "$NAMED-alpha-noid" noid
record_one late.data "$TMP/noid" alpha run ": >noid" keep 2>unkept
like "and one that is no longer ELF" "$(<unkept)" "^$TMP/noid: it was replaced or rewritten"

cp "$NAMED-alpha" later
record_one later.data "$TMP/later" alpha run "rm -r '$MMAP3_CACHE'" keep
rm later
is "a cache that is deleted during the recording is made again" "$(names later.data)" alpha

cp "$NAMED-alpha-twin" twin
record_one twin1.data "$TMP/twin" alpha run true keep
compose tick.data run "cp '$NAMED-bravo-twin' twin"
record_one twin2.data "$TMP/twin" bravo keep
is "one ID and one inode, kept at two times" "$(names twin1.data) $(names twin2.data)" "alpha bravo"
cp "$NAMED-alpha-twin" third
record_one twin3.data "$TMP/third" alpha
rm third
is "an ID known to be ambiguous is not used" "$(names twin3.data)" "(shared_build_id)"

# program N: another file of the same size, with a recording that keeps it.
program() {
	{ cat "$NAMED-alpha-noid" && printf '%4d' "$1"; } >"p$1"
	"$HELPERS/compose" "p$1.data" file "$TMP/p$1" "${map[@]:2}" sample 1 "$at" run true keep
}

rm -r "$MMAP3_CACHE"
mapping "$NAMED-alpha-noid"
at=$(address "$NAMED-alpha-noid" alpha)
size=$(stat -c %s "$NAMED-alpha-noid")
export MMAP3_CACHE_LIMIT=$((size * 7 / 2 / 1024))K
for n in 1 2 3; do
	program $n >/dev/null
done
compose tick.data run true
names p1.data >/dev/null
program 4 >/dev/null
rm p1 p2 p3 p4
is "the least recently used goes" "$(for n in 1 2 3 4; do names p$n.data; done | xargs)" \
	"alpha (not_found) alpha alpha"

# The oldest copy is the only one left of its program. The others can be made again.
rm -r "$MMAP3_CACHE"
for n in 5 6 7 8 9; do
	program $n >/dev/null
	rm -f p5
done
rm p6 p7 p8 p9
is "what cannot be had again goes last" "$(for n in 5 6 7 8 9; do names p$n.data; done | xargs)" \
	"alpha (not_found) (not_found) alpha alpha"

rm -r "$MMAP3_CACHE"
for n in {10..25}; do
	program "$n" >"p$n.out" 2>&1 &
done
wait
is "16 runs at once each keep their file, or say that the others left no room" \
	"$(cat p*.out | grep -c -e '^1 kept, 0 missed' -e 'has no room for it')" 16
is "and leave whole files, within the limit" "$(entries) $(bytes)" "3 $((3 * (size + 4)))"

mkdir "$CACHE/inode-1"
touch -d '1 day ago' "$CACHE/inode-1/partial-killed"
is "a file above the limit is not kept" "$(MMAP3_CACHE_LIMIT=1k program 30 2>unkept)" \
	"0 kept, 1 missed, 0 bytes"
is "and is named" "$(<unkept)" "$TMP/p30 (in place): it is larger than the symbol cache's limit"
is "a lower limit and a killed run's remains are seen to" "$(find "$CACHE" -type f | wc -l)" 0
MMAP3_CACHE_LIMIT=lots run program 31
like "a limit that is no size is refused" "$status $err" "^1 .*Invalid argument"

tap_done
