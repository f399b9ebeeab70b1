#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# From record to report with a clock, and with cycles where there is a PMU. This
# also runs in guests of other architectures, which have only bash and busybox.
# shellcheck disable=SC2317
MMAP3_BUILD=${MMAP3_FOREIGN_BUILD:-${MMAP3_BUILD-}}
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

PMUS=/sys/bus/event_source/devices
export MMAP3_CACHE=$TMP/cache
cd "$TMP" || exit 1
target=

tap_cleanup() {
	[ -z "$target" ] || kill "$target"
}

# The sampled functions of the two programs, each with the name of its process.
functions() {
	"$MMAP3" report --no-children --sort comm,symbol "$@" |
		awk '$NF ~ /^(alpha|bravo)$/ { print $3 ":" $NF }' | sort | xargs
}

# The programs have their functions at one address, so only the records tell them apart.
# profile EVENT OPTION...
profile() {
	cp "$FIXTURES/named-alpha" first
	cp "$FIXTURES/named-bravo" second
	run "$MMAP3" record -g "${@:2}" -- sh -c './first && ./second'
	is "$1: a command is recorded" "$status" 0
	like "$1: with that event and MMAP3" "$("$MMAP3" dump --stats)" "event: $1.*MMAP3 +[1-9]"
	is "$1: each program has its own function" "$(functions)" "first:alpha second:bravo"

	mkfifo started
	./second forever >started &
	target=$!
	read -r _ <started
	run "$MMAP3" record "${@:2}" -p "$target" -- ./first
	{ kill "$target" && wait "$target"; } 2>/dev/null
	target=
	rm started first second
	is "$1: a running process is recorded, and named once its file is gone" \
		"$status $(functions)" "0 second:bravo"
}

# on_cores TYPE...: records cycles where /sys shows a core PMU of each type.
# Prints the status, the events on each thread, the COMM records and the functions.
on_cores() {
	local type n=0

	rm -rf pmus
	for type; do
		mkdir -p pmus/core$n
		echo "$type" >pmus/core$n/type
		echo $n >pmus/core$n/cpus
		n=$((n + 1))
	done
	# shellcheck disable=SC2016
	run unshare -m sh -c 'mount --bind pmus "$0" && exec "$@"' "$PMUS" \
		"$MMAP3" record -v -e cycles -F 1000 -- ./first
	echo "$status $(sed -n 's/.*events on each thread: //p' <<<"$err")" \
		"$("$MMAP3" dump --stats | awk '$1 == "COMM" { print $2 }') $(functions)"
}

# The one real PMU stands for each kind of core.
test_hybrid() {
	local cpus_files=("$PMUS"/*/cpus) type

	[ -e "${cpus_files[0]}" ] && "$MMAP3" check --require percpu_output >/dev/null || return 0
	type=$(<"${cpus_files[0]%/*}/type")
	is "one kind of core takes one event" "$(on_cores "$type")" "0 1 1 first:alpha"
	is "three kinds take three, and one writes the side band" \
		"$(on_cores "$type" "$type" "$type")" "0 3 1 first:alpha"
	is "if a kind refuses the event, each CPU gets one" \
		"$(on_cores "$type" "$type" "$(<$PMUS/software/type)")" "0 $(nproc) 1 first:alpha"
}

# No PMU has so many counters.
test_multiplexing() {
	run "$MMAP3" record -e "$(printf 'cycles:u,%.0s' {1..15})cycles:u" -F 200 -- sh -c './first; ./first; ./first'
	like "events that take turns are named by the recorder" "$status $err" '^0 .*cycles:u had a counter for only'
	like "and by the report" "$("$MMAP3" report)" 'cycles:u was multiplexed'
	run "$MMAP3" record -e cycles:u -F 200 -- ./first
	unlike "one event alone is not" "$err$("$MMAP3" report)" 'had a counter'
}

test_spellings() {
	local cpus_files=("$PMUS"/*/cpus) pmu=cpu event

	[ ! -e "${cpus_files[0]}" ] || pmu=$(basename "${cpus_files[0]%/*}")
	for event in cycles:P "$pmu/cycles/u" "$pmu/cycles,name=mine/"; do
		run "$MMAP3" record -e "$event" -F 1000 -- ./first
		is "-e $event" "$status $(functions)" "0 first:alpha"
	done
	is "which has the name that it was given" "$(functions --event mine)" first:alpha
}

# test_limits EVENT: these change the machine.
test_limits() {
	local rate=/proc/sys/kernel/perf_event_max_sample_rate online=/sys/devices/system/cpu/cpu1/online old

	[ "${MMAP3_DISTURB-}" = 1 ] || return 0
	old=$(<$rate)
	echo 100 >$rate
	run "$MMAP3" record -e "$1" -c 200000 -- ./first
	echo "$old" >$rate
	like "$1: the report tells of throttling" "$("$MMAP3" report)" 'the kernel throttled the sampling'

	[ -e $online ] || return 0
	echo 0 >$online
	run "$MMAP3" record -F 1000 -- ./first
	echo 1 >$online
	like "$1: is the default while a CPU is offline" "$status $(functions) $("$MMAP3" dump --stats)" \
		"^0 first:alpha .*event: $1"
}

profile cpu-clock -e cpu-clock -F 1000

if "$MMAP3" check --require cycles >/dev/null; then
	# It is the default event.
	profile cycles -F 1000

	cp "$FIXTURES/named-alpha" first
	run "$MMAP3" record -e cycles:u,cpu-clock:u -F 1000 -- ./first
	is "cycles beside another event" "$status $(functions --event cycles:u)" "0 first:alpha"
	test_hybrid
	test_multiplexing
	test_spellings
	test_limits cycles
else
	cp "$FIXTURES/named-alpha" first
	test_limits cpu-clock
	skip cycles "no PMU here samples cycles"
fi

tap_done
