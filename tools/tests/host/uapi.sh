#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# uapi/perf_mmap3.h says what the patched kernel's header says, and compiles
# beside that header and beside this machine's. MMAP3_KERNEL_SRC is a patched tree.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

probe=$ROOT/tools/tests/fixtures/uapi_probe.c
cd "$TMP" || exit 1

# compiles NAME FLAG...
compiles() {
	local std

	for std in c89 c11 c++98 c++17; do
		ok "$1, $std" "${CC:-cc}" -x "${std%%[0-9]*}" -std="$std" -Wall -Wextra -Wpedantic \
			-Wconversion -Werror -I"$ROOT/uapi" "${@:2}" -fsyntax-only - \
			<<<$'#include <linux/perf_event.h>\n#include <perf_mmap3.h>\n#include <perf_mmap3.h>'
	done
}

# values FLAG...
values() {
	"${CC:-cc}" -Wall -Werror -I"$ROOT/uapi" "$@" -o probe "$probe" && ./probe
}

compiles "this machine's headers"
ours=$(values)
like "the snapshot ioctl has its number and size" "$ours" 'PERF_EVENT_IOC_SNAPSHOT 0xc048240c'
ok "the library's headers are C++ too" "${CXX:-c++}" -Wall -Wextra -Werror -fsyntax-only \
	-I"$ROOT/uapi" -I"$ROOT/tools/include" -x c++ - <<<'#include <mmap3/mmap3.h>'

if [ -z "${MMAP3_KERNEL_SRC:-}" ]; then
	skip "the patched kernel's header" "MMAP3_KERNEL_SRC is unset"
	tap_done
fi
mkdir -p patched/linux
cp "$MMAP3_KERNEL_SRC/include/uapi/linux/perf_event.h" patched/linux/ || bail_out "no header"

compiles "the patched header" -isystem patched
is "ours alone equals the kernel's alone" "$ours" "$(values -Ipatched -DKERNEL_ALONE)"
is "and both together" "$ours" "$(values -Ipatched)"

names() {
	grep -ohE '\bPERF_(BUILD_ID|FILE_ID|MMAP_ORIGIN|MUNMAP|SNAPSHOT)_[A-Z_]+' "$1" |
		grep -vE '_(MAX)?$' | sort -u
}
is "we lack none of the kernel's names" "$(names "$ROOT/uapi/perf_mmap3.h")" \
	"$(names patched/linux/perf_event.h)"
is "and all were compared" "$(names "$probe")" "$(names patched/linux/perf_event.h)"

tap_done
