#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Two processes with one pid never get each other's names from a perf map file or a jitdump.
# shellcheck source=tools/tests/perf-map.bash
. "$(dirname "$0")/../perf-map.bash"

PID=4999

# whole_life [NAME]: a process with two samples, which writes a perf map file if it has a name
whole_life() {
	start_jit $PID
	run_jit
	[ $# = 0 ] || name_code "$1" >"$map"
	run_jit
	stop_jit
	# The times of files are too coarse to tell apart processes that follow each other at once.
	sleep 0.1
}

start_flight --switch-output -p $$
start_jit $PID
run_jit
name_code one >"$map"
switch
wait_for has_length 1
run_jit
stop_jit
sleep 0.1
whole_life two
stop_flight
is 'a finished file keeps its names' "$(jit_names "${files[0]}")" one=1
is 'in the next, each process has its own' "$(jit_names "${files[1]}")" 'one=1 two=2'
"$MMAP3" archive -o both.tar.zst "${files[1]}" 2>archive.err
is 'also in an archive' "$(jit_names both.tar.zst)" 'one=1 two=2'

start_flight -p $$
whole_life one
whole_life two
stop_flight
is 'a file that was overwritten gives no names' "$(jit_names $OUT)" '(stale_perf_map)=2 two=2'
is 'nor does it without the cache' "$(jit_names --no-cache $OUT)" '(stale_perf_map)=2 two=2'

start_flight -p $$
whole_life one
start_jit $PID
run_jit
stop_jit
stop_flight
is 'a file that was left does not name the next process' "$(jit_names $OUT)" '(stale_perf_map)=1 one=2'

# The second process writes its jitdump into the inode of the first one's.
with_jitdump() {
	"$FIXTURES/with-pid" $PID "$FIXTURES/jitdump"
}

rm -rf "$map" out "$XDG_CACHE_HOME"
mkdir out
nr_switches=0
start_recorder -e cpu-clock -F 1000 -o $OUT --switch-output -p $$
with_jitdump
switch
wait_for is_cached "jitdump-$PID"
with_jitdump
stop_flight
for i in 0 1; do
	like "file $i has the names of its own jitdump" "$(jit_names "${files[i]}")" '^generated=[0-9]+$'
done

tap_done
