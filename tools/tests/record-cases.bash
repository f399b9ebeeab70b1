# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# shellcheck shell=bash
#
# Situations that the recorder must get right with and without the series.

# shellcheck source=tools/tests/record.bash
. "$(dirname "${BASH_SOURCE[0]}")/record.bash"

CGROUPS=/sys/fs/cgroup
NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

test_attach() {
	start_target 'fault 7'
	start_recorder "${FAULTS[@]}" -p "$target"
	tell 'fault 100' "load $B" 'fault 50'
	echo 'quit 9' >&"$to_target"
	wait_recorder
	is '-p ends by itself, successfully, when its target exits' "$status" 0
	learn
	exactly '-p resolves old and new mappings' 'in a=100' 'in b=50' "parent of $target=$$"
}

test_deleted_file() {
	cp "$B" gone.so
	start_target "load $TMP/gone.so"
	rm gone.so
	cp "$A" gone.so
	start_recorder "${FAULTS[@]}" -p "$target"
	tell 'fault 20'
	stop_recorder
	if ((EUID)); then
		# Without the series, a user cannot reach a deleted file to read its ID.
		fact['in the old file']=$((${fact['in b']:-0} + ${fact['in gone.so (deleted)']:-0}))
		exactly 'a replaced library never takes the new ID' 'in the old file=20' 'in a=0'
	else
		exactly 'a replaced library keeps its old ID' 'in b=20' 'in a=0'
	fi
}

test_children() {
	local child

	start_target fork
	child=$answer
	start_recorder "${FAULTS[@]}" -p "$target,$child"
	tell 'fault 10' fork 'fault 20'
	stop_recorder
	exactly 'a process that is listed and also a child counts once' 'in a=30'

	start_recorder "${FAULTS[@]}" -p "$target"
	tell 'fault 40'
	stop_recorder
	exactly '-p covers an existing grandchild' 'in a=40' processes=3

	start_recorder "${FAULTS[@]}" -i -p "$target"
	tell 'fault 40'
	stop_recorder
	exactly '-i leaves children out' 'in a=0' processes=1
}

test_loss() {
	local address

	start_target 'pin -1' "load $A"
	address=$answer
	start_recorder "${FAULTS[@]}" -v -m 1 -p "$target"
	kill -STOP "$recorder"
	wait_for is_stopped "$recorder"
	tell 'fault 5000' "load $B"
	is 'the second library takes the place of the first' "$answer" "$address"
	kill -CONT "$recorder"
	wait_for said 2 'snapshot took'
	tell 'fault 20'
	stop_recorder
	expect 'after a loss, samples are doubtful until a new snapshot repairs the picture' \
		status=0 'lost>0' 'doubtful in a>0' 'in a=0' 'in b=20' "pid $target maps a=0"
	like 'the loss is stated' "$err" " ${fact[lost]} records lost"
	ok 'and no record is unaccounted for' test $((fact[SAMPLE] + fact[lost])) -ge 5020
}

# Of four workers: their faults, which are exact, and whether the clock saw their
# 200 ms. A loaded host skews that, so it only has to be near.
work_seen() {
	local clock='event cpu-clock/freq=200/' ms

	ms=$((5 * (${fact[$clock comm worker]:-0} + ${fact[${clock}u comm worker]:-0})))
	((ms < 120)) || ms=all
	echo "${fact['event page-faults/period=1/u in a']:-0}/$ms"
}

test_short_threads() {
	local options=(-e 'page-faults/period=1/u,cpu-clock/freq=200/') seen=() want=()

	launch 'chains 50;work 1' "${options[@]}"
	is 'a launched recording sees the work of 50 ms threads' "$(work_seen)" 40/all

	start_target 'chains 50'
	for _ in {1..20}; do
		start_recorder "${options[@]}" -p "$target"
		tell 'work 1'
		stop_recorder
		seen+=("$(work_seen)")
		want+=(40/all)
	done
	stop_target
	is 'and so does each of 20 attaches' "${seen[*]}" "${want[*]}"
}

test_main_thread_gone() {
	start_target exit-main
	wait_for grep -q zombie "/proc/$target/status"
	start_recorder "${FAULTS[@]}" -p "$target"
	tell 'fault 10' "load $B" 'fault 20'
	stop_recorder
	exactly 'a process whose main thread has exited' 'in a=10' 'in b=20'
}

# The rest changes the machine, and is for a guest.

test_system_wide() {
	local child

	cp "$TARGET" other-program
	start_target fork "exec $TMP/other-program"
	child=$answer
	tell "load $B"
	start_recorder "${FAULTS[@]}" -a
	tell 'fault 30'
	stop_recorder
	exactly '-a gives a child that has exec-ed its own mappings' 'in b=30' \
		"pid $child maps other-program=1" "pid $child maps record-target=0" \
		"pid $child maps a=0" "pid $target maps a=1" "parent of $child=$target" \
		'process kthreadd=1'

	start_recorder "${FAULTS[@]}" -C 1
	tell 'pin 0' "load $A" 'fault 10' 'pin 1' 'fault 25'
	stop_recorder
	exactly '-C samples one CPU and tracks mappings on all' 'in a=25' 'cpu 0=0'
}

remove_cgroups() {
	stop_target
	wait_for rmdir "${@/#/$CGROUPS/}" 2>/dev/null
}

is_described() {
	learn
	[ "${fact[pid $target maps a]:-0}" = 1 ]
}

test_cgroup() {
	# The perf_event controller reaches child cgroups only once another has been enabled.
	echo +cpuset >"$CGROUPS/cgroup.subtree_control"
	mkdir -p "$CGROUPS/watched/inner"
	start_target
	start_recorder "${FAULTS[@]}" -G watched
	tell 'fault 11'
	echo "$target" >"$CGROUPS/watched/inner/cgroup.procs"
	wait_for is_described
	tell 'fault 30'
	stop_recorder
	expect '-G records a process from when it moves in, and no other' 'in a=30' processes=1

	start_recorder "${FAULTS[@]}" -G "$CGROUPS/watched"
	tell 'fault 15' fork 'fault 15'
	stop_recorder
	exactly '-G records members, nested ones and their children' 'in a=30' processes=2

	start_target
	echo threaded >"$CGROUPS/watched/inner/cgroup.type"
	echo "$target" >"$CGROUPS/watched/inner/cgroup.procs"
	start_recorder "${FAULTS[@]}" -G watched/inner
	tell 'fault 12'
	stop_recorder
	exactly '-G of a threaded cgroup, which lists no processes' 'in a=12'
	refuses 'a cgroup that does not exist' 1 'cannot open cgroup .*/absent' -G absent true
	remove_cgroups watched/inner watched
}

test_cpuset() {
	mkdir "$CGROUPS/narrow"
	echo +cpuset >"$CGROUPS/cgroup.subtree_control"
	echo 0 >"$CGROUPS/narrow/cpuset.cpus"
	start_target 'pin 1'
	# shellcheck disable=SC2016
	local recorder_prefix=(sh -c 'echo $$ >"$0" && exec "$@"' "$CGROUPS/narrow/cgroup.procs")
	start_recorder "${FAULTS[@]}" --sample-cpu -p "$target"
	tell 'fault 30'
	stop_recorder
	exactly 'a recorder in a narrow cpuset records the other CPUs' 'in a=30' 'cpu 1>29'
	remove_cgroups narrow
}

set_online() {
	echo "$1" >/sys/devices/system/cpu/cpu1/online || bail_out 'cannot switch CPU 1'
}

test_hotplug() {
	start_target 'pin 1'
	start_recorder "${FAULTS[@]}" -v -a
	tell 'fault 10'
	set_online 0
	wait_for said 1 'CPU 1 went offline'
	tell 'pin 0' 'fault 20'
	set_online 1
	wait_for said 1 'CPU 1 came online'
	wait_for said 2 'snapshot took'
	tell 'pin 1' "load $B" 'fault 40'
	stop_recorder
	expect '-a follows a CPU that leaves and returns' status=0 lost=0 'in b=40' \
		"event page-faults:u in a=30"

	set_online 0
	start_recorder "${FAULTS[@]}" -p "$target"
	tell 'pin 0' 'fault 10'
	set_online 1
	tell 'pin 1' 'fault 20'
	stop_recorder
	exactly '-p covers a CPU that was offline at the start' 'in b=30'
}

test_unprivileged() {
	local paranoid=/proc/sys/kernel/perf_event_paranoid mlock=/proc/sys/kernel/perf_event_mlock_kb
	local target_prefix=("${NOBODY[@]}") recorder_prefix=("${NOBODY[@]}") old_level old_mlock

	old_level=$(<$paranoid) old_mlock=$(<$mlock)
	echo 2 >$paranoid
	start_target
	start_recorder -e page-faults -c 1 -g -p "$target"
	tell 'fault 30'
	stop_recorder
	exactly "-p of one's own process at paranoid 2" 'event page-faults:u in a=30' \
		'call chains>29'

	refuses '-a names the sysctl' 1 'sysctl kernel.perf_event_paranoid=0' -a true
	refuses 'so does a kernel event' 1 'perf_event_paranoid=1' -e cpu-clock:k true
	refuses "another user's process" 1 "process $$: it is another user's" -p $$
	run "${NOBODY[@]}" "$MMAP3" check
	like 'check says what forbids -a' "$out" 'system_wide +no.*paranoid is 2.*CAP_PERFMON'
	echo 3 >$paranoid
	refuses "Debian's level 3 takes more" 1 'paranoid is 3; .* CAP_SYS_ADMIN' -a true
	echo 2 >$paranoid

	local fast=("$MMAP3" record -N -v -o /dev/null -e page-faults -g -F 40000 true)

	run "${fast[@]}"
	like 'rings grow with the frequency' "$status $err" '^0 .* rings of 2048 KiB'
	run prlimit --memlock=0 "${NOBODY[@]}" "${fast[@]}"
	like 'as far as the locked-memory limit allows' "$status $err" '^0 .* rings of 512 KiB'
	unlike 'which is no cause for a warning' "$err" 'using rings of'

	echo 20 >$mlock
	recorder_prefix=(prlimit --memlock=0 "${NOBODY[@]}")
	refuses 'rings too large' 1 'locked-memory limit.*perf_event_mlock_kb' -m 4M true
	run "${recorder_prefix[@]}" "$MMAP3" record -N true
	like 'default rings shrink to fit' "$status $err" '^0 .*using rings of'
	echo "$old_mlock" >$mlock
	echo "$old_level" >$paranoid
	rm -f mmap3.data mmap3.data.old
}

test_pid_namespace() {
	start_target
	# Inside, the recorder is pid 1 and its command 2. The command waits for the outsider.
	local recorder_prefix=(unshare --pid --fork --mount-proc)
	mkfifo inner
	exec {inner}<>inner
	# shellcheck disable=SC2016
	start_recorder "${FAULTS[@]}" -a -- sh -c 'echo $$ >inner.pid; exec "$0" <inner >/dev/null' "$TARGET"
	tell "exec $TARGET" "load $A" 'fault 10'
	printf '%s\n' "load $B" 'fault 30' quit >&"$inner"
	wait_recorder
	exec {inner}>&-
	rm inner
	learn
	expect '-a in a pid namespace has its own pids, and names no outsider' status=0 \
		'in b=30' "pid $(<inner.pid) maps b=1" 'in a=0' processes=2 "pid $target=0" 'process kthreadd=0'
	like 'and says where the outsiders went' "$err" 'outside this pid namespace'
}
