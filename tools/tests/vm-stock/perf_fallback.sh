#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# perf record --mmap3 on a kernel without the series.
# shellcheck source=tools/tests/perf.sh
. "$(dirname "$0")/../perf.sh"

data=$TMP/perf.data

run record_faults "$data" --mmap3 -- "$TARGET" ranges "$CODE"
is "recording succeeds" "$status" 0
like "and says what is missing" "$err" "Missing support for MMAP3"

run perf script -i "$data" --show-mmap-events -F ip,sym
like "mappings are MMAP2 with a build ID" "$out" "MMAP2 [^<]*<$(build_id "$TARGET")>"
like "samples have symbols" "$out" " touch"
like "a range that is gone still looks mapped" "$(steps "$data")" " unmapped=file "

start_chains stay
ok "-p succeeds" record_faults "$data" --mmap3 -p "$target_pid" -- true
run perf script -i "$data" --show-mmap-events -F comm
like "with mappings from /proc" "$out" "MMAP2 [^:]*: [^ ]+ @ [^]]*\]: r-xp $TARGET"

tap_done
