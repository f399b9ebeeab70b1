#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# The command is a client of the library: linked against libmmap3.so, it does all the same.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

shared=$HELPERS/mmap3-shared
like "it needs the shared library" "$(readelf -d "$shared")" 'NEEDED.*libmmap3\.so\.0\]'
is "and has none of it but the hash table" \
	"$(nm --defined-only "$shared" | awk '$3 ~ /^mmap3_/ && $3 !~ /^mmap3_(table_|grow|extend)/')" ""

mapping "$NAMED-alpha"
compose calls.data comm prog "${map[@]}" lost 3 \
	sample 2 "$(address "$NAMED-alpha" alpha),$(address "$NAMED-alpha" main 5)"
like "it reports" "$("$shared" report --format folded calls.data 2>/dev/null)" ';main;alpha 2$'
for command in dump 'dump --json' maps report 'report --format pprof' 'convert -o -'; do
	# shellcheck disable=SC2086
	"$MMAP3" $command calls.data >static.out 2>/dev/null &&
		"$shared" $command calls.data >shared.out 2>/dev/null && test -s shared.out &&
		cmp static.out shared.out
	tap_result $? "$command gives the same bytes"
done

if "$MMAP3" check >/dev/null; then
	"$shared" record -q "$NAMED-alpha"
	like "it records" "$(names mmap3.data)" alpha
else
	skip 'recording' 'perf_event_open() is not allowed here'
fi

tap_done
