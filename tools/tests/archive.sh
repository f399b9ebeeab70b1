# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# shellcheck shell=bash
#
# For tests of archives. The oracle is the report of the recording itself, while its files are there.

# shellcheck source=tools/tests/symbols.sh
. "$(dirname "${BASH_SOURCE[0]}")/symbols.sh"

REPORTS=('' '--inline --sort srcline,symbol' '--format folded' '--format svg' '--format json')

# reports REPORT-ARG...: each kind of report with its messages and status, but not where the symbols are from
reports() {
	local kind

	for kind in "${REPORTS[@]}"; do
		# shellcheck disable=SC2086
		"$MMAP3" report $kind "$@" 2>&1 | sed -E 's/"symbols_from": ?"[^"]*"//g'
		echo "status ${PIPESTATUS[0]}"
	done
}

# pack RECORDING [OPTION...]: makes RECORDING.tar.zst and RECORDING.want, and sets $status and $err.
pack() {
	reports "${@:2}" "$1" >"$1.want"
	run "$MMAP3" archive "${@:2}" "$1"
}

# same NAME RECORDING: after pack, the archive gives those reports to a user with an empty home and cache.
same() {
	HOME=$TMP/nobody XDG_CACHE_HOME='' MMAP3_CACHE='' reports "$2.tar.zst" >"$2.got"
	ok "$1" diff "$2.want" "$2.got"
}

# members ARCHIVE: the files other than the recording and the manifest, without their numbers
members() {
	tar tf "$1" | sed -n 's|.*/files/[0-9]*-||p' | LC_ALL=C sort | xargs
}
