#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# A short run of each fuzzer, from a fixed seed.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

for source in "$ROOT"/tools/fuzz/*.c; do
	target=$(basename "$source" .c)
	run "$ROOT/scripts/checks/fuzz" --runs 10000 "$target"
	like "$target" "$status $out$err" "^0 $target: Done 10000 runs"
done
tap_done
