#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# mmap3 record across fork(), vfork() and CLONE_VM.
# shellcheck source=tools/tests/record.bash
. "$(dirname "$0")/../record.bash"

ORIGIN_FORK=4

# Each child takes the name of the library that it finds in its memory, and then runs it.
launch "race $B" "${FAULTS[@]}" -m 16M
exactly 'a child has its own library, although a thread swaps two during the fork' \
	'comm a in b=0' 'comm b in a=0' 'threads in plugins=200' "origin $ORIGIN_FORK>0"
launch "race $B" "${FAULTS[@]}" -m 16M --fallback
expect 'where the kernel does not tell, no wrong library goes without doubt' status=0 lost=0 \
	'comm a in b=0' 'comm b in a=0' 'doubtful>0'
launch "idlers 2;load $B;fork;fault 20" "${FAULTS[@]}" --fallback
exactly 'but threads that map nothing cast none' 'in b=20'

launch "vfork $B;fault 20" "${FAULTS[@]}"
exactly 'a parent has what its child of vfork() has mapped' 'in a=0' 'in b>19'

require_feature exact_fork
launch "load $B;fork;fault 20" "${FAULTS[@]}"
exactly 'the child of a quiet parent lists nothing' 'in b=20' "origin $ORIGIN_FORK=0"

# doubt_ends NAME COMMAND: the target shares its memory until it obeys COMMAND.
doubt_ends() {
	local deadline=$((SECONDS + 60))

	tell 'fault 10' "$2"
	until tell 'fault 1' && learn && ((${fact[in a]:-0})); do
		((SECONDS < deadline)) || break
	done
	stop_recorder
	expect "$1" status=0 lost=0 'doubtful in a>9' 'in a>0'
}

start_target share
start_recorder "${FAULTS[@]}" -p "$target"
doubt_ends 'a process found sharing its memory is doubtful until a snapshot finds it alone' unshare

start_recorder "${FAULTS[@]}" -i -p "$target"
tell share
doubt_ends 'so is one whose sharing child is left out by -i' unshare

start_recorder "${FAULTS[@]}" -p "$target"
tell share 'fault 10' unshare 'fault 10'
stop_recorder
exactly 'a sharing child that is followed from its birth casts no doubt' 'in a=20'
tap_done
