#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# What the command says to wrong files and wrong options.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

cd "$TMP" || exit 1
"$HELPERS/assemble" <"$ROOT/tools/tests/data/format-1.txt" >good || bail_out "cannot assemble"

# says STATUS REGEX ARGUMENT...
says() {
	run "$MMAP3" "${@:3}"
	like "mmap3 ${*:3}" "$status $err" "^$1 .*$2"
}

: >empty
echo 'main;work 12' >folded
gzip <good >packed
cp "$MMAP3" elf
tar cf archive good
printf '2ELIFREP\0\0\0\0\0\0\0\x68' >swapped
printf 'PERFFILE\x68\0\0\0\0\0\0\0' >ancient
head -c 50 good >stub
head -c 1000 good >short
mkdir directory

says 1 "run 'mmap3 record' first" dump
says 1 'missing: No such file' maps missing
says 1 'an empty file' dump empty
says 1 'this is text' dump folded
says 1 'gzip data' maps packed
says 1 'an ELF file' convert elf
says 1 'a tar archive' dump archive
says 1 'big-endian' dump swapped
cp good kept; cp good kept.old
says 1 'kept.old, which is the input' convert -o kept kept.old
says 1 'version 1' dump ancient
says 1 'cut short within its header' dump stub
says 1 'a directory' dump directory
for command in dump maps convert; do
	says 3 'cut short' "$command" short
	run "$MMAP3" "$command" --help
	like "$command --help" "$status $out" "^0 usage: mmap3 $command"
done

says 2 'usage: mmap3'
says 2 "unknown command 'dmup'" dmup
says 2 "unknown option '--jsno'" dump --jsno
says 2 "unknown option '-x'" dump -x
says 2 'choose one' dump --json --stats good
says 2 'one file at a time' dump good good
says 2 "'--pid' needs a value" maps --pid
says 2 'not a whole number' maps --pid 12x good
says 2 'is more than' maps --pid 99999999999 good
says 2 'neither nanoseconds nor seconds' maps --time 1.5x good

run sh -c '"$0" dump good >/dev/full' "$MMAP3"
like "a full standard output is a failure" "$status $err" '^1 .*cannot write'

says 1 'is the input' convert -o good good
says 1 'No space left' convert -o /dev/full good
says 1 'cannot write nowhere/out' convert -o nowhere/out good
echo precious >perf.data
says 1 'this is text' convert folded
is "a failed conversion touches nothing" "$(cat perf.data)" precious
says 0 'wrote 4 samples to perf.data' convert good
is "an existing output is kept" "$(cat perf.data.old)" precious

# offers WORD...: what bash offers for the last word
offers() {
	COMP_WORDS=("$MMAP3" "$@")
	COMP_CWORD=$#
	_mmap3
	echo "${COMPREPLY[*]}"
}
# shellcheck source=tools/completion.bash
. "$ROOT/tools/completion.bash"
is "completion of commands" "$(offers re)" "record report"
is "completion of options" "$(offers maps --t)" "--time"
is "completion of features" "$(offers check --require ex)" "exact_fork"

tap_done
