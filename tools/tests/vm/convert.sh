#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# Unpatched perf finds the same samples and symbols in a converted recording,
# and the example program finds them too.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

# Two plugins take turns at one address; then two programs run from one path.
# shellcheck disable=SC2016
"$MMAP3" record -N -g -e cpu-clock:u -F 500 -- sh -c '"$0" plugins "$1-alpha-so" "$1-bravo-so" &&
	cp "$1-alpha" program && ./program && cp "$1-bravo" program && ./program' \
	"$FIXTURES/loader" "$NAMED" >/dev/null 2>&1 || bail_out "cannot record"
# perf and we alike can now find the first program only by its build ID.
mkdir -p "$HOME/.debug/.build-id/$(id_path "$NAMED-alpha")"
cp "$NAMED-alpha" "$HOME/.debug/.build-id/$(id_path "$NAMED-alpha")/elf"

ours=$("$MMAP3" report --format folded |
	awk '{ n = split($1, frame, ";"); count[frame[n]] += $NF; all += $NF }
	     END { print count["alpha"] + 0, count["bravo"] + 0, all }')
like "we find both functions" "$ours" '^[1-9][0-9]* [1-9]'

# theirs PERF FILE
theirs() {
	timeout 300 "$1" script -G -F ip,sym -i "$2" |
		awk '{ count[$2]++ } END { print count["alpha"] + 0, count["bravo"] + 0, NR }'
}

ok "convert" "$MMAP3" convert
unlike "no attr bit of the series is left" "$(perf report --header-only 2>&1)" 'Reserved bits'
unlike "nor the mark of a vfork()" "$("$MMAP3" dump perf.data | grep FORK)" 'misc=0x4000'
[ -x "${MMAP3_PERF_STOCK:-}" ] || bail_out "set MMAP3_PERF_STOCK to the output of: scripts/perf stock"
is "the base kernel's perf agrees" "$(theirs "$MMAP3_PERF_STOCK" perf.data)" "$ours"
is "the distribution's perf agrees" "$(theirs perf perf.data)" "$ours"
is "also through a pipe" "$("$MMAP3" convert -o - | theirs "$MMAP3_PERF_STOCK" -)" "$ours"
head -c "$(($(stat -c %s mmap3.data) / 2))" mmap3.data >half.data
"$MMAP3" convert -o half.perf half.data 2>/dev/null
is "half a recording converts to a whole one" "$? $(theirs perf half.perf | cut -d' ' -f3)" \
	"3 $("$MMAP3" dump half.data 2>/dev/null | grep -c ' SAMPLE ')"

run "$MMAP3_BUILD/examples/profile" example.data "$NAMED-alpha"
like "the example prints file, offset, both identities and symbol" "$status $out" \
	"^0 .*named-alpha\+0x[0-9a-f]+ inode=$(stat -c %i "$NAMED-alpha") id=$(build_id "$NAMED-alpha") alpha"

tap_done
