#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# The walker yields a frame for each inlined function, and agrees with addr2line on every address.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

cat >prog.cc <<'END'
#define INLINE inline __attribute__((always_inline))
volatile int sink;
namespace space {
INLINE void inner(int n)
{
	for (int i = 0; i < n; i++)
		sink += i;
}
INLINE void middle(int n)
{
	sink = n;
	inner(n + 1);
}
__attribute__((noinline)) void outer(int n)
{
	middle(n);
	inner(2 * n);
}
}
int main(int argc, char **argv)
{
	space::outer(argc);
	return sink;
}
END

# Neither tool's way of writing a namespace and parameters matters here.
plain() {
	sed -E 's/space:://; s/\(int\)//'
}

for compiler in g++ clang++; do
	"$compiler" -O2 -g -gdwarf-4 -o prog prog.cc || bail_out "$compiler failed"
	read -r start size < <(nm -S prog | awk '/outer/ { print "0x" $1, "0x" $2 }')
	steps=() addresses=()
	for ((at = start; at < start + size; at++)); do
		steps+=(sample 1 $((BASE + at)))
		addresses+=("$(printf %x $at)")
	done
	mapping "$TMP/prog"
	compose prog.data "${map[@]}" "${steps[@]}"

	"$MMAP3_BUILD/examples/stacks" prog.data | plain >stacks
	is "$compiler: the example has addr2line's functions at each address" \
		"$(awk '/^\t/ { print $2 }' stacks)" \
		"$(addr2line -fiCe prog "${addresses[@]}" | sed -n 'p;n' | plain)"
	like "$compiler: all but the last frame of an address are inlined" "$(xargs <stacks)" \
		': ([0-9a-f]+) inner \(inlined\) \1 middle \(inlined\) \1 outer [0-9]+ at'
	is "$compiler: each frame has addr2line's line" "$("$HELPERS/frame-lines" prog.data)" \
		"$(addr2line -ise prog "${addresses[@]}" | sed -E 's/ \(.*//; s/.*:(\?|0)$/-/')"
	is "$compiler: a report names only the function that the code was compiled into" \
		"$(names --lines prog.data)" "space::outer(int)"
done

tap_done
