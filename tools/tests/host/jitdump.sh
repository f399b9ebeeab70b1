#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Generated code is named from its jitdump, by the time of each sample.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

if ! "$MMAP3" check >/dev/null; then
	skip 'recording' 'perf_event_open() is not allowed here'
	tap_done
fi

# churn STEP...: sets $dump to the file.
churn() {
	rm -f jit-*.dump
	"$MMAP3" record -q -e page-faults:u -c 1 "${options[@]}" -- "$FIXTURES/churner" "$@" || bail_out "cannot record"
	dump=$(echo jit-*.dump)
}

# The samples in generated code, by name or reason
generated() {
	"$MMAP3" report --format json --no-children --sort symbol "$@" | jq -r '[.rows[] | select(.file == "[anon]") |
		{ name: "\(.symbol // "(\(.status))")\(if .unverified then "?" else "" end)", self }] |
		group_by(.name) | map("\(.[0].name)=\(map(.self) | add)") | join(" ")'
}

# overwrite OFFSET BYTES: in place, so that the file keeps its inode.
overwrite() {
	printf %b "$2" | dd of="$dump" bs=1 seek="$1" conv=notrunc status=none
}

REUSE=(load first 0 run 0 load second 0 run 0 run 0 load third 0 run 0 run 0 run 0)
options=()
churn "${REUSE[@]}"
is "three functions at one address" "$(generated)" "first=1 second=2 third=3"
is "the library names them in order" "$("$HELPERS/print-frames" names mmap3.data | grep -E '^(first|second|third)$' | uniq | xargs)" \
	"first second third"
is "also without the cache" "$(generated --no-cache)" "first=1 second=2 third=3"
mkdir copied
mv "$dump" copied
is "the cache has a copy" "$(generated)" "first=1 second=2 third=3"
is "a missing file is named as the reason" "$(generated --no-cache)" "(no_jitdump)=6"
is "--symfs finds it" "$(generated --no-cache --symfs copied)" "first=1 second=2 third=3"
cp "copied/$dump" .
is "another inode at its path is not taken" "$(generated --no-cache)" "(no_jitdump)=6"
is "unless paths are trusted" "$(generated --no-cache --trust-paths)" "first?=1 second?=2 third?=3"

churn load moving 0 run 0 move 1 run 1 run 1 run 0
is "a function that moves leaves no name behind" "$(generated)" "(no_symbol)=1 moving=3"
churn load inherited 0 fork load later 0 run 0 load own 1 run 1 exit run 0
is "a child has its parent's code as of the fork, and its own" "$(generated)" "inherited=1 later=1 own=1"
options=(-N)
churn load earlier 0 run 0
overwrite 48 "$(python3 -c 'import time; print("".join(f"\\x{b:02x}" for b in time.monotonic_ns().to_bytes(8, "little")))')"
touch "$dump"
is "a file that a later process has written anew" "$(generated)" "(no_jitdump)=1"
options=()
churn load held 0 run 0 sleep unlink load last 0 run 0
is "a file that is deleted during the recording is kept whole" "$(generated)" "held=1 last=1"
churn load $'a;b <c>\e' 0 run 0
like "a name stays text" "$("$MMAP3" report --format folded 2>/dev/null)" ';a\\x3bb <c>\\x1b 1'

options=(--call-graph dwarf -z)
churn load leaf 0 run 0
like "its instructions tell its caller" "$("$MMAP3" report --format folded 2>/dev/null)" ';main;(take_step;)?run;leaf 1'

options=(-N)
churn "${REUSE[@]}"
truncate -s -3 "$dump"
is "after a cut, reused addresses may be another's" "$(generated)" "(cut_jitdump)=5 first=1"
is "--trust-paths marks the last known name" "$(generated --trust-paths)" "first=1 second?=5"
churn load first 0 load second 1 run 0 run 1
truncate -s -3 "$dump"
is "without any reuse, the intact part is believed" "$(generated)" "(cut_jitdump)=1 first=1"
overwrite 44 '\3\0\0\0'
is "a record that is too short" "$(generated)" "(bad_jitdump)=2"
overwrite 44 '\377\377\377\377'
is "one that is too long" "$(generated)" "(cut_jitdump)=2"
overwrite 0 'junk'
is "another kind of file" "$(generated)" "(bad_jitdump)=2"
: >"$dump"
is "one that has not been flushed" "$(generated)" "(cut_jitdump)=2"
churn load first 0 run 0
overwrite 32 '\1'
is "times in cycles" "$(generated)" "(jitdump_clock)=1"
overwrite 32 '\0'
overwrite 55 '\1'
is "times from a clock that is far ahead" "$(generated)" "(jitdump_clock)=1"

perf record -q -N -k mono -e page-faults:u -c 1 -o perf.data "$FIXTURES/churner" "${REUSE[@]}"
is "perf's recording needs no perf inject" "$(generated perf.data)" "first=1 second=2 third=3"
perf record -q -N -e page-faults:u -c 1 -o perf.data "$FIXTURES/churner" "${REUSE[@]}"
is "but it needs the runtime's clock" "$(generated perf.data)" "(jitdump_clock)=6"
like "which the report says" "$("$MMAP3" report perf.data)" 'perf record needs -k mono'

# The script says when each function began to run, so a sample in one must not be after the next began.
"$MMAP3" record -q -e cpu-clock:u -F 2000 -- node --perf-prof --expose-gc "$ROOT/tools/tests/programs/churn.js" 1.5 >began ||
	bail_out "cannot record node"
read -r generated unnamed made wrong < <("$HELPERS/print-frames" stacks mmap3.data | awk -F '\t' '
	FILENAME == "began" { split($0, word, " "); began[word[1]] = word[2]; next }
	NF == 1 { split($0, word, " "); next }
	$4 != "//anon" { next }
	{ generated++; unnamed += $6 == "-" }
	match($6, /made[0-9]+/) {
		n = substr($6, RSTART + 4, RLENGTH - 4); made++
		wrong += word[2] < began[n] || ((n + 1) in began && word[2] > began[n + 1])
	}
	END { print generated + 0, unnamed + 0, made + 0, wrong + 0 }' began -)
ok "node: $unnamed of $generated samples in generated code have no name" test $((50 * unnamed < generated)) = 1
is "and none of $made has that of another function" "$((made > 50)) $wrong" "1 0"
tap_done
