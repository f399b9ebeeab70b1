#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# On a terminal, tables fit and long reports show progress. In a pipe nothing is cut.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

# on_terminal COLUMNS COMMAND: what the shell's COMMAND writes to a terminal that is so wide
on_terminal() {
	script -qec "stty cols $1 rows 50; $2" /dev/null </dev/null | sed 's/\r$//'
}

widest() {
	LC_ALL=C.UTF-8 wc -L
}

long=a_function_whose_name_goes_on_$(printf 'and_on_%.0s' {1..20})to_its_end
dir=$(printf '目录%.0s' {1..30})
mkdir "$dir"
echo "void $long(void) {} int main(void) {}" | cc -x c -fPIE -pie -Wl,--build-id -o "$dir/程序程序程序程序" - || bail_out cc
program=$TMP/$dir/程序程序程序程序
mapping "$program"
at=$(address "$program" "$long") main=$(address "$program" main)
stacks=() chain=$at
for _ in {1..30}; do
	chain+=,$main,$at
	stacks+=(sample 1 "$chain,0x5000")
done
compose mmap3.data comm 名字很长的 "${map[@]}" anon 0x5000 0x1000 "${stacks[@]}" sample 1 0x5000 lost 3 sample 1 "$at"

for command in report "report --sort mapping" "report --sort pid,symbol" "report --callers main" \
	"report --callees main" "maps --history"; do
	for columns in 80 120; do
		text=$(on_terminal $columns "$MMAP3 $command")
		ok "$command fits $columns columns" test "$(widest <<<"$text")" -le $columns -a "${#text}" -gt 200
	done
	ok "and is cut between characters" iconv -f UTF-8 -t UTF-8 <<<"$text"
done
like "a cut name has a mark, and keeps its end" "$(on_terminal 80 "$MMAP3 report")" ' \.\.[a-z_]*to_its_end'
like "a pipe gets it whole" "$(on_terminal 80 "$MMAP3 report | cat")" "$long"
like "so does --full-names" "$(on_terminal 80 "$MMAP3 report --full-names")" "$long"
on_terminal 80 "$MMAP3 report -o out.txt"
like "and a file" "$(<out.txt)" "$long"
is "--width does in a pipe what a terminal does" "$("$MMAP3" report --width 90)" "$(on_terminal 90 "$MMAP3 report")"
run "$MMAP3" report --width 1 --callers main
is "no width is too small" "$status" 0

# The input arrives slowly, so that reading it takes long on any machine.
compose long.data "${map[@]}" sample 100000 "$at"
"$MMAP3" convert -o - long.data 2>/dev/null | split -b 1M - part.
slowly="for part in part.*; do cat \$part; sleep 0.4; done | $MMAP3 report --format folded -o /dev/null -"
like "a long report shows progress" "$(on_terminal 80 "$slowly")" $'records read: [0-9]+\e\\[K.*\r\e\\[Kmmap3 report: 100000 samples'
unlike "but not in a log" "$(sh -c "$slowly" 2>&1)" 'records read'

tap_done
