#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# maps --history and report --sort mapping, on a program whose mappings and faults are known.
# shellcheck disable=SC2016
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

PAGE=$(getconf PAGESIZE)
RECORD=("$MMAP3" record -q -d -e page-faults -c 1)

# lives PAGES FILTER [OPTION...]: the result of FILTER for each mapping that has had so many pages
lives() {
	"$MMAP3" maps --history --json "${@:3}" | jq -r "select(.size == $1 * $PAGE) | $2" | xargs
}

"${RECORD[@]}" -- "$FIXTURES/buffers" "$TMP/table.db"
is "four buffers at one address are four lives" "$(lives 101 '"\(.samples) \(.end)"')" \
	"10 unmapped 20 unmapped 30 unmapped 40 unmapped"
is "they are at one address indeed" "$(lives 101 .addr | xargs -n 1 | uniq | wc -l)" 1
ok "each is born after the one before has ended" sort -cn <(lives 101 '.born, .ended' | xargs -n 1)
is "a buffer that grows, moves and shrinks is one life" "$(lives 203 '"\(.samples) \(.origin) \(.end)"')" \
	"15 MMAP unmapped"
is "leaks that the kernel has merged stay apart" "$(lives 1009 '"\(.samples) \(.never_unmapped)"')" \
	"7 true 7 true 7 true"
is "a child's faults are in its own copy" "$(lives 307 '"\(.samples) \(.origin) \(.end)"')" \
	"3 MMAP unmapped 9 FORK exit"
is "the heap is one life" "$(lives 192 '"\(.samples) \(.filename)"')" "192 [heap]"
is "so is a mapping that grows down" "$(lives 13 'select(.end == "unmapped" and .filename == "//anon") | .origin')" MMAP
is "room that is only set aside" "$(lives 2003 ".reserved / $PAGE")" 1998

run "$MMAP3" maps --history
like "the file with most faults comes first" "$out" $'Mappings  File\n +[0-9.]+% +607 +1  '"$TMP/table.db"
like "and so does the leak" "$out" $'First id  Mapping\n +[0-9.]+M +3 +[0-9.]+M +21 [ 0-9]+\\[anon\\]'
unlike "nothing is said to be unknown" "$out$err" 'unknown|not recorded'

"$MMAP3" report --sort mapping --format json >report.json
is "report has the same mappings, by the same numbers" \
	"$(jq -r '.rows[] | select(.mapping) | "\(.mapping.id) \(.self)"' report.json | sort -n)" \
	"$("$MMAP3" maps --history --json | jq -r 'select(.samples > 0) | "\(.id) \(.samples)"' | sort -n)"
is "every fault is in a mapping, but for those that make the second stack grow" \
	"$(jq '[.rows[] | select(.mapping == null) | .self] | add' report.json)" 12
like "with the symbol, it tells who touched a leak" "$("$MMAP3" report --sort mapping,symbol)" \
	" 7  $(lives 1009 .id | cut -d ' ' -f 1) .*touch"

born=$(lives 101 .born | cut -d ' ' -f 2)
is "--time gives the history up to then" "$(lives 101 .end --time "$born")" "unmapped mapped"

"${RECORD[@]}" --mmap-on-fork -- "$FIXTURES/buffers" "$TMP/table.db"
is "a child that lists its mappings has the same lives" "$(lives 307 '"\(.samples) \(.origin)"')" "3 MMAP 9 FORK"

"${RECORD[@]}" -- env env true
run "$MMAP3" maps --history
like "a heap has its name from the first brk() on" "${out#*Never unmapped}" '\[heap\].*\[heap\]'
unlike "what each program of a process leaves is not added up" "${out#*First id}" $'\n *[0-9.]+[KM] +[2-9] '
bss=$("$MMAP3" maps --history --json | jq -s '[.[] | select(.filename | test("/libc.so"))] | last.id + 1')
like "the C library's .bss is never unmapped" "$out" " $bss [^"$'\n'"]*\\* +[0-9]+  \\[anon\\]"
unlike "but is no leak" "${out#*First id}" " $bss  \\[anon\\]"

"$MMAP3" record -q -- "$FIXTURES/buffers" "$TMP/table.db"
like "without -d, it says what is missing" "$("$MMAP3" maps --history)" 'only executable mappings were recorded'

# The shell and its child are there before the switch, and touch their inherited memory after it.
"${RECORD[@]}" --switch-output -o series -- bash -c '(kill -USR2 $PPID; until compgen -G "series.[0-9]*"; do :; done
	until [ -e series ]; do :; done); true' >/dev/null
later=$(compgen -G 'series.[0-9]*' | sort | tail -n 1)
since=$("$MMAP3" dump "$later" | sed -n 's/.*samples_since value=//p')
is "in a later file, the origin of an older mapping is not known" "$("$MMAP3" maps --history --json "$later" |
	jq -r 'select(.filename | test("/bash$")) | .origin' | sort -u | grep -v FORK)" SNAPSHOT
like "its times count from its own start" "$("$MMAP3" maps --history "$later")" \
	"since ${since:0:-9}\\.${since: -9}.*were there before this recording"

sleep 100 &
until grep -q sleep "/proc/$!/comm"; do sleep 0.05; done
"${RECORD[@]}" -p $! -- true
kill $!
run "$MMAP3" maps --history
like "after an attach, what was there has a snapshot for its origin" "$out" 'snapshot .* mapped +\* .*/sleep'

tap_done
