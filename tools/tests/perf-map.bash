# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
#
# For tests that record generated code. The test writes the perf map file in the runtime's place.

# shellcheck source=tools/tests/flight-cases.bash
. "$(dirname "${BASH_SOURCE[0]}")/flight-cases.bash"

mkfifo jit.in jit.out

# start_jit [PID]: choosing the pid takes root. Sets $jit and $map.
start_jit() {
	${1:+"$FIXTURES/with-pid" "$1"} "$FIXTURES/generated" <jit.in >jit.out &
	jit_job=$! jit=${1:-$!}
	map=/tmp/perf-$jit.map
	exec {to_jit}>jit.in {from_jit}<jit.out
}

# One sample in the generated code
run_jit() {
	echo >&"$to_jit"
	read -r -u "$from_jit"
}

stop_jit() {
	exec {to_jit}>&- {from_jit}<&-
	wait "$jit_job"
}

# name_code NAME: prints the line of the perf map file.
name_code() {
	echo "10000000 100 $1"
}

# has_length N: the cache has seen that many lengths of the file, so the pass over a recording is done.
has_length() {
	local noted=("$XDG_CACHE_HOME/perf-mmap3/symbols/v1/perf-map-$jit-lengths"/*@*)

	[ ${#noted[@]} = "$1" ]
}

# jit_names REPORT-ARG...: the names of the generated code, or the reasons for none, with their samples
jit_names() {
	"$MMAP3" report --format json --no-children --sort file,symbol "$@" |
		jq -r '[.rows[] | select(.file // "" | test("anon|JIT")) | "\(.symbol // "(\(.status))")=\(.self)"] |
			sort | join(" ")'
}
