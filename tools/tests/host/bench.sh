#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# How the benchmarks show their results.  Nothing is measured here.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

cd "$TMP" || exit 1
bench=$ROOT/tools/bench/run

# results GROUP NAME RATIO: one row, whose target is 0.8.
results() {
	cat <<-END
	{"results": [{"group": "$1", "name": "$2", "unit": "insns", "ratio": $3, "at_most": 0.8,
	 "ours": {"median": 2500, "min": 2490, "max": 2530}, "peer_name": "stock",
	 "peer": {"median": 3000000, "min": 3000000, "max": 3000000}}]}
	END
}

results report 'a <b> & c' 0.9 >slow.json
results report 'a <b> & c' 0.7 >fast.json
results listeners first 0.5 >other.json

run "$bench" --from slow.json --output out
like "a row has its spread, and a miss is marked" "$status $out" \
	'^0 .*2,500 ± 20 \| 3.0 ± 0.0 M .* 0.900 \| ≤ 0.8 \*\*missed\*\*'
like "a name stays text in the chart" "$(<out/bench.svg)" '>a &lt;b&gt; &amp; c<'

run "$bench" --from slow.json --from fast.json --from other.json --output out
like "files merge in the order of the groups" "$out" 'first .* 0.500 .*a <b> & c .* 0.700 '
unlike "a later row replaces an earlier one" "$out" '0.900|missed'

echo '{"results": [{"name": "alone"}]}' >partial.json
run "$bench" --from partial.json --output out
is "other JSON is refused" "$status $err" "1 bench: partial.json is not a bench.json"
run "$bench" --from missing.json --output out
is "a missing file is named" "$status $err" "1 bench: missing.json: No such file or directory"
run "$bench" nonsense
like "an unknown group is bad usage" "$status $err" "^2 .*no group 'nonsense'"

tap_done
