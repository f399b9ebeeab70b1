#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# mmap3 script prints what perf script prints. Only the widths of blanks differ between releases of perf.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

PROGRAM=$TMP/program
cp "$NAMED-alpha" "$PROGRAM"
mapping "$PROGRAM"
alpha=$(address "$PROGRAM" alpha) work=$(address "$PROGRAM" work 4)
compose mmap3.data time 5000000000 comm 'two words' "${map[@]}" anon 0x5000 0x1000 \
	time 6000001500 sample 1 "$alpha,$work" time 7000000000 fork 101 comm $'new\nline' period 7 sample 1 0x5008

printf -v want 'two words     100     6.000001:       1000 cpu-clock: \n\t%16x alpha+0x1 (%s)\n\t%16x work+0x4 (%s)\n
new\\x0aline     101     7.000000:          7 cpu-clock: \n\t%16x [unknown] (/tmp/perf-101.map)' \
	"$alpha" "$PROGRAM" "$work" "$PROGRAM" 0x5008
run "$MMAP3" script
is "the layout" "$status $out" "0 $want"
like "the summary goes to stderr, with the unresolved samples" "$err" '2 samples of cpu-clock: 0 doubtful, 1 unresolved'
"$MMAP3" convert -o perf.data 2>/dev/null

# Some releases of perf print a caller's offset in its file, and not its address.
plain() {
	sed -E 's/^\t *[0-9a-f]+ /\t/; s/ +/ /g; s/^ //'
}

for options in "" -G "-F +pid" "-F comm,pid,time,ip,sym" "-F -period,-symoff --ns" "--max-stack 1" "-G --reltime"; do
	# shellcheck disable=SC2086
	is "script $options is as perf's" "$("$MMAP3" script --pid 100 $options 2>/dev/null | plain)" \
		"$(perf script -f --pid 100 -i perf.data $options 2>/dev/null | plain)"
done
is "--header has only comments before the samples" "$("$MMAP3" script --header 2>/dev/null | sed '/^[^#]/,$d' | sed -n '1p;$p')" \
	$'# ========\n#'
is "filters apply" "$("$MMAP3" script -F tid -S alpha 2>/dev/null | xargs)" 100
run "$MMAP3" script -F brstack
like "an unknown field" "$status $err" "^2 .*'brstack' is not comm, pid"

compose late.data time 1 "${map[@]}" cookie 5 time 1000 sample 1 0xffffffff81000100 \
	pid 200 "${map[@]}" cookie 0 time 2000 sample 1 "$work" pid 100 cookie 5 time 3000 deferred "$alpha,$work" \
	cookie 0 time 4000 lost 1 time 5000 sample 1 "$alpha"
is "a deferred chain joins its sample in its place, and doubt is marked" \
	"$("$MMAP3" script -F tid,ip,sym late.data 2>/dev/null | plain | xargs)" \
	"100 [unknown] alpha work 200 work 100 alpha [doubtful]"
like "also without a chain" "$("$MMAP3" script -G late.data 2>/dev/null | tail -n 1)" ' alpha \[doubtful\]\+0x1 '

head -c -900 mmap3.data >cut.data
run "$MMAP3" script cut.data
is "a damaged recording" "$status" 3

if "$MMAP3" check --require events >/dev/null; then
	"$MMAP3" record -q --call-graph dwarf -- "$NAMED-alpha"
	is "its stacks are those of report" "$("$MMAP3" script -F comm,ip,sym 2>/dev/null | awk '
		/^\t/ { sub(/^\t *[0-9a-f]+ /, ""); stack = ";" $0 stack; next }
		/./ { comm = $1; next }
		{ print comm stack; stack = "" }' | grep -v '\[unknown\]' | sort | uniq -c | sed -E 's/^ *([0-9]+) (.*)/\2 \1/' | sort)" \
		"$("$MMAP3" report --format folded --inline 2>/dev/null | grep -v '[+@]0x\|\[unknown\]' | sed 's/_\[[ki]\]//g' | sort)"
else
	skip "its stacks are those of report" "this machine lets nobody profile"
fi

tap_done
