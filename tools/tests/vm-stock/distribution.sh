#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# What a distribution's kernel has and our small ones lack: modules, BPF, Btrfs and time
# namespaces. And what happens on its machines: packages are upgraded, and containers end.
# shellcheck disable=SC2016,SC2317 source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

if [ ! -e /proc/modules ]; then
	skip "modules, BPF, Btrfs and time namespaces" "this is not the distribution's kernel"
	tap_done
fi
NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups)
chmod 1777 "$TMP"
cp "$MMAP3" mmap3
targets=()

stop_targets() {
	[ ${#targets[@]} = 0 ] || { kill "${targets[@]}" && wait "${targets[@]}"; } 2>/dev/null
	targets=()
}

tap_cleanup() {
	stop_targets
	umount -ql "$TMP/btrfs" /usr/share/misc
}

# start COMMAND...: one that says when it has started
start() {
	exec {started}< <(exec "$@")
	targets+=($!)
	read -r -u "$started" || bail_out "cannot start $*"
}

record() {
	run "$MMAP3" record -F 500 "$@"
	[ "$status" = 0 ] || diag "$err"
}

# sampled [OPTION...]: a line "COMM FILE FUNCTION" for each row
sampled() {
	"$MMAP3" report --no-children --sort comm,symbol "$@" | awk '$1 ~ /%$/ { print $3, $4, $5 }' | sort
}

# Btrfs is a module, which the mount loads.
truncate -s 128M "$SCRATCH/btrfs.img"
mkfs.btrfs -q "$SCRATCH/btrfs.img" >/dev/null || bail_out "cannot make a Btrfs"
mkdir btrfs
record -e cpu-clock -- bash -ec 'mount -o loop "$0/btrfs.img" btrfs
	for i in {1..300}; do : >"$0/$i"; : >"btrfs/$i"; done; sync' "$SCRATCH"
rows=$(sampled)
like "a module that was loaded before the recording" "$rows" '\[ext4\] ext4_'
like "and one that was loaded during it" "$rows" '\[btrfs\] btrfs_'
unlike "no function is put in the other's module" "$rows" '\[ext4\] btrfs_|\[btrfs\] ext4_'

start "$FIXTURES/bpf-runner" earlier forever
record -e cpu-clock -a -- "$FIXTURES/bpf-runner" later
stop_targets
like "BPF programs from before and during the recording, both gone" "$(sampled)" \
	'bpf_prog_[0-9a-f]{16}_earlier.*bpf_prog_[0-9a-f]{16}_later'
record -e cpu-clock -- "$FIXTURES/bpf-runner" alone
like "and that of a recorded command" "$(sampled)" 'bpf_prog_[0-9a-f]{16}_alone'

start "$FIXTURES/bpf-runner" steady forever
record -e cpu-clock -a --switch-output -o rotated -- bash -ec 'kill -USR2 $PPID
	until compgen -G "rotated.*"; do sleep 0.1; done
	for i in {1..300}; do : >"btrfs/later-$i"; done; sync'
stop_targets
rows=$(sampled "$(printf '%s\n' rotated.* | tail -n 1)")
like "the second file of a flight recorder has the modules" "$rows" '\[btrfs\] btrfs_'
like "and the BPF programs" "$rows" 'bpf_prog_[0-9a-f]{16}_steady'

for name in alpha bravo; do
	btrfs -q subvolume create btrfs/$name
	cp "$NAMED-$name" btrfs/$name/$name
done
is "two subvolumes have one inode number" "$(stat -c %i btrfs/alpha/alpha)" "$(stat -c %i btrfs/bravo/bravo)"
start "${NOBODY[@]}" btrfs/alpha/alpha forever
start "${NOBODY[@]}" btrfs/bravo/bravo forever
echo 2 >/proc/sys/kernel/perf_event_paranoid
for user in root nobody; do
	prefix=()
	[ $user = root ] || prefix=("${NOBODY[@]}")
	run "${prefix[@]}" ./mmap3 record -N -F 500 -e cpu-clock:u -o $user.data -p "${targets[*]}" -- sleep 1
	is "$user: each program has its own names" "$(sampled $user.data | grep -E ' (alpha|bravo)$' | xargs)" \
		"alpha alpha alpha bravo bravo bravo"
	for name in alpha bravo; do
		like "$user: and $name its build ID" "$("$MMAP3" report --sort file $user.data)" \
			"$(build_id "$NAMED-$name") +$TMP/btrfs/$name/$name"
	done
done

for offset in 1000000 -10; do
	run unshare --time --fork --monotonic $offset "$MMAP3" record -F 500 -e cpu-clock:u -p "${targets[0]}" -- sleep 1
	like "a recorder whose clock is off by $offset s" "$("$MMAP3" report)" ' 0 doubtful, 0 unresolved.* alpha +alpha'
done
stop_targets

# The recorder holds a package's file open once it has seen the mapping.
mount -t tmpfs none /usr/share/misc
cp "$NAMED-alpha" /usr/share/misc/packaged
rm -rf "$MMAP3_CACHE"
record -e cpu-clock:u -- bash -ec '"$0"
	until find "/proc/$PPID/fd" -lname "$0" | grep -q . || [ $SECONDS -gt 120 ]; do sleep 0.1; done
	install "$1" "$0"' /usr/share/misc/packaged "$NAMED-bravo"
like "a package that is upgraded meanwhile" "$(sampled)" 'packaged packaged alpha'

mkdir image root
objcopy --only-keep-debug "$NAMED-bravo" image/prog.debug
objcopy --strip-all --add-gnu-debuglink=image/prog.debug "$NAMED-bravo" image/prog
CACHE=$CACHE record -e cpu-clock:u -- unshare -m bash -ec 'mount -t tmpfs none root; mv image/* root
	until compgen -G "$CACHE/*/*.debug@*" >/dev/null || [ $SECONDS -gt 120 ]; do sleep 0.1; done | root/prog hold'
like "a debug file that only a container has" "$(sampled)" 'prog prog bravo'

tap_done
