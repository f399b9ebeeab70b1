#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# A guest with the patched kernel records and archives. This machine, which has another kernel
# and vDSO and none of the guest's programs, must then give the guest's reports.
# shellcheck disable=SC2016
vm_cache=${MMAP3_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perf-mmap3}
self=$(realpath "$0")
# shellcheck source=tools/tests/archive.sh
. "$(dirname "$0")/../archive.sh"

REPORTS=('' '--format svg' '--format json --inline --sort srcline,symbol')

# The guest's disk is gone when it ends.
if [ "${1-}" = guest ]; then
	cd "$SCRATCH" && cp "$NAMED"-{alpha,bravo}-{noid,twin} "$FIXTURES/churner" . || exit 1
	"$MMAP3" record -q -o guest.data -e cpu-clock -F 500 --call-graph dwarf -z -- sh -c '
		./named-alpha-twin; ./named-bravo-twin; ./named-alpha-noid clock
		cp named-alpha-noid prog; ./prog; sleep 0.5; cat named-bravo-noid >prog; ./prog' || exit 1
	pack guest.data
	echo "$err"
	cp guest.data guest.data.{want,tar.zst} "$2"
	exit "$status"
fi

mkdir shared
ok "the guest writes an archive" env MMAP3_CACHE="$vm_cache" "$ROOT/scripts/vm" --retry --rw shared -- \
	"$self" guest "$TMP/shared" || tap_done
mv shared/* .

# named RECORDING: the files in which some sample has a name
named() {
	"$MMAP3" report --format json --no-children --sort symbol "$1" |
		jq -r '[.rows[] | select(.symbol) | .file | sub(".*/"; "")] | unique | join(" ")'
}

unlike "its recording alone names neither the kernel nor a program" "$(named guest.data)" 'kernel|named|prog'
like "the archive does" "$(named guest.data.tar.zst)" 'kernel.*vdso.*named-alpha-twin named-bravo-twin prog'
same "and gives the guest's reports" guest.data
tap_done
