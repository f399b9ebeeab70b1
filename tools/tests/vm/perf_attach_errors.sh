#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# perf record --mmap3 -p when the attach fails, waits or cannot fit.
# shellcheck source=tools/tests/perf.sh
. "$(dirname "$0")/../perf.sh"

data=$TMP/perf.data
SHIM=$FIXTURES/perf_ioctl.so
cpus=$(getconf _NPROCESSORS_ONLN)

# After the probe, one attach for each CPU puts the first event on every thread.
# The next one fails.
start_crowd 8
LD_PRELOAD=$SHIM FAIL_ATTACH=$((cpus + 2)) \
	run record_faults "$data" --mmap3 -p "$target_pid" -- "${RELEASE[@]}"
is "a refused attach still gives a recording" "$status" 0
like "with a warning" "$err" "Couldn't attach .*Permission denied.*thread by thread"
is "and each thread's fault once" "$(crowd_faults "$data")" "8 8"

# interrupt VARIABLE=N: sends SIGINT once that ioctl waits, and sets $status and $err.
# A perf that ignores the signal is killed by the timeout.
interrupt() {
	rm -f "$TMP/log"
	timeout -s KILL 120 env LD_PRELOAD="$SHIM" "$1" "$MMAP3_PERF" record --mmap3 -BN \
		-e page-faults:u -o "$data" -p "$target_pid" 2>"$TMP/log" &
	await "$TMP/log" stalled
	kill -INT $!
	status=0
	wait $! || status=$?
	err=$(<"$TMP/log")
}

start_crowd 8
interrupt STALL_ATTACH=2
is "Ctrl-C ends an attach that waits" "$status" 130
unlike "with no fallback" "$err" "thread by thread"

# The first two snapshots are probes.
interrupt STALL_SNAPSHOT=3
is "Ctrl-C ends a snapshot that waits" "$status" 130
like "with a warning" "$err" "Interrupted, so some existing tasks and mappings are missing"
ok "and leaves a valid file" perf script -i "$data"

# The snapshot at the end comes after the signal that ends the recording.
timeout -s KILL 120 "$MMAP3_PERF" record -vvv --mmap3 --tail-synthesize -BN -e page-faults:u \
	-o "$data" -p "$target_pid" 2>"$TMP/tail.log" &
await "$TMP/tail.log" "perf record has started"
kill -INT $!
wait $!
like "Ctrl-C does not cut --tail-synthesize short" \
	"$(perf script -i "$data" --show-mmap-events -F comm)" "r-xp snapshot $TARGET"

# Ask for twice the memory that the machine has.
start_crowd 2000
events=$(awk -v each=$((2000 * cpus * 1100)) '/MemTotal/ { print int($2 * 2048 / each) + 1 }' /proc/meminfo)
run perf record --mmap3 -BN -o "$data" -p "$target_pid" \
	-e "$(yes cs:u | head -n "$events" | paste -sd,)" -- true
like "an attach that cannot fit is refused" "$((status != 0)) $err" \
	"^1 Not enough memory to attach: 2001 threads .*need at least [0-9]+[MG],.and [0-9]+[MG] is available"

tap_done
