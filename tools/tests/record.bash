# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
#
# What the tests of "mmap3 record" share: driving fixtures/record-target.c and a
# recorder in the background, and asking helpers/record-facts.c about the result.

# shellcheck source=tools/tests/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/tap.sh"

PATIENCE=300
# Copies, which an unprivileged user can reach too.
cp "$MMAP3" "$HELPERS/record-facts" "$FIXTURES"/record-{target,a.so,b.so} "$TMP" ||
	bail_out 'build the tests first'
chmod 1777 "$TMP"
cd "$TMP" || exit 1
MMAP3=$TMP/mmap3
TARGET=$TMP/record-target
A=$TMP/record-a.so
B=$TMP/record-b.so
export XDG_CACHE_HOME=$TMP/cache

# Sample every page fault.
FAULTS=(-e page-faults:u -c 1)
# Words to run the target and the recorder under, and options for every recorder.
target_prefix=() recorder_prefix=() recorder_options=() recorder_cache=(-N)
target='' recorder='' answer='' status='' err=''
declare -A fact
mkfifo ready nothing
exec {nothing}<>nothing

# Made anew for each target: the children of the last may still be reading.
open_pipes() {
	mkfifo commands answers
	exec {to_target}<>commands {from_target}<>answers
}
open_pipes

tap_cleanup() {
	[ -z "$recorder" ] || kill -KILL "$recorder" 2>/dev/null
	stop_target
}

# wait_for COMMAND...: until it succeeds.
wait_for() {
	local deadline=$((SECONDS + PATIENCE))

	until "$@"; do
		((SECONDS < deadline)) || bail_out "waited in vain for: $*"
		read -r -t 0.05 -u "$nothing"
	done
}

hear() {
	read -r -t "$PATIENCE" -u "$from_target" answer || bail_out 'the target does not answer'
}

# tell COMMAND...: each in turn. Sets $answer.
tell() {
	local command

	for command; do
		echo "$command" >&"$to_target"
		hear
	done
}

# start_target COMMAND...: with plugin A loaded.
start_target() {
	stop_target
	"${target_prefix[@]}" "$TARGET" <commands >answers &
	target=$!
	hear
	tell "load $A" "$@"
}

stop_target() {
	[ -n "$target" ] || return 0
	{ kill -KILL "$target"; wait "$target"; } 2>/dev/null
	target=
	exec {to_target}>&- {from_target}>&-
	rm commands answers
	open_pipes
}

# start_recorder OPTION...: returns once it is sampling.
start_recorder() {
	rm -f mmap3.data mmap3.data.old
	"${recorder_prefix[@]}" "$MMAP3" record "${recorder_cache[@]}" "${recorder_options[@]}" \
		--ready-fd 3 "$@" 3>ready 2>recorder.err &
	recorder=$!
	read -r -t "$PATIENCE" <ready || bail_out "record $*: $(<recorder.err)"
}

# said COUNT TEXT: the recorder has said so that many times.
said() {
	(($(grep -c -- "$2" recorder.err) >= $1))
}

# Sets $status and $err.
wait_recorder() {
	status=0
	wait "$recorder" 2>/dev/null || status=$?
	recorder=
	err=$(<recorder.err)
}

stop_recorder() {
	kill -INT "$recorder"
	wait_recorder
	learn
}

is_stopped() {
	[[ $(<"/proc/$1/status") == *'(stopped)'* ]]
}

# start_server DIR: mounts a FUSE file system in which every name is plugin B. Sets $server.
start_server() {
	exec {mounted}< <(exec "$FIXTURES/frozen-fs" "$1" "$B")
	server=$!
	served=$1
	read -r -u "$mounted" || bail_out 'cannot mount FUSE'
}

stop_server() {
	kill -STOP "$server"
	wait_for is_stopped "$server"
}

# For a test's tap_cleanup. It also ends the processes that may be waiting for the server.
remove_server() {
	kill -KILL "$server" ${recorder:+"$recorder"}
	stop_target
	umount -l "$served"
}

# learn [FILE]: sets fact[], where "status" is the reader's.
learn() {
	local count key

	fact=([status]=0)
	./record-facts "${1:-mmap3.data}" >facts 2>&1 || fact[status]=$?
	while read -r count key; do
		fact[$key]=$count
	done <facts
}

# expect NAME KEY{=,>}NUMBER...: about the facts. What is not mentioned there is 0.
expect() {
	local name=$1 claim key wrong=()

	for claim in "${@:2}"; do
		key=${claim%[=>]*}
		case $claim in
		*=*) ((${fact[$key]:-0} == ${claim##*=})) ;;
		*) ((${fact[$key]:-0} > ${claim##*>})) ;;
		esac || wrong+=("want $claim, got ${fact[$key]:-0}")
	done
	tap_result "${#wrong[@]}" "$name" "${wrong[@]}" "$err"
}

# exactly NAME CLAIM...: the same, of a recording that is whole and sure of everything.
exactly() {
	expect "$@" status=0 lost=0 doubtful=0 'in nothing=0' 'malformed or late=0'
}

# launch SCRIPT OPTION...: record the target obeying SCRIPT, with ";" between commands.
launch() {
	run "${recorder_prefix[@]}" "$MMAP3" record -N "${recorder_options[@]}" "${@:2}" \
		-- "$TARGET" <<<"load $A"$'\n'"${1//;/$'\n'}"
	learn
}

# refuses NAME STATUS MESSAGE OPTION...
refuses() {
	run "${recorder_prefix[@]}" "$MMAP3" record -N "${recorder_options[@]}" "${@:4}"
	like "$1" "$status $err" "^$2 .*$3"
}

# For tests on the host, where a container may forbid all profiling.
require_perf_events() {
	"$MMAP3" check >/dev/null && return
	skip 'recording' 'perf_event_open() is not allowed here'
	tap_done
}
