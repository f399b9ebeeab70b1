#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Every place that symbols are looked for yields them, and none is believed
# without proof. alpha and bravo have their functions at the same addresses.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

PROG=$TMP/bin/prog
mkdir bin

# put FILE PATH: a new inode with FILE's bytes.
put() {
	install -D "$1" "$2.new" && mv "$2.new" "$2"
}

for name in alpha bravo alpha-noid bravo-noid alpha-twin bravo-twin; do
	objcopy --only-keep-debug "$NAMED-$name" "$name.debug"
	strip -o "$name.stripped" "$NAMED-$name"
done
is "the two programs can be confused" "$(address "$NAMED-alpha" alpha)" \
	"$(address "$NAMED-bravo" bravo)"

# By build ID
put "$NAMED-alpha" "$PROG"
record_one id.data "$PROG" alpha
is "at the recorded path" "$(names id.data)" alpha
put "$NAMED-alpha" "$PROG"
is "a copy with the ID will do" "$(names id.data)" alpha
put "$NAMED-bravo" "$PROG"
is "another program will not" "$(names id.data)" "(other_build_id)"
offset=$(printf '%x' $(($(address "$NAMED-alpha" alpha) - BASE)))
like "the table gives file+offset and the reason" "$("$MMAP3" report id.data)" \
	"prog\+0x$offset.*1 in $PROG: the file found has another build ID"
echo text >"$PROG"
is "nor what is not ELF" "$(names id.data)" "(not_elf)"
rm "$PROG"
mkfifo "$PROG"
is "a FIFO at the path is not opened" "$(names id.data)" "(not_found)"
rm "$PROG"

# check_place NAME PATH RIGHT WRONG WANT-FOR-WRONG [OPTION...]
check_place() {
	put "$3" "$2"
	is "$1" "$(names "${@:6}" id.data)" alpha
	put "$4" "$2"
	is "$1, holding another program" "$(names "${@:6}" id.data)" "($5)"
	rm "$2"
}

id=$(id_path "$NAMED-alpha")
whole=("$NAMED-alpha" "$NAMED-bravo" other_build_id)
check_place "perf's cache" "$HOME/.debug/.build-id/$id/elf" "${whole[@]}"
rmdir "$HOME/.debug/.build-id/$id"
check_place "an old perf's cache" "$HOME/.debug/.build-id/$id" "${whole[@]}"
check_place "--symfs" "root$PROG" "${whole[@]}" --symfs root
check_place "--symfs without directories" root/prog "${whole[@]}" --symfs root
check_place "a debug file alone" "root/usr/lib/debug/.build-id/$id.debug" alpha.debug bravo.debug \
	other_build_id --symfs root

objcopy --add-gnu-debuglink=alpha.debug alpha.stripped linked
put linked "$PROG"
is "a stripped file" "$(names id.data)" "(stripped)"
debug=(alpha.debug bravo.debug stripped)
check_place "the .build-id tree" "root/usr/lib/debug/.build-id/$id.debug" "${debug[@]}" --symfs root
check_place "debuglink beside the file" bin/alpha.debug "${debug[@]}"
check_place "debuglink in .debug" bin/.debug/alpha.debug "${debug[@]}"
check_place "debuglink under /usr/lib/debug" "root/usr/lib/debug$TMP/bin/alpha.debug" \
	"${debug[@]}" --symfs root

xz -c alpha.debug >mini.xz
objcopy --add-section .gnu_debugdata=mini.xz alpha.stripped "$PROG"
is "MiniDebugInfo" "$(names id.data)" alpha

# The length is part of an ID.
put "$NAMED-alpha-id20" "$PROG"
mapping "$PROG"
compose short.data id "${map[1]%00000000}" "${map[@]:2}" sample 1 "$(address "$PROG" alpha)"
is "an ID is not its own prefix plus zeros" "$(names short.data)" "(other_build_id)"
put "$NAMED-alpha-id32" "$PROG"
record_one long.data "$PROG" alpha
rm "$PROG"
put "$NAMED-alpha-id32" "root/usr/lib/debug/.build-id/$(id_path "$NAMED-alpha-id32").debug"
is "a truncated ID finds the file named by the whole" "$(names --symfs root long.data)" alpha

# Without a build ID
put "$NAMED-alpha-noid" "$PROG"
record_one inode.data "$PROG" alpha
is "no ID: the recorded inode" "$(names inode.data)" alpha
ln "$PROG" pinned
put "$NAMED-alpha-noid" "$PROG"
is "no ID: not even an equal copy" "$(names inode.data)" "(other_inode)"

mapping "$PROG"
at=$(address "$PROG" alpha)
compose rewritten.data "${map[@]}" sample 1 "$at" run "cp -p '$NAMED-bravo-noid' '$PROG'" \
	pid 101 "${map[@]}" sample 1 "$at"
is "no ID: overwritten in place, with an old date" "$(names rewritten.data)" "(changed) bravo"

objcopy --add-gnu-debuglink=alpha-noid.debug alpha-noid.stripped linked
put linked "$PROG"
mapping "$PROG"
compose id.data "${map[@]}" sample 1 "$at"
check_place "no ID: debuglink by checksum" bin/alpha-noid.debug alpha-noid.debug bravo-noid.debug \
	stripped

# Two programs with one ID
twins() {
	local first

	mapping "$1"
	first=("${map[@]}")
	mapping "$2"
	compose twins.data "${first[@]}" sample 1 "$at" pid 101 "${map[@]}" sample 1 "$at" "${@:3}"
}

at=$(address "$NAMED-alpha-twin" alpha)
put "$NAMED-alpha-twin" "$TMP/a/prog"
put "$NAMED-bravo-twin" "$TMP/b/prog"
twins "$TMP/a/prog" "$TMP/b/prog"
is "one ID: the inodes tell" "$(names twins.data)" "alpha bravo"
mv b/prog a/prog
is "one ID: neither stands in for the other" "$(names twins.data)" \
	"(not_found) (shared_build_id)"

objcopy --add-gnu-debuglink=alpha-twin.debug alpha-twin.stripped a/prog
objcopy --add-gnu-debuglink=bravo-twin.debug bravo-twin.stripped b/prog
put alpha-twin.debug "root/usr/lib/debug/.build-id/$(id_path a/prog).debug"
twins "$TMP/a/prog" "$TMP/b/prog"
is "one ID: a debug file serves only its own program" "$(names --symfs root twins.data)" \
	"(stripped) alpha"

# The kernel, which was somewhere else when these were written
text=$((0xffffffff9a000000))
id=abcdef0123456789abcdef0123456789abcdef01
printf '%s\n' 'ffffffff81000000 T _text' 'ffffffff81000100 t first' 'ffffffff81000200 T second' \
	'ffffffff81000300 T _etext' 'ffffffff81000400 D data' >kallsyms
compose kernel.data id $id kernel $text sample 1 $((text + 0x1ff)) sample 1 $((text + 0x200)) \
	sample 1 $((text + 0x410))
unknown="(other_kernel) (other_kernel) (other_kernel)"
is "the running kernel does not stand in for another" "$(names kernel.data)" "$unknown"
is "--kallsyms, relocated" "$(names --kallsyms kallsyms kernel.data)" "(no_symbol) first second"
put kallsyms "$HOME/.debug/[kernel.kallsyms]/$id/kallsyms"
is "perf's copy of kallsyms" "$(names kernel.data)" "(no_symbol) first second"
rm -r "$HOME/.debug"

printf '%s\n' '.globl _text' '_text: .fill 0x100' '.type first, STT_FUNC' 'first: .fill 0x100' \
	'.size first, 0x100' 'second: .fill 0x100' >vmlinux.s
cc -nostdlib -static -Wl,-e,_text,--build-id=0x$id -o vmlinux vmlinux.s
is "--vmlinux" "$(names -k vmlinux kernel.data)" "(no_symbol) first second"
cc -nostdlib -static -Wl,-e,_text,--build-id -o vmlinux vmlinux.s
is "--vmlinux of another kernel" "$(names -k vmlinux kernel.data)" "$unknown"

tap_done
