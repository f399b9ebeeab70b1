#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# The layout of the flame graph, as far as the file tells it without a browser.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

export LC_ALL=C.UTF-8
BOXES='//*[@id="boxes"]'
P='*[local-name()="p"]'
TEXT='*[local-name()="text"]'
HTML='*[local-name()="foreignObject"]'

draw() {
	"$MMAP3" report -o graph.svg "$@" 2>stderr || bail_out "report $*: $(<stderr)"
}

value() {
	xmllint --xpath "string($1)" graph.svg
}

# rule SELECTOR: all that the style sheet declares for it.
rule() {
	value '//*[local-name()="style"]' | grep -E "(^|,)$1[,{]"
}

# repeat COUNT TEXT
repeat() {
	local i

	for ((i = 0; i < $1; i++)); do
		printf %s "$2"
	done
}

# draw_name NAME PERCENT: sets $whole and $cut to the two labels of a box of that name and width.
draw_name() {
	local box="$BOXES/*[@y = 34 and @width = '$2.00000%']"

	objcopy --redefine-sym "alpha=$1" prog renamed
	mapping "$TMP/renamed"
	compose name.data "${map[@]}" sample "$2" "$alpha" sample $((100 - $2)) "$main"
	draw name.data
	whole=$(value "$box//$P")
	cut=$(value "$box//$TEXT")
}

cp "$NAMED-alpha" prog
mapping "$TMP/prog"
alpha=$(address prog alpha)
work=$(address prog work 2)
main=$(address prog main 2)
compose shallow.data "${map[@]}" sample 1 "$alpha,$main"
compose deep.data "${map[@]}" sample 1 "$alpha,$(repeat 200 "$work,")$main"
compose notes.data "${map[@]}" sample 1 "$alpha,$main" sample 1 0x999

draw shallow.data
top=$(value "$BOXES/@y")
draw deep.data
is "the boxes begin at the same height whatever the depth" "$(value "$BOXES/@y")" "$top"
ok "which is on the first screen of a phone that is held sideways" test "$top" -lt 150
is "the root is the top row" "$(value "$BOXES/*[@y = 0]//$P")" all
is "the outermost function is below it and the thread" "$(value "$BOXES/*[@y = 34]//$P")" main
is "the sampled function is the last row" "$(value "$BOXES/*[@y = 203 * 17]//$P")" alpha
is "the page holds that row" "$(value "/*/@height >= $top + 204 * 17")" true
head="//${HTML}[@y + @height <= $top]"
is "the title is above the boxes" "$(value "$head/${P}[1]")" deep.data
like "and so is the summary" "$(value "$head/${P}[2]")" '^1 samples of cpu-clock: .* 0 lost$'
is "the summary has room to wrap" "$(value "$head/@height >= 24 + 2 * 17")" true
is "the controls are below it" "$(value "//*[@id='controls']/../@y >= $head/@y + $head/@height")" true
like "and hidden where no script runs" "$(rule '#controls')" 'display:none'
like "an <img> gets a width in pixels" "$(value '/*/@width')" '^[0-9]+$'

draw --title "$(repeat 100 'A long title. ')" deep.data
is "a long title does not push the boxes down" "$(value "$BOXES/@y")" "$top"
like "it is cut and marked" "$(value "//${TEXT}[@class = 'title']")" '^A long title.{40,80}…$'

draw notes.data
foot="//${HTML}[@y >= $top + 4 * 17 and @y + @height <= /*/@height]"
like "the reasons are between the boxes and the end of the page" "$(value "$foot/$P")" '^Unresolved: 1 in '

for selector in '#boxes p' '\.title' '#detail'; do
	like "a browser cuts and marks ${selector#\\}" "$(rule "$selector")" \
		'white-space:pre;overflow:hidden;text-overflow:ellipsis'
done

# A box of 10% is 98 pixels wide. Within its margins, 12 characters of 7.2 pixels fit.
draw_name twelve_chars 10
is "a label that just fits is whole" "$cut" twelve_chars
draw_name twelve_chars1 10
is "one character more, and it ends in an ellipsis" "$cut" twelve_char…
is "the browser gets the whole name, to cut for any width" "$whole" twelve_chars1
draw_name twelve_chars1 1
is "a box with no room for a character and the mark has no label" "$cut" ""
is "but a zoom can give it one" "$whole" twelve_chars1
draw_name "$(repeat 20 ü)" 10
is "a cut falls between characters" "$cut" "$(repeat 11 ü)…"
draw_name "$(repeat 20 計)" 10
is "a wide character takes two columns" "$cut" "$(repeat 5 計)…"
draw_name "$(repeat 20 😀)" 10
is "also one of four bytes" "$cut" "$(repeat 5 😀)…"
draw_name "$(repeat 20 $'e\xcc\x81')" 10
is "an accent stays with its letter" "$cut" "$(repeat 11 $'e\xcc\x81')…"
draw_name "$(repeat 10 '<&')" 10
is "markup counts as it is shown, and stays text" "$cut" '<&<&<&<&<&<…'
draw_name a$'\xef\xbf\xbf' 10
is "so does a character that XML forbids" "$cut $whole" 'a… a\xef\xbf\xbf'

tap_done
