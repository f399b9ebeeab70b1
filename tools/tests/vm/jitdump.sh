#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# jitdump files with the patched kernel's records: its mappings at a fork, and its snapshots.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

RECORD=("$MMAP3" record -q -e page-faults:u -c 1)

# The name of each sample in generated code, in order
generated() {
	"$HELPERS/print-frames" stacks mmap3.data | awk -F '\t' '$4 == "//anon" { print $6 }' | xargs
}

child_of() {
	until pgrep -P "$1"; do sleep 0.05; done
}

"${RECORD[@]}" -- "$FIXTURES/churner" load first 0 run 0 load second 0 run 0 move 1 run 1
is "each sample has the name of its time" "$(generated)" "first second second"
"${RECORD[@]}" --mmap-on-fork -- "$FIXTURES/churner" load inherited 0 fork load later 0 run 0 exit run 0
is "a child that lists its mappings has its parent's code as of the fork" "$(generated)" "inherited later"

# The file is jit-1.dump, so its name does not tell which of the two processes writes it.
# shellcheck disable=SC2046
unshare --pid --fork "$FIXTURES/churner" load inherited 0 fork load later 0 $(printf 'sleep %.0s' {1..15}) run 0 exit run 0 &
parent=$(child_of $!)
child=$(child_of "$parent")
kill -STOP "$child"
mkfifo ready
"${RECORD[@]}" -p "$parent" --ready-fd 3 3>ready &
read -r <ready
kill -CONT "$child"
wait
is "in a container, a child from before the attach does not get its parent's later names" "$(generated)" "- later"
tap_done
