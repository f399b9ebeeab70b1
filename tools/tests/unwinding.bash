# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# shellcheck shell=bash
#
# The stacks of tests/fixtures/callers.c, for the host and for guests that have only busybox.

OWN='main|plain|inner|touch|deep|recurse|aligned|sorted|compare|in_thread|signalled|other_stack|interrupted|handler'
OWN+='|busy|calls|saver|leaf|clocked|read_clock'

# Reads folded stacks. Prints each without the C library's frames, with "N*name" for a run, after its count.
own_frames() {
	awk -v own="^($OWN|\\\\[[a-z]+ .*)\$" '{
		count = $NF; sub(/ [0-9]+$/, ""); n = split($0, frame, ";"); line = ""
		for (i = 2; i <= n; i = next_one) {
			for (next_one = i + 1; frame[next_one] == frame[i] && next_one <= n;)
				next_one++
			if (frame[i] ~ own)
				line = line " " (next_one - i > 1 ? (next_one - i) "*" : "") frame[i]
		}
		sum[line] += count
	} END { for (line in sum) print sum[line] line }' | sort -k 2
}

# touched REPORT-ARG...: the stacks that end in touch().
touched() {
	"$MMAP3" report --format folded "$@" 2>/dev/null | own_frames | sed -n 's/^[0-9]* \(.*touch\)$/\1/p'
}

# record_faults SIZE COMMAND...
record_faults() {
	"$MMAP3" record -q -z -e page-faults:u -c 1 --call-graph "dwarf,$1" -- "${@:2}" || bail_out "cannot record $2"
}

KNOWN_WAYS=(plain deep sorted thread signal other-stack coroutine)
KNOWN_STACKS='[callers on another stack] interrupted handler touch
in_thread inner touch
main deep 200*recurse touch
main plain inner touch
main signalled interrupted handler touch
main sorted compare touch
plain inner touch'

# The same as touched(), sorted. Only its name tells that a coroutine's first function has no caller.
sorted_stacks() {
	local stacks

	stacks=$(touched "$@")
	[[ $("$MMAP3" report --format folded "$@" 2>/dev/null) == *__start?(_)context* ]] ||
		stacks=${stacks/\[no unwind information\] plain/plain}
	LC_ALL=C sort <<<"$stacks"
}

# known_stacks NAME PROGRAM: only a table tells where the frame above a realigned one is.
known_stacks() {
	local stacks aligned='main aligned inner touch'

	record_faults 65528 "$2" "${KNOWN_WAYS[@]}" aligned
	stacks=$(sorted_stacks mmap3.data)
	is "$1: each way to a function has its stack" "$(grep -v aligned <<<"$stacks")" "$KNOWN_STACKS"
	[[ $1 != *@(pointer|no tables|nothing) ]] || aligned="(\\[no unwind information\\] )?$aligned"
	like "$1: a realigned stack" "$(grep aligned <<<"$stacks")" "^$aligned\$"
}

# sampled_anywhere NAME PROGRAM: whichever instruction a sample hits, no caller is missing or made up.
sampled_anywhere() {
	local stacks

	"$MMAP3" record -q -z -e cpu-clock:u -F "${FREQUENCY:-10000}" --call-graph dwarf,2048 -- "$2" busy clock ||
		bail_out "cannot record $2"
	stacks=$("$MMAP3" report --format folded 2>/dev/null | own_frames | grep -E 'calls|saver|leaf|read_clock')
	like "$1: short functions and the vDSO are sampled" "$stacks" 'calls saver.*clocked read_clock'
	is "$1: all those samples have their callers" \
		"$(grep -vE '^[0-9]+ main (busy calls( saver( leaf)?)?|clocked read_clock)$' <<<"$stacks")" ''
}
