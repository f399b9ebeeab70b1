#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# mmap3 record with the series.
# shellcheck source=tools/tests/record-cases.bash
. "$(dirname "$0")/../record-cases.bash"

ORIGIN_FORK=4 ORIGIN_SNAPSHOT=5
# shellcheck disable=SC2016
WITHOUT_PROC=(unshare --mount sh -c 'umount -l /proc && exec "$@"' sh)

ok 'check finds the whole series' \
	"$MMAP3" check --require mmap3,munmap,mmap_on_fork,attach,snapshot,cgroup,io_uring

launch "fault 10;load $B;fork;fault 20" "${FAULTS[@]}"
exactly 'a command is recorded with MMAP3 and MUNMAP' 'in a=10' 'in b=20' 'MMAP3>3' 'MUNMAP>0'
unlike 'and without a word of the fallback' "$err" MMAP2
launch "load $B;fork" --no-munmap --mmap-on-fork
expect '--no-munmap and --mmap-on-fork' MUNMAP=0 "origin $ORIGIN_FORK>3"
launch "load $B" --fallback
expect '--fallback' MMAP3=0 MUNMAP=0 'MMAP2>3'

test_attach
expect 'the old ones come from the snapshot' "origin $ORIGIN_SNAPSHOT>3"
test_deleted_file
test_children
test_loss
test_main_thread_gone
test_short_threads

start_target 'chains 1'
for _ in {1..3}; do
	start_recorder "${FAULTS[@]}" -p "$target"
	tell 'work 5'
	stop_recorder
	exactly 'threads of 1 ms' "in a=$answer"
done

start_target 'idlers 2000'
recorder_prefix=(prlimit --nofile=64)
start_recorder "${FAULTS[@]}" -p "$target"
tell wake
stop_recorder
expect '2,000 threads within 64 descriptors' status=0 lost=0 'in a=2000' 'threads in plugins=2000'

recorder_prefix=("${WITHOUT_PROC[@]}")
start_target 'map 60000' exit-main
start_recorder "${FAULTS[@]}" -m 1 -p "$target"
tell 'fault 10'
stop_recorder
exactly '60,000 mappings with a small ring, no /proc and no main thread' 'in a=10' \
	"pid $target maps a=60001"
stop_target

# The /proc that is mounted is the outer namespace's.
# shellcheck disable=SC2016
recorder_prefix=(unshare --pid --fork sh -c '"$0" <commands >answers & read -r _ <answers; exec "$@"'
		 "$TARGET")
start_recorder "${FAULTS[@]}" -p 2
tell "load $A" 'fault 30'
echo quit >&"$to_target"
wait_recorder
learn
exactly '-p in a pid namespace' 'in a=30' 'pid 2 maps record-target=1' 'parent of 2=1' processes=1
recorder_prefix=()

test_system_wide
test_cgroup
test_cpuset
test_hotplug
test_unprivileged
test_pid_namespace

mkdir small
mount -t tmpfs -o size=128k none small
start_target
start_recorder "${FAULTS[@]}" -o small/data -p "$target"
tell 'fault 5000'
wait_recorder
like 'a full disk is named' "$status $err" '^1 .*small/data: No space left on device'
learn small/data
expect 'and what fitted is read' status=3 'in a>3000'
umount small

was=$(</proc/sys/kernel/io_uring_disabled)
echo 2 >/proc/sys/kernel/io_uring_disabled
launch 'fault 100' "${FAULTS[@]}" -v --io-uring
echo "$was" >/proc/sys/kernel/io_uring_disabled
exactly 'io_uring disabled' 'in a=100'
like 'means plain writes' "$err" '[0-9] plain writes'
tap_done
