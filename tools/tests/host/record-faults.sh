#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# When the recorder or its output fails, what was written stays readable and the
# message names the cause.
# shellcheck source=tools/tests/record.bash
. "$(dirname "$0")/../record.bash"

require_perf_events
mkfifo pipe

# shellcheck disable=SC2317
has_first_faults() {
	learn
	[ "${fact['in a']:-0}" = 100 ]
}

# Make records until the recorder has said TEXT.
# shellcheck disable=SC2317
flood() {
	tell 'fault 10000'
	said 1 "$1"
}

start_target
for way in --io-uring --no-io-uring; do
	recorder_options=("${FAULTS[@]}" "$way" -p "$target")

	start_recorder
	tell 'fault 100'
	wait_for has_first_faults
	kill -KILL "$recorder"
	wait_recorder
	learn
	expect "$way: SIGKILL leaves a readable beginning" status=3 'in a=100'

	recorder_prefix=(prlimit --fsize=50001)
	start_recorder
	recorder_prefix=()
	tell 'fault 3000'
	wait_recorder
	like "$way: a file size limit is named" "$status $err" '^1 .*File too large.*records lost'
	learn
	expect "$way: and the whole records before it are read" status=3 'in a>1000'

	refuses "$way: no space at all" 1 'No space left on device' -o /dev/full

	head -c 50001 pipe >piped &
	head=$!
	start_recorder -o pipe
	wait_for flood 'cannot write'
	wait_recorder
	wait "$head"
	like "$way: a closed pipe is named" "$status $err" '^1 .*pipe: Broken pipe'
	learn piped
	expect "$way: and what came through is read" status=3 'in a>1000'

	exec {held}<>pipe
	start_recorder -o pipe
	wait_for flood 'output has stalled'
	exec {drain}<pipe
	cat <&"$drain" >piped {held}>&- &
	cat=$!
	exec {held}>&- {drain}<&-
	kill -INT "$recorder"
	wait_recorder
	wait "$cat"
	learn piped
	expect "$way: a stalled output that resumes costs records, not the file" \
		status=0 'lost>0' 'doubtful>0' 'malformed or late=0'
	like "$way: and they are counted" "$status $err" "^0 .* ${fact[lost]} records lost"

	exec {held}<>pipe
	start_recorder -o pipe
	wait_for flood 'output has stalled'
	kill -INT "$recorder"
	kill -TERM "$recorder"
	wait_recorder
	like "$way: one that never resumes does not hold up the exit" "$status $err" \
		'^1 .*pipe: it has stalled'
	exec {drain}<pipe {held}>&-
	cat <&"$drain" >piped
	exec {drain}<&-
	learn piped
	expect "$way: and what came through is read" status=3 'in a>1000'
done

# A reader that takes a page now and then
while head -c 4096 >/dev/null; do sleep 0.05; done <pipe &
reader=$!
start_recorder -o pipe -m 8M
tell 'fault 60000'
kill -INT "$recorder"
wait_for said 1 'waiting for the output to take the rest'
kill -INT "$recorder"
wait_recorder
kill "$reader"
like "a slow output is waited for aloud, until a further signal" "$status $err" '^1 .*pipe: it has stalled'

tap_done
