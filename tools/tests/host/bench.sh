#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# How the benchmarks show their results, and that they refuse an unfair comparison.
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
run "$bench" --from out/bench.json --output out
like "the merged rows are kept in bench.json" "$out" 'first .* 0.500 .*a <b> & c .* 0.700 '

# budget BYTES: a row whose target is for our own figure, which is 2.5 M.
budget() {
	results many-threads memory 0.8 |
		sed "s/\"at_most\": 0.8/\"at_most\": null, \"budget\": $1/; s/: 2500,/: 2500000,/" >budget.json
	run "$bench" --from budget.json --output out
}

budget 2400000
like "a figure over its budget is marked" "$out" 'ours ≤ 2.4 M \*\*missed\*\*'
like "and is in the chart" "$(<out/bench.svg)" '>memory<.*#e08214'
budget 2500000
like "one within it is not marked" "$out" 'ours ≤ 2.5 M +\|'

# counts OURS PEER: the faults of a row whose sides must both have 20 threads.
counts() {
	PYTHONPATH=$ROOT/tools/bench python3 -Bc "from check import Check, faults
print(*faults(Check(exactly=(('threads', 20, 20),)), {'threads': $1}, {'threads': $2}), sep='; ')"
}

is "the expected counts are no fault" "$(counts 20 20)" ""
is "threads that both sides lack are one" "$(counts 19 19)" \
	"threads: ours has 19, and should have 20; threads: the peer has 19, and should have 20"

is "a report's shares are read also if it has doubtful samples" \
	"$(python3 -B "$ROOT/tools/bench/summarize.py" 1 <<<'  24.79%  25.23%  679  3  probe  probe  step0')" \
	"self:step0=24.79 total:step0=25.23"

echo '{"results": [{"name": "alone"}]}' >partial.json
run "$bench" --from partial.json --output out
is "other JSON is refused" "$status $err" "1 bench: partial.json is not a bench.json"
run "$bench" --from missing.json --output out
is "a missing file is named" "$status $err" "1 bench: missing.json: No such file or directory"
run "$bench" nonsense
like "an unknown group is bad usage" "$status $err" "^2 .*no group 'nonsense'"

run "$bench" --from "$ROOT/docs/bench.json" --output out
like "the published figures open" "$status $out" '^0 .*text mapping, added'

results defaults leading 0.5 | sed 's/"at_most": 0.8/"at_most": null/' >leading.json
results attach aimless 0.5 | sed 's/"at_most": 0.8/"at_most": null/' >aimless.json
run "$bench" --from other.json --from aimless.json --from leading.json --output out
like "the defaults lead the chart without a target" "$(<out/bench.svg)" '>leading<.*>first<'
unlike "other rows need a target to be in it" "$(<out/bench.svg)" 'aimless'

run "$bench" --image debug=slow.json
like "an image must be of a kernel that is measured" "$status $err" '^2 .*one of patched, stock, full, wide'
run "$bench" --image stock=missing
like "and must exist" "$status $err" "^2 .*no file 'missing'"
run "$bench" --no-build --match nonsense rings
is "a pattern must match a row" "$status $err" "1 bench: there is no such row to measure"

if ! "$MMAP3" check >/dev/null; then
	skip 'comparisons' 'perf_event_open() is not allowed here'
	tap_done
fi

# A peer that is mmap3 itself under perf's options.  $CHEAT makes it do other work.
cat >peer <<-'END'
	#!/bin/bash
	tool=$1
	shift
	options=()
	while [ $# != 0 ]; do
		case $CHEAT/$tool/$1 in
		*/--no-bpf-event | */--stdio) ;;
		*/--proc-map-timeout | */report/-g) shift ;;
		*/record/burn) options+=(burn 0.2); shift ;;
		*/record/-m) shift ;;
		process/record/-p) shift ;;
		*) options+=("$1") ;;
		esac
		shift
	done
	case $CHEAT/$tool in
	symbols/report) "$MMAP3" report "${options[@]}" | sed 's/step2$/0x1234/' ;;
	chains/report) exec "$MMAP3" report --no-children "${options[@]}" ;;
	*) exec "$MMAP3" "$tool" "${options[@]}" ;;
	esac
END
chmod +x peer

# against CHEAT GROUP ROW
against() {
	run env CHEAT="$1" MMAP3="$MMAP3" "$bench" --native --no-build --repeats 1 --perf peer \
		--output out --match "$3\$" "$2"
}

against none attach '6,000 mappings of 100 files'
if [[ $err == *'cannot make a cgroup'* ]]; then
	skip 'comparisons of recorders' 'this user cannot make a cgroup'
else
	like "a peer that records the same has a ratio" "$status $out" '^0 .*-BN +\| [0-9.]+ \|'
	against process attach '6,000 mappings of 100 files'
	like "a peer that lacks the mappings fails the run" "$status $err" \
		'^1 .*100 files: mappings: ours has 6,00[0-9] and the peer 0'
fi

against none report '60,000 samples, with call chains, time'
like "a peer that reports the same has a ratio" "$status $out" '^0 .*perf report +\| [0-9.]+ \|'
against symbols report '60,000 samples, with call chains, time'
like "a peer that leaves a symbol unnamed fails" "$status $err" \
	'^1 .*self:step2: ours has [0-9.]+ and the peer 0'
like "its row is marked" "$out" 'perf report +\| \*\*failed its check\*\*'
like "and has no ratio" "$(<out/bench.json)" '"ratio": null'
against chains report '60,000 samples, with call chains, time'
like "and so does one that skips the call chains" "$status $err" \
	'^1 .*total:step2: ours has [0-9.]+ and the peer 0'

tap_done
