#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# Public perf.data files from other machines and perf versions. MMAP3_RECORDINGS
# names a directory of them, whose expected.tsv has each one's counts by type.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

if [ -z "${MMAP3_RECORDINGS:-}" ]; then
	skip "public recordings" "MMAP3_RECORDINGS is unset"
	tap_done
fi
export XDG_CACHE_HOME=$TMP
read -r _ types <"$MMAP3_RECORDINGS/expected.tsv"

# counts FILE: in the columns of expected.tsv, or nothing if it is not read whole
counts() {
	"$MMAP3" dump --stats "$1" >"$TMP/stats" || return
	awk -v types="$types" '{ count[$1] = $2 } END {
		n = split(types, type)
		for (i = 1; i <= n; i++)
			printf "%d%s", count[type[i]], i < n ? "\t" : "\n"
	}' "$TMP/stats"
}

while read -r name expected; do
	file=$MMAP3_RECORDINGS/$name
	is "$name: counts" "$(counts "$file")" "$expected"
	is "$name: one JSON object per record" "$("$MMAP3" dump --json "$file" | jq -n '[inputs] | length')" \
		"$(awk '$1 == "total" { print $2 }' "$TMP/stats")"
	run "$MMAP3" maps "$file"
	like "$name: maps" "$status $out" '^0 # pid .* r-x[ps] '
	ok "$name: report" "$MMAP3" report "$file"
	is "$name: converted through a pipe" \
		"$("$MMAP3" convert -o - "$file" 2>/dev/null | counts -)" "$expected"
done < <(tail -n +2 "$MMAP3_RECORDINGS/expected.tsv")

tap_done
