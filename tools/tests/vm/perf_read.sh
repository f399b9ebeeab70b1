#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# The patched perf records a command with --mmap3 and reads the result.
# shellcheck source=tools/tests/perf.sh
. "$(dirname "$0")/../perf.sh"

data=$TMP/perf.data
id=$(build_id "$TARGET")

ok "record a command" record_faults "$data" --mmap3 -- "$TARGET" ranges "$CODE"
is "faults follow munmap, mremap and fork" "$(steps "$data")" "$TRUE_STEPS"

run perf report -i "$data" --stdio -n -s dso,sym
like "report names the function" "$out" "perf_target +\[\.\] touch"

run perf script -i "$data" --show-mmap-events -F comm
like "script shows both identities" "$out" \
	" $(stat -c %i "$TARGET") [0-9]+ <$id>\]: r-xp mmap $TARGET"
like "and why there is no ID" "$out" "<absent>\]: r-xp mmap $CODE"
like "and unmaps" "$out" "MUNMAP [0-9/]+: \[0x10001000\(0x1000\)\]: unmap"

run perf buildid-list -i "$data"
like "buildid-list has the ID" "$out" "$id +$TARGET"

perf inject -b -i "$data" -o - >"$TMP/pipe.data"
is "inject -b into a pipe keeps the ranges" "$(steps - <"$TMP/pipe.data")" "$TRUE_STEPS"

perf inject --aslr -i "$data" -o "$TMP/aslr.data"
run perf script -i "$TMP/aslr.data" --show-mmap-events -F ip,sym
like "inject --aslr keeps the symbols" "$out" " touch"
unlike "and leaves no address behind" "$out" "\[0x100[01].000\("

# ext4 hands the inode number out again, so only the generation differs.
program=$SCRATCH/perf_no_id
objcopy -R .note.gnu.build-id "$TARGET" "$TMP/no_id"
cp "$TMP/no_id" "$program"
run record_faults "$data" --mmap3 -- "$program" ranges "$CODE"
run perf script -i "$data" -F ip,sym,dso
like "a program without an ID has symbols" "$out" " touch \($program\)"
rm "$program"
cp "$TMP/no_id" "$program"
run perf script -i "$data" -F ip,sym,dso
is "but none from a file that took its place" \
	"$(awk -v dso="($program)" '$3 == dso { print $2 }' <<<"$out" | sort -u)" "[unknown]"
rm "$program"

run perf test "MMAP3 and MUNMAP"
is "perf's own test of the records passes" "$(grep -c ': Ok' <<<"$out$err")" 5

tap_done
