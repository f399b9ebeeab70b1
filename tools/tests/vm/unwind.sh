#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Stack dumps on the patched kernel. This also runs in an arm64 guest, which has only bash and busybox.
MMAP3_BUILD=${MMAP3_FOREIGN_BUILD:-${MMAP3_BUILD-}}
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/tests/unwinding.bash
. "$ROOT/tools/tests/unwinding.bash"

export MMAP3_CACHE=$TMP/cache
cd "$TMP" || exit 1
FREQUENCY=1000

case $(uname -m) in
x86_64 | aarch64) ;;
*)
	run "$MMAP3" record --call-graph dwarf -- true
	like "another architecture is refused" "$status $err" '^1 .*only for x86-64 and arm64'
	tap_done
	;;
esac

for variant in eh-frame debug-frame frame-pointer nothing; do
	cp "$FIXTURES/callers-$variant" program
	known_stacks "$variant" ./program
	sampled_anywhere "$variant" ./program
	rm program
done
tap_done
