#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# mmap3 record -p refuses what does not fit into memory, and lets go when it is told to.
# shellcheck disable=SC2016,SC2317 source=tools/tests/record.bash
. "$(dirname "$0")/../record.bash"

CGROUPS=/sys/fs/cgroup
REFUSAL='1001 threads with [0-9]+ events? each need about [0-9]+ MiB .*-a or -G'
EVENTS=(-e 'page-faults,minor-faults,major-faults,cpu-clock,task-clock,context-switches')

start_target 'idlers 1000'

# on_machine_with KIB: the recorder sees a /proc/meminfo with so much memory available.
on_machine_with() {
	sed "s/^MemAvailable:.*/MemAvailable: $1 kB/" /proc/meminfo >meminfo
	recorder_prefix=(unshare --mount sh -c 'mount --bind meminfo /proc/meminfo && exec "$@"' sh)
}

on_machine_with 2048
refuses 'more events than the machine has memory for' 1 "$REFUSAL" -p "$target" true
ok 'leave no file' test -z "$(compgen -G 'mmap3.data*')"
refuses 'the fallback needs no less' 1 "$REFUSAL" --fallback -p "$target" true
like 'and says why it needs more' "$err" 'an event for each CPU, because of --fallback'
run "${recorder_prefix[@]}" "$MMAP3" record -N -a true
is '-a works there' "$status" 0
on_machine_with $((4096 * $(nproc)))
run "${recorder_prefix[@]}" "$MMAP3" record -N --no-percpu-output -p "$target" true
is 'one event on each CPU fits a larger machine' "$status" 0
refuses 'and six do not' 1 "$REFUSAL" --no-percpu-output "${EVENTS[@]}" -p "$target" true

if grep -qw memory "$CGROUPS/cgroup.controllers"; then
	echo +memory >"$CGROUPS/cgroup.subtree_control"
	mkdir -p "$CGROUPS/small/inner"
	echo 16M >"$CGROUPS/small/memory.max"
	recorder_prefix=(sh -c 'echo $$ >"$0" && exec "$@"' "$CGROUPS/small/inner/cgroup.procs")
	refuses "the limit of a cgroup above the recorder's" 1 "$REFUSAL" --no-percpu-output \
		"${EVENTS[@]}" -p "$target" true
	run "${recorder_prefix[@]}" "$MMAP3" record -N -p "$target" true
	is 'has room for one event' "$status" 0
	wait_for rmdir "$CGROUPS"/small{/inner,} 2>/dev/null
else
	skip "a cgroup's limit" 'the kernel has no CONFIG_MEMCG'
fi
rm -f mmap3.data*

has_exited() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

is_jammed() {
	grep -qs '(jammer) [SD]' "/proc/$target"/task/*/stat
}

# The second argument of the call in progress is PERF_EVENT_IOC_ATTACH_PROCESS.
is_attaching() {
	grep -qE '^[0-9]+ 0x[0-9a-f]+ 0x240d ' "/proc/$recorder/syscall"
}

# interrupt NAME CONDITION...: attaches to the target, and sends SIGINT once that holds.
interrupt() {
	local PATIENCE=100

	"$MMAP3" record -N -p "$target" 2>recorder.err &
	recorder=$!
	wait_for "${@:2}"
	kill -INT "$recorder"
	wait_for has_exited "$recorder"
	wait_recorder
	like "$1" "$status $err" '^1 .*interrupted before sampling had started'
	ok 'and leaves no file' test -z "$(compgen -G 'mmap3.data*')"
}

# Opening the file anew drops its pages, so whoever needs one has to ask the server.
go_cold() {
	: <served/lib
	stop_server
}

mkdir served
start_server served

tap_cleanup() {
	remove_server
}

start_target "load $TMP/served/lib"
go_cold
interrupt 'Ctrl-C ends a snapshot that waits for a dead server' said 1 'snapshot is waiting'
kill -CONT "$server"

# The kernels that lack this bit also wait for their target until they are killed.
require_feature exact_fork
start_target "cold $TMP/served/lib"
go_cold
tell jam
wait_for is_jammed
interrupt 'Ctrl-C ends an attach that its target holds up' is_attaching
kill -CONT "$server"
tap_done
