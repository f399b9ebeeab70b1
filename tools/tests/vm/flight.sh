#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# The flight recorder with the series, and for the targets that take privileges.
# shellcheck source=tools/tests/flight-cases.bash
. "$(dirname "$0")/../flight-cases.bash"

test_switch_by_signal
test_deleted_library
test_window
test_loss_at_switch
test_jitdump

start_target
start_flight --switch-output -p "$target"
tell share
age
switch
tell 'fault 10' unshare share
stop_flight
learn "${files[1]}"
exactly 'a switch keeps it known with whom a process shares its memory' 'in a=10'
start_flight --switch-output -p "$target"
age
switch
tell 'fault 10'
stop_flight
learn "${files[1]}"
expect 'and keeps the doubt where that is not known' 'doubtful in a=10'

test_under_churn '-a' --switch-output=300ms --overwrite -z -N -a
learn "${files[3]}"
"$MMAP3" convert -o converted "${files[3]}" 2>/dev/null
is 'unpatched perf names the same samples in a converted file' \
	"$("${MMAP3_PERF_STOCK:-perf}" script -F ip,sym,dso -i converted | grep -c " touch (.*$A)")" "${fact['in a']:-none}"

mkdir /sys/fs/cgroup/flight
start_target
echo "$target" >/sys/fs/cgroup/flight/cgroup.procs
start_flight --switch-output -N -G flight
tell fork
age
switch
tell 'fault 15'
stop_flight
learn "${files[1]}"
exactly '-G' 'in a=15' processes=2

# A packaged file is held open in place of a copy.
mount -t tmpfs none /usr/share/misc
cp "$B" /usr/share/misc/upgraded.so
start_flight --overwrite -p "$target"
tell 'load /usr/share/misc/upgraded.so' 'fault 12' "load $A"
wait_for eval '! holds_none "*/upgraded.so"'
rm /usr/share/misc/upgraded.so
wait_for holds_none '*/upgraded.so*'
stop_flight
learn "$OUT"
is 'a library that an upgrade has deleted is closed, and keeps its names' \
	"${fact['in b']} $(named touch "$OUT")" "12 $((12 + ${fact['in a']:-0}))"
umount /usr/share/misc

mkdir small
mount -t tmpfs -o size=128k none small
start_flight --switch-output -N -o small/data -p "$target"
tell 'fault 100'
switch
tell 'fault 5000'
wait_recorder
like 'a full disk is named' "$status $err" '^1 .*small/data: No space left on device'
learn small/data.*
exactly 'the finished file is whole' 'in a=100'
learn small/data
expect 'and what fitted into the next is read' status=3 'in a>2000' 'in nothing=0'
umount small
stop_target

test_kill 'rotating' '1 4 5 9' -N
tap_done
