# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
#
# TAP for shell tests. Source it, make checks, and end with tap_done. It sets
# $ROOT (the checkout), $MMAP3_BUILD, $MMAP3 (the command), $FIXTURES, $HELPERS
# and $TMP, a directory that is removed at exit, after tap_cleanup if the test
# defines one.

set -u
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
MMAP3_BUILD=${MMAP3_BUILD:-$ROOT/build}
[[ $MMAP3_BUILD = /* ]] || MMAP3_BUILD=$PWD/$MMAP3_BUILD
MMAP3=$MMAP3_BUILD/bin/mmap3
FIXTURES=$MMAP3_BUILD/tests/fixtures
HELPERS=$MMAP3_BUILD/tests/helpers
TMP=$(mktemp -d) || exit 1
trap 'if declare -F tap_cleanup >/dev/null; then tap_cleanup; fi; rm -rf "$TMP"' EXIT

tap_count=0
tap_failed=0

diag() {
	printf '%s\n' "$@" | sed 's/^/# /'
}

# tap_result STATUS NAME [DETAIL...]: the details are shown on failure.
tap_result() {
	tap_count=$((tap_count + 1))
	if [ "$1" = 0 ]; then
		echo "ok $tap_count - $2"
		return 0
	fi
	tap_failed=$((tap_failed + 1))
	echo "not ok $tap_count - $2"
	diag "${@:3}"
	return 1
}

# ok NAME COMMAND...: the command succeeds.
ok() {
	local result=0

	"${@:2}" >"$TMP/.ok" 2>&1 || result=$?
	tap_result "$result" "$1" "status $result of: ${*:2}" "$(tail -n 30 "$TMP/.ok")"
}

# is NAME GOT WANT
is() {
	local result=0

	[ "$2" = "$3" ] || result=1
	tap_result "$result" "$1" "got:  $2" "want: $3"
}

# like NAME TEXT REGEX, and its opposite
like() {
	local result=0

	[[ $2 =~ $3 ]] || result=1
	tap_result "$result" "$1" "got:  $2" "want: /$3/"
}

unlike() {
	local result=0

	[[ ! $2 =~ $3 ]] || result=1
	tap_result "$result" "$1" "got:      $2" "want not: /$3/"
}

# skip NAME REASON
skip() {
	tap_result 0 "$1 # SKIP $2"
}

# require_feature NAME: skips the rest on a kernel that lacks it, as the backports do.
require_feature() {
	"$MMAP3" check --require "$1" >/dev/null && return
	skip "what needs $1" "the kernel has no $1"
	tap_done
}

# run COMMAND...: sets $status, $out and $err.
run() {
	status=0
	"$@" >"$TMP/.out" 2>"$TMP/.err" || status=$?
	out=$(<"$TMP/.out")
	err=$(<"$TMP/.err")
}

bail_out() {
	echo "Bail out! $*"
	exit 1
}

tap_done() {
	echo "1..$tap_count"
	exit $((tap_failed != 0))
}
