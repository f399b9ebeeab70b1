#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# mmap3 record -p through the fallback, which every kernel can run.
# shellcheck source=tools/tests/record-cases.bash
. "$(dirname "$0")/../record-cases.bash"

require_perf_events
recorder_options=(--fallback)

test_attach
is 'it says once what is weaker' "$(grep -c 'using MMAP2 and /proc' <<<"$err")" 1
test_deleted_file
test_children
test_loss
test_main_thread_gone
test_short_threads

start_target 'idlers 100' 'chains 50'
recorder_prefix=(prlimit --nofile=64:)
start_recorder "${FAULTS[@]}" -p "$target"
tell wake 'work 1'
stop_recorder
expect 'idle threads beside short ones, beyond the soft limit on descriptors' \
	'event page-faults:u in a=140' 'threads in plugins=104'
recorder_prefix=(prlimit --nofile=64)
refuses 'the hard limit is named' 1 'open files.*ulimit -n' -p "$target" true
recorder_prefix=()

start_target
run "$MMAP3" record -N -p "$target" false
is 'with -p a command only sets how long' "$status" 0
start_recorder -p "$target" sleep 1000
stop_target
wait_recorder
is 'and is ended when the target exits first' "$status" 0
tap_done
