#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# On an unpatched kernel a record has a build ID or an inode. Either is enough
# to keep a program that is then replaced.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

cd "$SCRATCH" || exit 1
for variant in "" -noid; do
	rm -rf "$MMAP3_CACHE"
	install "$NAMED-alpha$variant" prog
	"$MMAP3" record -e cpu-clock:u -F 1000 -- bash -c "./prog
		until compgen -G '$CACHE/*/*@*' || [ \$SECONDS -gt 120 ]; do sleep 0.1; done
		install '$NAMED-bravo$variant' prog" >/dev/null 2>&1
	like "alpha$variant is kept" "$("$MMAP3" report --sort sym)" " prog +alpha"
	like "alpha$variant has no name without the cache" "$("$MMAP3" report --sort sym --no-cache)" \
		" prog +prog\+0x.*another (build ID|inode)"
done

tap_done
