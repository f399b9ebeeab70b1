#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The test runner fails what it should, and counts right.

. "$(dirname "$0")/fake-project"

echo 'workbench/t.sh: .*SKIP no moon' >"$PROJECT/scripts/data/expected-skips"
rm "$PROJECT"/scripts/tests/*.sh
export MMAP3_INSTALL=no

program() {
	printf '#!/bin/sh\n%s\n' "$2" >"$PROJECT/scripts/tests/$1.sh"
	chmod +x "$PROJECT/scripts/tests/$1.sh"
}

# judged NAME OUTPUT LAST-COMMAND STATUS PASSED FAILED SKIPPED
judged() {
	program t "printf '$2'; $3"
	run "$PROJECT/scripts/run-tests" workbench/t
	is "$1" "$status ${out##*$'\n'}" "$4 $5 passed, $6 failed, $7 skipped"
}

judged "a plan may come first"		'1..2\nok 1\nok 2 - b\n'	true	0 2 0 0
judged "or last, unterminated"		'ok 1\n  not ok 1\n1..1'	true	0 1 0 0
judged "not ok fails"			'1..2\nok 1\nnot ok 2\n'	true	1 1 1 0
judged "a truncated plan fails"		'1..3\nok 1\nok 2\n'		true	1 2 1 0
like "and says so" "$out" 'planned 3 tests and ran 2'
like "again at the end" "$out" 'What failed:.FAIL +workbench/t.sh .*planned 3 tests and ran 2'
judged "a missing plan fails"		'ok 1\n'			true	1 1 1 0
judged "no tests fail"			'1..0\n'			true	1 0 1 0
judged "a repeated number fails"	'1..2\nok 1\nok 1\n'		true	1 2 1 0
judged "bailing out fails"		'1..1\nok 1\nBail out!\n'	true	1 1 1 0
judged "a bad status fails"		'1..1\nok 1\n'			false	1 1 1 0
judged "an expected skip counts"	'1..2\nok 1\nok 2 # SKIP no moon\n' true 0 1 0 1
judged "another skip fails"		'1..2\nok 1\nok 2 # SKIP no sun\n' true	1 1 1 0
judged "as does skipping everything"	'1..0 # SKIP no sun\n'		'exit 4' 1 0 1 0
MMAP3_TEST_TIMEOUT=2 judged "a hang fails" '' 'exec sleep 1000' 1 0 2 0

program t 'echo 1..1; echo not ok'
program u 'echo 1..1; grep -q "SigIgn:.*0$" /proc/self/status && echo ok'
run project_make run_tests TESTS=workbench
is "a failure does not stop the rest, and Ctrl-C is not ignored" "${out##*$'\n'}" "1 passed, 1 failed, 0 skipped"
run project_make run_tests TESTS='workbench/u*'
is "a pattern picks tests" "$status ${out##*$'\n'}" "0 1 passed, 0 failed, 0 skipped"
unlike "and an earlier run's failures are forgotten" "$out" 'What failed'
run project_make run_tests TESTS='workbench/u workbench/x'
like "one that picks none is an error" "$status $err" "^2 .*no test matches 'workbench/x'"

tap_done
