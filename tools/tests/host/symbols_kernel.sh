#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Names in the kernel: its image, its modules and BPF programs, from a made-up list of symbols.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

text=$((0xffffffff81000000))
modules=$((0xffffffffc0000000))
cat >kallsyms <<'EOF'
ffffffff81000000 T _text
ffffffff81000100 t core
ffffffff81000200 T _etext
ffffffffc0000000 t in_first	[first]
ffffffffc0000100 t last_of_first	[first]
ffffffffc0002000 t in_second	[second]
ffffffffc0002100 t last_of_second	[second]
EOF

# places REPORT-ARG...: each sampled function with its file
places() {
	"$MMAP3" report --kallsyms kallsyms --format json --sort symbol "$@" |
		jq -r '[.rows[] | "\(.file):\(.symbol // .status)"] | sort | join(" ")'
}

# A module's size counts its data, so the first seems to reach over the second.
first=(module '[first]' "$modules" 0x9000)
second=(module '[second]' $((modules + 0x2000)) 0x1000)
samples=(sample 1 $((modules + 0x10)) sample 1 $((modules + 0x2010)))
compose up.data kernel $text "${first[@]}" "${second[@]}" "${samples[@]}"
compose down.data kernel $text "${second[@]}" "${first[@]}" "${samples[@]}"
for order in up down; do
	is "modules whose sizes overlap, listed $order" "$(places $order.data)" '[first]:in_first [second]:in_second'
done

compose gone.data kernel $text module '[unloaded]' $modules 0x1000 sample 1 $((modules + 0x10))
is "a module gets no names from the one that took its place" "$(places gone.data)" '[unloaded]:other_kernel'

at=$((modules + 0x4000))
compose bpf.data kernel $text "${first[@]}" bpf bpf_prog_1_old $at 64 sample 1 $((at + 8)) \
	bpf bpf_prog_2_new $at 64 sample 1 $((at + 8))
is "two BPF programs at one address in turn" "$(names bpf.data)" 'bpf_prog_1_old bpf_prog_2_new'

like "a list that is not the kernel's is not ignored in silence" \
	"$("$MMAP3" report --kallsyms "$NAMED-alpha" up.data)" 'named-alpha was not used'

compose idle.data kernel $text pid 0 sample 1 $((text + 0x110))
is "the idle task" "$("$MMAP3" report --kallsyms kallsyms --format folded idle.data 2>/dev/null)" 'swapper;core_[k] 1'

tap_done
