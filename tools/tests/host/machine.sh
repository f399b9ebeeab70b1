#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# With MMAP3_FAKE_MACHINE, the library sees the /proc, /sys and inodes that a test makes up.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

export MMAP3_FAKE_MACHINE=$TMP/machine
PMUS=sys/bus/event_source/devices
CPUS=sys/devices/system/cpu

# fake PATH LINE...: a file of the made-up machine
fake() {
	mkdir -p "$(dirname "machine/$1")"
	printf '%s\n' "${@:2}" >"machine/$1"
}

# fake_inode FILE FIELD=NUMBER...: in place of what was made up before
fake_inode() {
	local field

	rm -rf machine/inodes
	for field in "${@:2}"; do
		fake "inodes/$(stat -c %i "$1")/${field%=*}" "${field#*=}"
	done
}

fact() {
	"$HELPERS/machine-facts" | sed -n "s/^$1: *//p"
}

fake $PMUS/software/type 1
is "a machine without a PMU" "$(fact 'core PMUs')" ""
fake $PMUS/cpu_core/type 4
fake $PMUS/cpu_core/cpus 0-1
fake $PMUS/cpu_atom/type 10
fake $PMUS/cpu_atom/cpus 2-5
is "a hybrid machine has a PMU for each kind of core" "$(fact 'core PMUs')" "10 4"

fake $CPUS/possible 0-5
fake $CPUS/cpu1/online 1
fake $CPUS/cpu4/online 0
is "offline CPUs" "$(fact offline)" 4

fake proc/meminfo 'MemTotal: 9000 kB' 'MemAvailable: 8000 kB'
is "the machine's free memory" "$(fact available)" $((8000 * 1024))
fake proc/self/mounts 'none /sys/fs/cgroup cgroup2 rw 0 0'
fake proc/self/cgroup 0::/outer/inner
fake sys/fs/cgroup/outer/inner/memory.max max
fake sys/fs/cgroup/outer/memory.max 5000
fake sys/fs/cgroup/outer/memory.current 4000
fake sys/fs/cgroup/outer/memory.stat 'anon 3700' 'inactive_file 200' 'active_file 100'
is "a limit of a cgroup above ours, where the page cache counts as free" "$(fact available)" 1300
rm -r machine/proc/self
ln -s /proc/self machine/proc/self

# The kernel's symbols belong to a recording only on the boot that made it, or by build ID.
text=$((0xffffffff81000000))
fake proc/sys/kernel/hostname made-up
fake proc/sys/kernel/random/boot_id first-boot
fake proc/kallsyms 'ffffffff81000000 T _text' 'ffffffff81000100 T made_up' 'ffffffff81000200 T _etext'
compose kernel.data kernel $text sample 1 $((text + 0x110))
like "a recording names the made-up host" "$("$MMAP3" dump --stats kernel.data)" 'hostname: made-up'
is "and gets its kernel's symbols" "$(names kernel.data)" made_up
fake proc/sys/kernel/random/boot_id second-boot
is "but not after a reboot" "$(names kernel.data)" "(other_kernel)"

# Only its inode identifies a program without a build ID.
cp "$NAMED-alpha-noid" prog
record_one prog.data "$TMP/prog" alpha
is "an inode that is not made up is the real one" "$(names prog.data)" alpha
fake_inode prog ino=1
is "another inode number" "$(names prog.data)" "(other_inode)"
fake_inode prog ctime=$(($(date +%s) + 60))
is "a later change time" "$(names prog.data)" "(changed)"

mapped=("mapped_major=$(stat -c %Hd prog)" "mapped_minor=$(stat -c %Ld prog)"
	"mapped_ino=$(stat -c %i prog)")
fake_inode prog minor=999 "${mapped[@]}"
is "as on Btrfs, stat() gives another device than a mapping" "$(names prog.data)" alpha
fake_inode prog minor=999 "${mapped[@]}" mapped_minor=999
is "the same number on another device" "$(names prog.data)" "(other_inode)"
fake_inode prog ino=1 fs_type=$((0x794c7630)) "${mapped[@]}"
is "as on overlayfs, it gives another number too" "$(names prog.data)" alpha
fake_inode prog ino=1 fs_type=$((0xef53)) "${mapped[@]}"
is "which ext4 never does" "$(names prog.data)" "(other_inode)"
rm -r machine/inodes

if ! MMAP3_FAKE_MACHINE='' "$MMAP3" check >/dev/null; then
	skip 'recording' 'perf_event_open() is not allowed here'
	tap_done
fi

fake $CPUS/present 0-5
run "$MMAP3" record -N -C 6 true
like "record knows the made-up CPUs" "$status $err" "^2 .*this machine's are 0 to 5"
rm -r machine/$CPUS

# The made-up PMU has the type of the software events, so that the real kernel accepts it.
fake $PMUS/made_up/type 1
fake $PMUS/made_up/format/event config:0-7
fake $PMUS/made_up/events/faults event=2
fake proc/sys/kernel/perf_event_max_sample_rate 123
run "$MMAP3" record -N -e made_up/faults/u -F 1000 "$NAMED-alpha"
like "and the made-up PMU and sample rate" "$status $err" '^0 .*sampling at 123 Hz'
like "whose event it samples" "$("$MMAP3" dump)" 'SAMPLE [^
]* event=made_up/faults/u'

# Two kinds of core, of which the second has only the last CPU
last=$(($(nproc --all) - 1))
fake $PMUS/made_up/cpus 0
fake $PMUS/made_small/type 1
fake $PMUS/made_small/format/event config:0-7
fake $PMUS/made_small/cpus $last
ln -s /sys/devices/system/cpu machine/$CPUS
run "$MMAP3" record -N -c 1 --sample-cpu -e made_up/event=2/u,made_small/event=2/u \
	-- sh -c "taskset -c 0 true; taskset -c $last true"
is "each kind's event is sampled on its own CPUs" \
	"$status $("$MMAP3" dump | sed -n 's/.*SAMPLE.* \(cpu=[0-9]*\) .*event=\(made_[a-z]*\).*/\2 \1/p' | sort -u | xargs)" \
	"0 made_small cpu=$last made_up cpu=0"
is "a report with one profile shows both kinds" \
	"$("$MMAP3" report --format folded 2>/dev/null | awk '{ n += $NF } END { print n }')" \
	"$("$MMAP3" dump | grep -c ' SAMPLE ')"
fake $PMUS/made_small/cpus $((last + 1))
run "$MMAP3" record -N -e made_small/event=2/u true
like "an event that no CPU can count" "$status $err" '^1 .*its PMU serves none of those CPUs'

tap_done
