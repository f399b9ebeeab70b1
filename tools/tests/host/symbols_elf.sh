#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# What is read from a verified file: the layouts of three linkers, PLT entries,
# symbol tables, mangled names and source lines.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

cc -O1 -g -fPIC -fcf-protection -DNAME=alpha -DSALT=1 -c -o named.o \
	"$ROOT/tools/tests/fixtures/named.c" 2>/dev/null ||
	cc -O1 -g -fPIC -DNAME=alpha -DSALT=1 -c -o named.o "$ROOT/tools/tests/fixtures/named.c"

# plt_entry FILE FUNCTION: where main() goes to call it.
plt_entry() {
	objdump -d --disassemble=main "$1" |
		sed -En "s/.*(call|bl)\s+([0-9a-f]+) <$2[@\$]plt.*/\2/p" | head -n 1
}

check_layout() {
	local size

	cc -Wl,--build-id "$@" -o prog named.o || bail_out "cannot link with $*"
	size=$((0x$(nm -S prog | awk '$4 == "alpha" { print $2 }')))
	mapping "$TMP/prog"
	compose layout.data "${map[@]}" sample 1 "$(address prog alpha 0)" \
		sample 1 "$(address prog alpha $((size - 1)))" sample 1 "$(address prog work 0)" \
		sample 1 $((BASE + 0x$(plt_entry prog puts))) \
		sample 1 $((BASE + 0x$(plt_entry prog fflush) + 5))
	is "$*" "$(names layout.data)" "alpha fflush@plt puts@plt work"

	objcopy --only-keep-debug prog root/prog
	rm prog
	like "$*, from the debug file alone" "$(names --symfs root layout.data)" "^[^w]*alpha work$"
}

mkdir root
for linker in bfd lld mold; do
	check_layout -fuse-ld=$linker
	check_layout -fuse-ld=$linker -no-pie -Wl,-z,now
done
check_layout -fuse-ld=bfd -Wl,-z,noseparate-code
if [ "$(uname -m)" = x86_64 ]; then
	check_layout -fuse-ld=bfd -Wl,-z,ibtplt
fi

# lld puts entries of 16 bytes after a header of 32, in the order of first use.
printf 'bl puts\nbl getchar\n' >arm64.s
clang --target=aarch64-linux-gnu -fuse-ld=lld -nostdlib -shared -o arm64.so arm64.s
plt=$((BASE + 0x$(readelf -SW arm64.so | sed -n 's/.* \.plt  *PROGBITS *\([^ ]*\).*/\1/p')))
mapping "$TMP/arm64.so"
compose arm64.data "${map[@]}" sample 1 $((plt + 28)) sample 1 $((plt + 48))
is "the PLT of arm64" "$(names arm64.data)" ".plt getchar@plt"

strip -o lib.so "$NAMED-alpha-so"
mapping "$TMP/lib.so"
compose dynsym.data "${map[@]}" sample 1 "$(address "$NAMED-alpha-so" work)" \
	sample 1 "$(address "$NAMED-alpha-so" alpha)"
is ".dynsym names what it has, and not its neighbours" "$(names dynsym.data)" "(stripped) work"

# check_name MANGLED WANT
check_name() {
	objcopy --redefine-sym "alpha=$1" "$NAMED-alpha" mangled
	record_one mangled.data "$TMP/mangled" "$1"
	is "$1" "$(names mangled.data)" "$2"
}

check_name _ZNK2ns3BoxIiE3getERKSs 'ns::Box<int>::get(std::string const&) const'
is "--no-demangle" "$(names --no-demangle mangled.data)" _ZNK2ns3BoxIiE3getERKSs
check_name _Z3fooi.cold 'foo(int) [clone .cold]'
check_name _ZN4core3fmt9Formatter3pad17h0123456789abcdefE core::fmt::Formatter::pad
check_name _RNvNtCs1234_7mycrate3foo3bar mycrate::foo::bar
check_name _Znot_mangled _Znot_mangled

record_one line.data "$NAMED-alpha" work
want=$(addr2line -e "$NAMED-alpha" "$(printf %x $(($(address "$NAMED-alpha" work) - BASE)))")
like "source lines" "$("$MMAP3" report --sort srcline line.data)" "${want##*/}"

# Without an ID nothing but the inode is checked, so damage reaches the parsers.
size=$(stat -c %s "$NAMED-alpha-noid")
mapping "$NAMED-alpha-noid"
map[1]=$TMP/damaged
at=$(address "$NAMED-alpha-noid" alpha)
RANDOM=1
failures=
for round in {1..30}; do
	cp "$NAMED-alpha-noid" damaged
	for place in $((RANDOM % 1024)) $((size - RANDOM % 2400)) $((size - RANDOM % 4096)); do
		printf '\377\177\377' | dd of=damaged bs=1 seek="$place" conv=notrunc status=none
	done
	compose damaged.data "${map[@]}" sample 1 "$at"
	"$MMAP3" report --sort srcline damaged.data >/dev/null || failures+=" $round"
done
is "damaged ELF files fail no report" "$failures" ""

tap_done
