#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Every format accounts for every sample of recordings from other machines, and
# names nothing from this machine's files.
# shellcheck disable=SC2317 source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

if [ -z "${MMAP3_RECORDINGS-}" ]; then
	skip "public recordings" "MMAP3_RECORDINGS is not set"
	tap_done
fi

check() {
	local path=$MMAP3_RECORDINGS/$1 first

	"$MMAP3" report --format json "$path" >report.json &&
		"$MMAP3" report "$path" >report.txt &&
		"$MMAP3" report -o report.folded "$path" &&
		"$MMAP3" report -o report.svg "$path" && xmllint --noout report.svg &&
		"$MMAP3" report -o report.pprof "$path" && gzip -t report.pprof || return
	first=$(awk '{ n += $NF } END { print n + 0 }' report.folded)
	grep -q "^# $2 samples" report.txt &&
		jq -e --argjson all "$2" --argjson first "$first" '
			.samples == $all and ([.rows[].self] | add) == $all and
			([.files[].self] | add) == $all and .events[0].samples == $first and
			([.reasons[].samples] | add // 0) == .unresolved and
			all(.rows[]; .symbol == null or .build_id != null)' report.json
}

while read -r file _ _ _ _ samples _; do
	ok "$file" check "$file" "$samples"
done < <(tail -n +2 "$MMAP3_RECORDINGS/expected.tsv")

tap_done
