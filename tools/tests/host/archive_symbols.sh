#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# An archive gives the report of its recording once the files are gone, for each source of names.
# shellcheck disable=SC2317 source=tools/tests/archive.sh
. "$(dirname "$0")/../archive.sh"

# Above any pid, so that the files in /tmp are no process's.
jit=$((5000000 + $$))
stale=$((jit + 5000000))

tap_cleanup() {
	rm -f "/tmp/perf-$jit.map" "/tmp/perf-$stale.map"
}

# sampled FILE [SYMBOLS-FROM]: adds to $steps a new process that has a sample in alpha() of FILE.
sampled() {
	mapping "$TMP/$1"
	steps+=(pid $((++pid)) "${map[@]}" sample "$((pid - 100))" "$(address "${2:-$NAMED-alpha}" alpha)")
}

# with_id FILE BYTE: a copy of the alpha program whose build ID starts with that byte instead.
with_id() {
	objcopy --dump-section .note.gnu.build-id=note "$NAMED-alpha" /dev/null
	printf %s "$2" | dd of=note bs=1 seek=16 conv=notrunc status=none
	objcopy --update-section .note.gnu.build-id=note "$NAMED-alpha" "$1"
}

mkdir app
pid=100 steps=()
for program in split:a mini:b one:c two:d bare:e gone:f idle:g; do
	with_id "app/${program%:*}" "${program#*:}"
done
objcopy --only-keep-debug app/split app/split.debug
objcopy --strip-all --add-gnu-debuglink=app/split.debug app/split
objcopy --only-keep-debug --strip-debug app/mini mini
xz mini
objcopy --strip-all --add-section .gnu_debugdata=mini.xz app/mini
objcopy --strip-all --keep-section='.debug_*' app/one
objcopy --strip-all --keep-section='.debug_*' app/two
dwz -m app/common.dwz -M "$TMP/app/common.dwz" app/one app/two
objcopy --only-keep-debug app/bare bare.debug
strip app/bare
cp "$NAMED-alpha-noid" app/noid
cp "$NAMED-alpha-twin" app/a.so
cp "$NAMED-bravo-twin" app/b.so
cp "$NAMED-alpha-so" $'app/odd name\n\xff'
for program in split mini one bare gone; do
	sampled "app/$program"
done
sampled app/noid app/noid
sampled app/a.so app/a.so
sampled app/b.so app/a.so
sampled $'app/odd name\n\xff' "$NAMED-alpha-so"
mapping "$TMP/app/idle"
compose files.data "${steps[@]}" pid 200 "${map[@]}" run 'rm app/gone'
pack files.data
is "only the sampled files go in" "$status $(members files.data.tar.zst)" \
	"0 a.so b.so bare common.dwz mini noid odd_name__ one split split.debug"
like "it says what is missing, and why" "$err" 'app/bare: the file is stripped.*app/gone: the file was not found.*wrote 45 samples and 10 files'
mv app moved
is "the files are out of reach" "$(names files.data | tr ' ' '\n' | sort -u)" "(not_found)"
same "debug files, MiniDebugInfo, dwz, no build ID, a shared one, and the reasons" files.data
is "those are real names" "$(names files.data.tar.zst)" "(not_found) (stripped) alpha alpha alpha alpha alpha alpha bravo"

# The reading machine has other programs at those paths, and files that the archive lacks.
mkdir app
for program in moved/*; do
	cp "$NAMED-bravo-noid" "app/${program#*/}"
done
with_id app/gone f
mkdir -p "root/usr/lib/debug/.build-id/$(dirname "$(id_path moved/bare)")"
mv bare.debug "root/usr/lib/debug/.build-id/$(id_path moved/bare).debug"
same "this machine's files are not used" files.data
is "unless a place is named: then they are verified, and fill the gaps" "$(names --symfs root files.data.tar.zst)" \
	"alpha alpha alpha alpha alpha alpha alpha alpha bravo"
"$MMAP3" archive -o again.tar.zst files.data.tar.zst 2>/dev/null
ok "an archive of an archive gives the same reports" diff files.data.want <(reports again.tar.zst)
"$MMAP3" archive --symfs root -o more.tar.zst files.data.tar.zst 2>/dev/null
is "and can add to it" "$(members more.tar.zst)" "a.so b.so bare bare.debug common.dwz gone mini noid odd_name__ one split split.debug"

# Another file of dwz, with other names at the same offsets, lies where the program says.
sed 's/alpha/wrong/g' moved/common.dwz >wrong.dwz
objcopy --remove-section .note.gnu.build-id wrong.dwz
rm -r app
mkdir app
mv moved/one app
steps=()
sampled app/one
compose dwz.data "${steps[@]}"
pack dwz.data
mv wrong.dwz app/common.dwz
same "a file of dwz that was missing is not taken from this machine" dwz.data

steps=()
for copy in {1..7}; do
	cp "$NAMED-alpha" "app/$copy"
	sampled "app/$copy"
done
compose many.data "${steps[@]}" run 'rm app/?'
run "$MMAP3" archive many.data
like "a long list of missing files is cut" "$err" 'app/5: [^/]*: 2 more, which --verbose lists: the file was not found'
is "unless it is asked for" "$("$MMAP3" archive --verbose many.data 2>&1 | grep -c 'app/.: the file was not found')" 7

# One inode without a build ID holds two programs in turn. Only the cache has the first.
cp "$NAMED-alpha-noid" app/prog
record_one first.data "$TMP/app/prog" alpha keep
at=$(address app/prog alpha)
compose versions.data "${map[@]}" sample 1 "$at" run "$HELPERS/compose inner.data ${map[*]} sample 1 $at keep" \
	run "cat $NAMED-bravo-noid >app/prog" pid 101 "${map[@]}" sample 2 "$at"
pack versions.data
rm -r app/prog "$MMAP3_CACHE"
same "two versions of one inode" versions.data
is "each has its own names" "$(names versions.data.tar.zst)" "alpha bravo"

mkdir copied
cp "$NAMED-alpha-noid" copied/prog
pack first.data --symfs copied
is "a file that cannot be verified stays out" "$(members first.data.tar.zst)" ""
same "with its reason" first.data
pack first.data --symfs copied --trust-paths
like "--trust-paths puts it in, and says so" "$err" 'app/prog: .*unverified'
"$MMAP3" archive -o again.tar.zst first.data.tar.zst 2>/dev/null
rm -r copied
same "the report is that of --trust-paths" first.data
like "so the name stays marked, also after a second archive" "$("$MMAP3" report again.tar.zst)" 'alpha \[unverified\]'

(cd app && cc -g -gsplit-dwarf -O1 -x c -o prog - <<<'int main(void) { return 0; }')
record_one split.data "$TMP/app/prog" main
like "it says that .dwo files stay out" "$("$MMAP3" archive split.data 2>&1)" 'app/prog: its .dwo files are not included'

# A library is mapped from within another file.
{ head -c 8192 /dev/zero; cat "$NAMED-alpha-so"; } >app/bundle
mapping "$NAMED-alpha-so"
compose embedded.data file "$TMP/app/bundle" "${map[@]:4:2}" $((map[6] + 8192)) sample 1 "$(address "$NAMED-alpha-so" alpha)"
pack embedded.data
rm app/bundle
is "an ELF file within another" "$(names embedded.data.tar.zst)" alpha

text=$((0xffffffff81000000)) modules=$((0xffffffffc0000000))
printf '%x T _text\n%x t core\n%x T _etext\n' $text $((text + 256)) $((text + 512)) >kallsyms
printf '%x t in_first\t[first]\n%x t in_second\t[second]\n' $modules $((modules + 0x2000)) >>kallsyms
compose kernel.data kernel $text module '[first]' $modules 0x1000 sample 1 $((text + 300)) sample 2 $((modules + 16)) \
	module '[unloaded]' $((modules + 0x2000)) 0x1000 sample 3 $((modules + 0x2010))
pack kernel.data --kallsyms kallsyms
rm kallsyms
same "the kernel and its modules" kernel.data
is "are named" "$(names kernel.data.tar.zst)" "(other_kernel) core in_first"

# Any ELF file that has the symbol _text can stand for a kernel.
objcopy --add-symbol _text=.text:0,global "$NAMED-alpha" vmlinux
compose vmlinux.data id "$(build_id vmlinux)" kernel $text sample 1 $((text + $(address vmlinux alpha) - $(address vmlinux _text 0)))
pack vmlinux.data --vmlinux vmlinux
rm vmlinux
same "a vmlinux" vmlinux.data
is "is named" "$(names vmlinux.data.tar.zst)" alpha

printf '10000 40 early\n' | tee "/tmp/perf-$stale.map" >"/tmp/perf-$jit.map"
touch -d '1 hour ago' "/tmp/perf-$stale.map"
steps=(anon 0x10000 0x1000 sample 1 0x10000 sample 2 0x10040)
compose jit.data pid $jit "${steps[@]}" fork $((jit + 1)) sample 4 0x10000 pid $stale "${steps[@]}" \
	run "touch /tmp/perf-$jit.map" keep 2>/dev/null
printf '10040 10 late\n' >>"/tmp/perf-$jit.map"
pack jit.data
is "a perf map goes in with its later version, and a stale one does not" "$(members jit.data.tar.zst)" "perf-$jit.map perf-$jit.map"
printf '10000 50 successor\n' | tee "/tmp/perf-$stale.map" >"/tmp/perf-$jit.map"
same "perf maps, although their pids have been reused" jit.data
is "are named" "$(names jit.data.tar.zst)" "(stale_perf_map) (stale_perf_map) early late"

if ! "$MMAP3" check >/dev/null; then
	skip 'recording' 'perf_event_open() is not allowed here'
	tap_done
fi

cp "$FIXTURES/churner" app
"$MMAP3" record -q -N -o dump.data -e page-faults:u -c 1 --call-graph dwarf -z -- \
	app/churner load first 0 run 0 load second 0 run 0 run 0 fork load own 1 run 1 run 0 exit || bail_out "cannot record"
pack dump.data
truncate -s -3 jit-*.dump
cp dump.data cut.data
pack cut.data --trust-paths
rm jit-*.dump app/churner
same "a jitdump, and stacks that are unwound" dump.data
like "reach from the generated code to main()" "$(<dump.data.got)" ';main;(take_step;)?run;second [0-9]'
same "a jitdump that is cut, with --trust-paths" cut.data

# by_perf NAME RECORDING PERF-OPTION...
by_perf() {
	cp "$NAMED-alpha" app/prog
	perf record -q -N -e page-faults:u -c 1 -g "${@:3}" app/prog >piped || bail_out "perf cannot record"
	[ -e "$2" ] || mv piped "$2"
	pack "$2"
	"$MMAP3" dump "$2" >records
	rm -r app/prog "$2"
	same "$1" "$2"
	ok "has the same records" diff records <("$MMAP3" dump "$2.tar.zst")
}

REPORTS=('' '--format json')
by_perf "perf's compressed recording" perf.data -z -o perf.data
like "has the program" "$(members perf.data.tar.zst)" 'prog'
by_perf "perf's pipe mode" pipe.data -o -
by_perf "perf's directory" threads.data --threads -o threads.data
tap_done
