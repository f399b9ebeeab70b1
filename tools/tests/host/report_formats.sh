#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# mmap3 report on a recording whose every count is known.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

report() {
	"$MMAP3" report "$@" 2>"$TMP/stderr"
}

# rows FILTER OPTION...
rows() {
	report --format json "${@:2}" all.data | jq -r "[.rows[] | $1] | join(\" \")"
}

# pprof FILE: the strings of a profile, by a decoder that is not ours.
pprof() {
	gzip -dc "$1" | protoc --decode_raw
}

cp "$NAMED-alpha" prog
mapping "$TMP/prog"
alpha=$(address prog alpha)
work=$(address prog work 2)
main=$(address prog main 2)
# A return address just past work() is its call, and not what comes next.
after_work=$(address prog work $((0x$(nm -S prog | awk '$4 == "work" { print $2 }'))))
compose all.data comm first "${map[@]}" sample 6 "$alpha,$after_work,$main" \
	sample 2 "$work,$work,$work,$main" \
	pid 200 comm second "${map[@]}" period 5000 sample 1 "$main,8,16,24" \
	period 1000 lost 7 sample 3 0x999
summary="12 samples of cpu-clock: 3 doubtful, 3 unresolved; 7 lost"

run "$MMAP3" report --sort symbol all.data
is "the table" "$status $out" "0 # $summary
# Doubtful: their mappings may differ from the records, so perhaps misplaced.

#   Self    Total   Samples  Doubtful  File       Symbol
  37.50%   37.50%         6         0  prog       alpha
  31.25%   81.25%         1         0  prog       main
  18.75%   18.75%         3         3  [unknown]  [unknown]@0x999
  12.50%   50.00%         2         0  prog       work

# Unresolved samples
#   3 in [unknown]: the recording has no mapping at this address"
like "the default has files with build IDs, then symbols" "$(report all.data)" \
	" 9 +0  $(build_id prog)  $TMP/prog.* 6 +0  first +prog +alpha"
is "from a pipe" "$(report --sort symbol - < <(cat all.data))" "$out"

is "JSON totals" "$(report --format json all.data | jq -c '[.samples, .lost, .doubtful,
	.unresolved, .damaged, .reasons[0].status, .files[0].build_id, .files[0].ino]')" \
	"[12,7,3,3,false,\"unmapped\",\"$(build_id prog)\",$(stat -c %i prog)]"
is "by pid" "$(rows '"\(.pid)=\(.self)"' --sort pid)" "100=8 200=4"
is "by comm" "$(rows '"\(.comm)=\(.self)"' --sort comm)" "first=8 second=4"
is "recursion counts once" "$(rows 'select(.symbol == "work") | .total' --sort sym)" 8
is "--children" "$(rows .symbol --sort sym --children --limit 2)" "main work"
is "--no-children" "$(rows 'select(.symbol == "work") | .total' --no-children)" 2
is "--weight" "$(rows .self --sort sym --weight samples)" "6 3 2 1"
is "--percent-limit" "$(rows .symbol --sort sym --percent-limit 30)" "alpha main"
is "--pid" "$(rows .self --sort comm --pid 200,300)" 4
is "--tid" "$(rows .self --sort comm --tid 100)" 8
is "--comms" "$(rows .comm --sort comm --comms fir,second)" second
time=$("$MMAP3" dump --json all.data | jq -s 'map(select(.type == "COMM"))[1].time')
is "--time, until" "$(rows .comm --sort comm --time ",$time")" first
is "--time, from" "$(rows .comm --sort comm --time "$time,")" second
like "nothing matches" "$(report --pid 1 all.data)" "^# 0 samples.* 12 more filtered out$"

is "folded" "$(report --format folded all.data | LC_ALL=C sort)" "first;main;work;alpha 6
first;main;work;work;work 2
second;[doubtful];[unknown]@0x999 3
second;main 1"
is "folded states the rest on stderr" "$(head -n 1 stderr)" "mmap3 report: $summary"
like "and that its counts mislead" "$(<stderr)" "misplaces 23% of the events: use --weight period"
report --format folded --weight period all.data >/dev/null
is "unless they are periods" "$(<stderr)" "mmap3 report: $summary"

xpath() {
	xmllint --xpath "$1" "$2"
}

report -o graph.svg all.data
like "the SVG states the losses" "$(xpath 'string(/*)' graph.svg)" "$summary"
box='//*[*[1]="alpha (6 samples, 37.50%) in '$TMP'/prog"]'
is "a box has its place" "$(xpath "concat($box/@x, ' ', $box/@width)" graph.svg)" \
	"0.00000% 37.50000%"
unlike "the SVG needs nothing else" "$(<graph.svg)" "href|src=|url\(|@import"

report -o profile.pb.gz all.data
run pprof profile.pb.gz
like "pprof has the summary, the build ID and names" "$status $out" \
	"^0 .*6: \"$summary\".*6: \"$(build_id prog)\".*6: \"alpha\""
is "pprof has a sample for each stack" "$(grep -c '^2 {' <<<"$out")" 4

for format in text json folded svg pprof; do
	ok "$format of no samples" report --format $format --pid 1 -o empty all.data
done

# Names stay text.
nasty=$'a b;c\n<script>&"\e[1m\xff\xef\xbf\xbf]]>'
shown='a b;c\x0a<script>&"\x1b[1m\xff'$'\xef\xbf\xbf'']]>'
objcopy --redefine-sym "alpha=$nasty" prog "$nasty"
mapping "$TMP/$nasty"
compose nasty.data comm $'x;\n<\xfe' "${map[@]}" sample 1 "$alpha"
is "odd names: text" "$(report --sort comm,sym nasty.data | tail -n 1)" \
	" 100.00%         1  x;\\x0a<\\xfe  $shown  $shown"
is "odd names: folded" "$(report --format folded nasty.data)" \
	"x\\x3b\\x0a<\\xfe;${shown//;/\\x3b} 1"
is "odd names: JSON" "$(report --format json nasty.data | jq -r '.rows[0].symbol')" \
	"${nasty/$'\xff'/\\xff}"
report --title "$nasty" -o nasty.svg nasty.data
is "odd names: SVG" "$(xpath 'concat(count(//*[local-name()="script"]), //*[@class="title"],
	//*[@id="boxes"]/*[3]//*[local-name()="p"])' nasty.svg)" \
	"1$(printf '%s' "${shown/$'\xef\xbf\xbf'/\\xef\\xbf\\xbf}"{,})"
report -o nasty.pprof nasty.data
unlike "odd names: pprof has only UTF-8" "$(pprof nasty.pprof | grep '^6: ')" '\\37[67]|\\033'

# fails NAME STATUS MESSAGE OPTION...
fails() {
	run "$MMAP3" report "${@:4}"
	like "$1" "$status $err" "^$2 .*$3"
}

fails "a bad format" 2 "'pdf' is not text" --format pdf all.data
fails "a bad key" 2 "'cpu' is not comm" --sort cpu all.data
fails "a bad time" 2 "later than" --time 2.0,1.0 all.data
fails "a bad pid" 2 "not a whole number" --pid 1,x all.data
fails "an event that is not there" 1 "it has: cpu-clock" --event cycles all.data
fails "a missing --symfs" 1 "nowhere: No such file" --symfs nowhere all.data
fails "a full disk" 1 "No space left" -o /dev/full all.data
fails "the recording as the output" 1 "the recording itself" -o ./all.data all.data
fails "a missing recording" 1 "none.data" -o graph.svg none.data
ok "which leaves the old output" test -s graph.svg

end=$(LC_ALL=C grep -abo second all.data | head -n 1)
head -c "${end%%:*}" all.data >cut.data
run "$MMAP3" report --format json cut.data
is "a cut recording" "$status $(jq -c '[.samples, .damaged]' <<<"$out")" "3 [8,true]"

tap_done
