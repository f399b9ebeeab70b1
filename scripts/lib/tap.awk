# SPDX-License-Identifier: GPL-2.0
# Judges one test program by its TAP output and its exit status.
#
# Variables: status; name, which goes before a skipped test's line when that is
# looked up in the file ENVIRON["EXPECTED_SKIPS"]; and absent, which says that
# the kernel lacks the feature, so that the whole program counts as one test
# that passes if every skip has a reason.
#
# Prints each problem, then "PASSED FAILED SKIPPED".

function fail(why) {
	failed++
	print why
}

function skip(line,	i) {
	if (absent && toupper(line) ~ /# *SKIP +[^ ]/)
		return
	for (i = 1; i <= patterns; i++) {
		if ((name ": " line) ~ expected[i]) {
			skipped++
			return
		}
	}
	fail("unexpected skip: " line)
}

BEGIN {
	while ((getline line <ENVIRON["EXPECTED_SKIPS"]) > 0)
		if (line !~ /^(#|$)/)
			expected[++patterns] = line
}

/^1\.\.[0-9]+/ {
	if (plans++)
		fail("a second plan: " $0)
	planned = substr($1, 4) + 0
	if (!planned && toupper($0) ~ /# *SKIP/) {
		skipped_all = 1
		skip($0)
	}
}

/^(not )?ok( |$)/ {
	number = $1 == "ok" ? $2 : $3
	if (number ~ /^[0-9]+$/ && number != seen + 1)
		fail("out of sequence: " $0)
	seen++
	if ($1 == "not")
		fail($0)
	else if (toupper($0) ~ /# *SKIP/)
		skip($0)
	else
		passed++
}

/^Bail out!/ { fail($0) }

END {
	if (!plans)
		fail("no plan")
	else if (planned != seen)
		fail("planned " planned " tests and ran " seen + 0)
	else if (!planned && !skipped_all)
		fail("no tests")

	# 4 is kselftest's status for a skip.
	if (status == 124)
		fail("timed out")
	else if (status != 0 && !failed && !(status == 4 && !passed))
		fail("exit status " status)

	print (absent ? !failed : passed + 0), failed + 0, skipped + 0
}
