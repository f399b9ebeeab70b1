# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# The suites, their programs, and which of those the patterns in $wanted choose.

# In the order in which they start: the selftests, then the longest first.
SUITES=(selftests debug vm host stock workbench release)
declare -A WHERE=([selftests]=patched [debug]=debug [vm]=patched [host]=host [stock]=distro
		  [workbench]=host [release]=host)

# The one test of the command that needs only static programs, and disturbs nothing.
PORTABLE=events

# Programs are found by their sources, so one that failed to appear is missed
# and one that was removed is not run.
tool_tests() {
	local source

	if [ -n "$CROSS" ]; then
		[ "$1" != vm ] || printf '%s\n' "$ROOT"/tools/tests/vm/{"$PORTABLE",unwind}.sh
		return
	fi
	for source in "$ROOT/tools/tests/$1"/*.c; do
		echo "$BUILD/tests/$1/$(basename "$source" .c)"
	done
	printf '%s\n' "$ROOT/tools/tests/$1"/*.sh
}

# selftests [SUFFIX]: not every test has a build with a suffix.
selftests() {
	local source program

	for source in "$ROOT"/selftests/*_test.c; do
		program=$SELFTESTS/${source##*/} program=${program%.c}${1-}
		[ $# != 0 ] && [ ! -e "$program" ] || echo "$program"
	done
}

# without NAME...: the programs on stdin, less those.
without() {
	local IFS='|'

	sed -E "\,/($*)\$,d"
}

# These need no new ABI, so they do not skip on an unpatched kernel.  The first three
# show bugs which the series fixes, and one of those bugs crashes the kernel.
NO_NEW_ABI=(inherit_state_test group_lost_test open_exec_test mmap_select_test fixed_fields_test)

all_programs() {
	case $1 in
	debug) selftests ;;
	selftests) selftests; selftests _32 ;;
	vm | host | release) tool_tests "$1" ;;
	stock) tool_tests vm-stock; selftests | without "${NO_NEW_ABI[@]}" ;;
	workbench) printf '%s\n' "$ROOT"/scripts/tests/*.sh ;;
	esac
}

# programs SUITE WANTED...
programs() {
	local program want name

	all_programs "$1" | while read -r program; do
		name=$1/${program##*/}
		for want in "${@:2}"; do
			# shellcheck disable=SC2053
			if [[ -n $program && ($want = "$1" || $name = $want || $name = $want.sh) ]]; then
				echo "$program"
				break
			fi
		done
	done
}

# chosen_programs SUITE...
chosen_programs() {
	local suite

	for suite; do
		programs "$suite" "${wanted[@]}"
	done
}

unportable_programs() {
	chosen_programs "$@" | sed "\\|/$PORTABLE.sh\$|d"
}

# chosen SUITE...: whether one of them is to run.
chosen() {
	[ -n "$(chosen_programs "$@")" ]
}

# Whether a chosen test runs a perf that has to be built.
needs_perf() {
	[[ $(chosen_programs vm stock) =~ /(perf_[a-z_]+|convert|tracepoints)\.sh ]]
}

# The debug kernel's checkers are ten times slower.  "make stress" has the long runs under them.
use_debug_sizes() {
	export MMAP3_ATTACHES=${MMAP3_ATTACHES:-24} MMAP3_OPS=${MMAP3_OPS:-2000}
	export MMAP3_BATCHED=${MMAP3_BATCHED:-16} MMAP3_PERCPU_OPS=${MMAP3_PERCPU_OPS:-600}
	export MMAP3_SNAPSHOTS=${MMAP3_SNAPSHOTS:-2} MMAP3_MAPPINGS=${MMAP3_MAPPINGS:-1500}
}
