#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Stack dumps of real programs on this machine, from the recorder to every format.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"
# shellcheck source=tools/tests/unwinding.bash
. "$ROOT/tools/tests/unwinding.bash"

if ! "$MMAP3" check >/dev/null; then
	skip 'recording' 'perf_event_open() is not allowed here'
	tap_done
fi

# build COMPILER FLAG...
build() {
	"$1" -D_GNU_SOURCE -O2 -pthread -Wl,--build-id "${@:2}" -o program "$ROOT/tools/tests/fixtures/callers.c" ||
		bail_out "$* failed"
}

early_ends() {
	"$MMAP3" report --format json "$@" | jq -r '[.early_ends[].status] | unique | join(" ")'
}

for variant in eh-frame debug-frame frame-pointer nothing; do
	known_stacks "$variant" "$FIXTURES/callers-$variant"
	sampled_anywhere "$variant" "$FIXTURES/callers-$variant"
done
build clang -fuse-ld=lld
known_stacks "clang and lld, whose PLT has no table" ./program
sampled_anywhere "clang and lld" ./program
build gcc -static
known_stacks "static" ./program
build gcc -O0 -fno-asynchronous-unwind-tables -fno-unwind-tables -no-pie
known_stacks "no optimization and no tables" ./program

for compression in zlib zlib-gnu zstd; do
	objcopy --only-keep-debug --compress-debug-sections=$compression "$FIXTURES/callers-debug-frame" program.debug
	objcopy --strip-all --add-gnu-debuglink=program.debug "$FIXTURES/callers-debug-frame" program
	rm -rf "$MMAP3_CACHE"
	record_faults 65528 ./program deep
	# Without its code, the program's rules can only come from the table.
	mkdir -p hollow
	cp program.debug hollow
	read -r size offset < <(objdump -h program | awk '$2 == ".text" { print "0x" $3, "0x" $6 }')
	{ head -c $((offset)) program; head -c $((size)) /dev/zero; tail -c +$((offset + size + 1)) program; } >hollow/program
	rm program
	is ".debug_frame in a debug file, compressed with $compression" "$(touched --no-cache --symfs hollow)" \
		"main deep 200*recurse touch"
done

cp "$FIXTURES/callers-eh-frame" program
record_faults 1024 ./program deep plain
like "a small dump gives a short stack that says so" "$(touched)" \
	'^(main plain inner touch.)?\[stack dump too small\] [0-9]\*recurse touch(.main plain inner touch)?$'
like "the text names the remedy" "$("$MMAP3" report)" '# [0-9]+% of the stacks end early.*raise SIZE'
like "JSON counts them" "$(early_ends)" small_dump
like "the flame graph has a box for them" "$("$MMAP3" report --format svg 2>&1)" \
	'<title>\[stack dump too small\] \([0-9]+ samples[^<]*raise SIZE'
like "and pprof a function" "$("$MMAP3" report --format pprof 2>/dev/null | zcat | protoc --decode_raw)" \
	'6: "\[stack dump too small\]"'
is "no row of a table is made of it" "$("$MMAP3" report --limit 1000 | grep -c '%.*too small\]')" 0
is "without callers, no stack ends early" "$(early_ends --no-children)" ''

rm -rf "$MMAP3_CACHE"
record_faults 8192 ./program sorted
cp "$FIXTURES/callers-nothing" replacement
mv replacement program
is "a program that is replaced is unwound from the cache" "$(touched)" "main sorted compare touch"
like "without that, its successor's tables are not used" \
	"$("$MMAP3" report --no-cache --format folded 2>/dev/null)" '\[no file to unwind by\];program\+0x[0-9a-f]+ '

# This library is in no call chain, and has no sample of its own.
echo 'void through(void (*fn)(void)) { fn(); __asm__ volatile(""); }' | cc -O2 -shared -fPIC -nostartfiles -x c - -o lib.so
cat >user.c <<'END'
void through(void (*fn)(void));
static void touch(void) { for (volatile int i = 0; i < 30000000; i++); }
int main(void) { through(touch); return 0; }
END
cc -O1 user.c ./lib.so -o user
"$MMAP3" record -q -e cpu-clock:u -F 500 --call-graph dwarf -- ./user
rm lib.so
like "a file that only has callers is kept too" "$("$MMAP3" report --format folded 2>/dev/null)" ';main;through;touch '

cp "$FIXTURES/callers-eh-frame" program
perf record -q -N -m 16M -e page-faults:u -c 1 --call-graph dwarf,32768 --raw-samples -o perf.data ./program "${KNOWN_WAYS[@]}"
is "perf's recording has the same stacks" "$(sorted_stacks perf.data)" "$KNOWN_STACKS"

"$MMAP3" record -q -g -e cpu-clock:u -- ./program busy
like "-g without frame pointers names the remedy" "$("$MMAP3" report)" \
	'# [0-9]+% of the call chains are broken.*--call-graph dwarf'
"$MMAP3" record -q -g -e cpu-clock:u -- "$FIXTURES/callers-frame-pointer" busy thread
unlike "with them it does not" "$("$MMAP3" report)" 'broken'

if [ "$(uname -m)" = x86_64 ]; then
	build gcc -m32 -g
	record_faults 8192 ./program plain
	is "a 32-bit program is not unwound, and says so" "$(touched)" "[architecture not unwound] touch"
fi

# A real library with its tables as the oracle. Hand-written tables have a few errors of their own.
read -r same different _ untraced _ < <("$HELPERS/trace-vs-table" "$(cc -print-file-name=libc.so.6)" 7 | tail -n 1 | tr -d 'a-z=')
ok "following the code of the C library agrees with its tables: $same times, against $different" \
	test $((same > 500 * different && same > 10 * untraced)) = 1
tap_done
