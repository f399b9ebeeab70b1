#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# A name is given where the file shows that it covers the address, and nowhere else,
# whichever table has it and however the file was linked, stripped or packed.
export RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

"$ROOT/tools/tests/programs/build" programs || bail_out "cannot build the programs"
ok "readelf agrees on every language, linker and way of stripping" \
	"$ROOT/scripts/checks/compare-names" --alone --addresses 100 programs
cd programs || exit 1

# sample_in FILE WHOLE SYMBOL[:OFFSET]...: a sample at each of the places that WHOLE has for them
sample_in() {
	local place steps=()

	for place in "${@:3}"; do
		[[ $place = *:* ]] || place+=:1
		steps+=(sample 1 "$(address "$2" "${place%:*}" "${place##*:}")")
	done
	mapping "$PWD/$1"
	compose one.data "${map[@]}" "${steps[@]}"
}

# label: of the one sampled function, as the formats for people show it
label() {
	"$MMAP3" report --format folded "$@" 2>/dev/null | sed 's/^[^;]*;//; s/ [0-9]*$//'
}

sample_in c-lld c-lld twin_a
like "a folded function shows all its names" "$(label one.data)" '^(twin_a or twin_b|twin_b or twin_a)$'
is "and JSON lists the others" \
	"$("$MMAP3" report --format json one.data | jq -c '.rows[] | [.symbol] + .aliases | sort')" \
	'["twin_a","twin_b"]'


# folded A B: the label of a function with those two names
folded() {
	objcopy --redefine-sym "twin_a=$1" --redefine-sym "twin_b=$2" c-lld renamed
	sample_in renamed c-lld twin_a
	label one.data
}

like "also if one name begins the other" "$(folded _parse _parse_header)" ' or '
like "as Fortran's may" "$(folded __m_MOD_step __m_MOD_step_back)" ' or '
is "but not a library's spellings of one name" \
	"$(folded open __libc_open64) $(folded spawn __spawn_2_1) $(folded puts _IO_new_puts)" "open spawn puts"

printf 'static __attribute__((noinline)) int %s(int x) { return x * 7; }\n' first second >local.c
echo 'int main(int argc, char **argv) { return first(argc) + second(argc); }' >>local.c
cc -g -O1 -ffunction-sections -fuse-ld=gold -Wl,--icf=all local.c -o local
sample_in local local first
is "gold drops a folded local symbol, which DWARF still has" "$(label one.data)" 'first or second'

sample_in c-bfd c-bfd label_inside
is "a label is no function" "$(names one.data)" outer
sample_in c-shared-bfd+all c-shared-bfd unsized:20
is "an exported symbol without a size reaches to the end of its FDE" "$(names one.data)" unsized
sample_in c-shared-bfd+all c-shared-bfd local_without_anything
is "and not into what was stripped" "$(names one.data)" "(stripped)"

sample_in c-bfd+all c-bfd outer:0 outer:9 outer:40 main:0 main:5
is "a nameless function is one row" \
	"$("$MMAP3" report --format json one.data | jq -c '[.rows[].self]')" '[3,2]'
like "which has its start" "$(label one.data)" "c-bfd\+all\+$(printf 0x%x $(($(address c-bfd outer 0) - BASE)))"

sample_in c-bfd+symtab c-bfd main
is "DWARF names a function that has no symbol" "$(names one.data)" main
cc -g -gsplit-dwarf -O1 local.c -o split
objcopy --strip-all --keep-section='.debug_*' split split+symtab
sample_in split+symtab split second
is "also if it is split into a .dwo file" "$(names one.data)" second
for way in linker sections; do
	sample_in "go+$way" go 'main.(*counter).add'
	is "Go's own table, stripped of $way" "$(names one.data)" 'main.(*counter).add'
done

sample_in c-bfd c-bfd main
entry=$(objdump -d -j .plt c-bfd | sed -n 's/^\([0-9a-f]*\) <\*ABS\*.*/\1/p')
compose one.data "${map[@]}" sample 1 $((BASE + 0x$entry))
is "the PLT entry of a file's own IFUNC" "$(names one.data)" indirect@plt

objcopy --compress-debug-sections=zstd c-bfd zstd
sample_in zstd c-bfd main
like "DWARF that zstd has compressed" "$("$MMAP3" report --sort srcline one.data)" 'plain\.c:[0-9]'

# Android maps libraries from within a zip file, in which they start on a page.
{ printf 'PK\3\4'; head -c 8188 /dev/zero; cat c-shared-bfd; } >app.zip
mapping "$PWD/c-shared-bfd"
compose one.data file "$PWD/app.zip" "${map[4]}" "${map[5]}" $((map[6] + 8192)) \
	sample 1 "$(address c-shared-bfd main)"
is "an ELF file within another file" "$(names one.data)" main

# A signal handler returns to the first byte of __restore_rt, which no call precedes.
if nm c-static | grep -q ' __restore_rt$'; then
	mapping "$PWD/c-static"
	compose one.data "${map[@]}" sample 1 "$(address c-static main),$(address c-static __restore_rt 0)"
	is "the return address of a signal handler" "$(label one.data)" '__restore_rt;main'
fi

# check_name SYMBOL WANT [OPTION...]: the options are objcopy's.
check_name() {
	objcopy --redefine-syms=<(echo "alpha $1") "${@:3}" "$NAMED-alpha" renamed
	sample_in renamed "$NAMED-alpha" alpha
	is "${1:0:60}" "$(names one.data)" "$2"
}

# shellcheck disable=SC2016
check_name '$s4main4spinyyF' '$s4main4spinyyF'
check_name _D3app6Worker3runMFiZv 'app.Worker.run(int)'
check_name camlStdlib__List__map_482 Stdlib.List.map_482
check_name pkg__inner__step pkg__inner__step
check_name pkg__inner__step pkg.inner.step --redefine-sym work=__gnat_work
check_name pkg__step.0.constprop.0 pkg.step.constprop.0 --redefine-sym work=__gnat_work

long=$(printf 'n%.0s' {1..20000})
check_name "_Z20000${long}v" "$long()"
check_name "_Z1fI$(printf '6nestedI%.0s' {1..300})i$(printf 'E%.0s' {1..301})vv" \
	"f<$(printf 'nested<%.0s' {1..300})int>$(printf ' >%.0s' {1..300})()"

tap_done
