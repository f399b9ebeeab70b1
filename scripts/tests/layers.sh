#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The check of the folders' dependencies notices each kind of break, in a copy of tools/.

. "$(dirname "$0")/../../tools/tests/tap.sh"

cd "$TMP" || exit 1

check() {
	run python3 "$ROOT/scripts/lib/layers.py" design.md tools
}

fresh_copy() {
	rm -rf tools
	mkdir tools
	cp -r "$ROOT"/tools/{cmd,include,lib,util} tools
	cp "$ROOT/docs/design.md" .
}

# breaks NAME FILE TEXT MESSAGE: with TEXT appended to FILE, the check fails with MESSAGE.
breaks() {
	fresh_copy
	mkdir -p "$(dirname "$2")"
	echo "$3" >>"$2"
	check
	like "$1" "$status $err" "^1 .*$4"
}

calling() {
	printf 'static void f(void)\n{\n\t%s();\n}' "$1"
}

fresh_copy
echo '/* "/proc/stat", mmap3_session_open() */' >>tools/lib/space/tree.c
check
is "the tree passes, whatever its comments say" "$status $err" "0 "

breaks "an include against the order" tools/lib/space/tree.c '#include "read/internal.h"' \
	'lib/space/tree.c uses lib/read/internal.h'
breaks "a call against the order, to a public function" tools/lib/space/tree.c \
	"$(calling mmap3_reader_next)" 'lib/space/tree.c uses lib/read/reader.c'
breaks "a private header in the command" tools/cmd/dump.c '#include "format/decode.h"' \
	'cmd/dump.c: "format/decode.h" is no header'
breaks "a private function in the command" tools/cmd/dump.c "$(calling mmap3_decode)" \
	'cmd/dump.c uses lib/format/decode.c'
breaks "a circle within a folder" tools/lib/read/input.c "$(calling mmap3_stream_step)" \
	'a circle: .*lib/read/input uses lib/read/stream'
breaks "a folder without a row" tools/lib/new/new.c '' 'lib/new/ has no row'
# shellcheck disable=SC2016
breaks "a row that points forward" design.md '| `lib/new/` | job | `newer` |' 'no row before it'
# shellcheck disable=SC2016
breaks "a row that claims too much" design.md '| `lib/new/` | job | `read` |' \
	'lib/new/ may use lib/read/, but does not'
breaks "/proc outside system/" tools/lib/session/run.c 'static char p[] = "/proc/%d/stat";' \
	'lib/session/run.c names a path in /proc'
breaks "an identity outside system/" tools/lib/find/exact.c "$(calling statx)" "reads a file's identity"
breaks "a record outside format/" tools/lib/capture/follow.c 'static struct perf_mmap3_record r;' \
	'lays out a record'
breaks "a second container" tools/lib/capture/follow.c '#include <search.h>' 'lookup container'

tap_done
