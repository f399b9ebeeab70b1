#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# The patched perf and mmap3 read each other's recordings as they are.
# shellcheck source=tools/tests/perf.sh
. "$(dirname "$0")/../perf.sh"

data=$TMP/cross.data

# Samples in touch(), as each of the two counts them.
count_perf() {
	perf script -i "$data" -F ip,sym | grep -c ' touch$'
}

count_mmap3() {
	"$MMAP3" report --format folded "$data" | awk '/(^|;)touch [0-9]+$/ { n += $NF } END { print n + 0 }'
}

# agree NAME LEAST: both find the same number of samples, and at least LEAST.
agree() {
	local by_perf

	by_perf=$(count_perf)
	is "$1" "$(count_mmap3) $((by_perf >= $2))" "$by_perf 1"
}

ok "mmap3 records a command" \
	"$MMAP3" record -o "$data" -e page-faults:u -c 1 -d --mmap-on-fork -- \
	"$TARGET" ranges "$CODE"
is "perf follows its ranges" "$(steps "$data")" "$TRUE_STEPS"
run perf report -i "$data" --stdio
is "perf reports it without a warning" "$status $err" "0 "

start_chains stay
ok "mmap3 records a running process" with_chains \
	"$MMAP3" record -o "$data" -e page-faults:u -c 1 -d -p "$target_pid" -- "${FOLLOW[@]}"
is "perf finds every thread in it" "$(followed "$data")" 200

ok "perf records a running process" \
	with_chains record_faults "$data" --mmap3 -p "$target_pid" -- "${FOLLOW[@]}"
stop_target
agree "mmap3 reports the same samples" 200
run "$MMAP3" maps "$data"
like "mmap3 has its mappings" "$out" "$TARGET"

tap_done
