#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Stack dumps and deferred call chains, between us and the base kernel's perf.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"
# shellcheck source=tools/tests/unwinding.bash
. "$ROOT/tools/tests/unwinding.bash"

[ -x "${MMAP3_PERF_STOCK:-}" ] || bail_out "set MMAP3_PERF_STOCK to the output of: scripts/perf stock"
cp "$FIXTURES/callers-eh-frame" program
cp "$FIXTURES/callers-frame-pointer" chained

# perf_touched PERF FILE: as touched() prints ours.
perf_touched() {
	"$1" script -i "$2" -F ip,sym --no-inline 2>/dev/null </dev/null |
		awk 'NF { stack = ";" $2 stack } !NF && stack { print "comm" stack, 1; stack = "" }' |
		own_frames | sed -n 's/^[0-9]* \(.*touch\)$/\1/p'
}

want=$'main plain inner touch\nmain signalled interrupted handler touch'
record_faults 16384 ./program plain signal
"$MMAP3" convert 2>/dev/null
is "we unwind MMAP3 records" "$(touched)" "$want"
is "the base kernel's perf unwinds the converted recording" "$(perf_touched "$MMAP3_PERF_STOCK" perf.data)" "$want"
is "and so does the distribution's" "$(perf_touched perf perf.data)" "$want"

"$MMAP3_PERF_STOCK" record -q -N -z -m 16M -e page-faults:u -c 1 --call-graph dwarf,16384 -o perf.data ./program plain signal
is "we unwind that perf's recording" "$(touched perf.data)" "$want"

# record_chains MODE EVENT COMMAND...
record_chains() {
	"$MMAP3_PERF_STOCK" record -q -N -e "$2" -c 1 --call-graph "$1" -o perf.data -- "${@:3}"
	"$MMAP3" report -o chains.folded perf.data 2>/dev/null
}

record_chains fp page-faults:u ./chained plain
want=$(own_frames <chains.folded | grep 'main.*touch')
record_chains fp,defer page-faults:u ./chained plain
like "perf has deferred the call chains" "$("$MMAP3" dump --stats perf.data)" 'CALLCHAIN_DEFERRED +[1-9]'
is "joined, they are those that are not deferred" "$(own_frames <chains.folded | grep touch)" "${want:-a chain}"

record_chains fp,defer context-switches sleep 0.3
like "a thread that sleeps gets its frames in user space when it wakes" "$(<chains.folded)" \
	';[a-z_]*nanosleep[^;[]*;[^ ]*nanosleep_\[k\]'
tap_done
