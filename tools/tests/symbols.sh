# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
#
# For tests of symbols and reports. binutils is the oracle for IDs and addresses.
# Each test has caches of its own, and works in $TMP.

# shellcheck source=tools/tests/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/tap.sh"

unset DEBUGINFOD_URLS MMAP3_CACHE_LIMIT PERF_BUILDID_DIR
export HOME=$TMP/home MMAP3_CACHE=$TMP/cache XDG_CACHE_HOME=$TMP/home/.cache
CACHE=$MMAP3_CACHE/symbols/v1
NAMED=$FIXTURES/named
BASE=$((0x10000000))
mkdir "$HOME"
cd "$TMP" || exit 1

compose() {
	"$HELPERS/compose" "$@" >"$TMP/.composed" || bail_out "compose $*"
}

build_id() {
	readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

# id_path FILE: xx/rest, as .build-id trees have it.
id_path() {
	build_id "$1" | sed 's|..|&/|'
}

# mapping FILE: sets $map to the steps that map its code $BASE above its own address.
mapping() {
	local offset addr size id

	read -r offset addr size < <(readelf -lW "$1" |
		awk '$1 == "LOAD" && /E 0x/ { print $2, $3, $6; exit }')
	id=$(build_id "$1")
	map=(${id:+id "$id"} file "$1" $((BASE + (addr & ~4095)))
	     $(((addr % 4096 + size + 4095) & ~4095)) $((offset & ~4095)))
}

# address FILE SYMBOL [OFFSET]: in a process, after mapping().
address() {
	echo $((BASE + 0x$(nm "$1" | awk -v name="$2" '$3 == name { print $1; exit }') + ${3:-1}))
}

# record_one OUT FILE SYMBOL [STEP...]: a recording with one sample.
record_one() {
	mapping "$2"
	compose "$1" "${map[@]}" sample 1 "$(address "$2" "$3")" "${@:4}"
}

# names REPORT-ARG...: the sampled symbols, or the reasons for having none, in order of name.
names() {
	"$MMAP3" report --format json --no-children --sort symbol "$@" |
		jq -r '[.rows[] | .symbol // "(\(.status))"] | sort | join(" ")'
}
