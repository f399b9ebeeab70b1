#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Ten times the input takes at most 13 times the instructions, which valgrind counts
# exactly. Memory follows what is distinct.
# shellcheck disable=SC2317 source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

# instructions COMMAND...: of its own process. Its output is left in the file "output".
instructions() {
	valgrind --tool=cachegrind --cache-sim=no --child-silent-after-fork=yes --cachegrind-out-file=/dev/null \
		--log-file=counted "$@" >output 2>&1
	sed -n 's/.*I *refs: *//p' counted | tr -d ,
}

# linear NAME FUNCTION COUNT WANT: FUNCTION prints the instructions for a count. WANT is in the larger output.
linear() {
	local few many

	few=$("$2" "$3")
	many=$("$2" $((10 * $3)))
	like "$1: the work is done" "$(<output)" "$4"
	ok "$1: and grows in proportion" test "$many" -le $((13 * few))
}

cp "$NAMED-alpha" prog
mapping "$TMP/prog"
at=$(address prog alpha)
layout=("${map[@]:4}")

# make_files COUNT [distinct]: copies of the program, and the steps that sample each in a process
make_files() {
	rm -rf files "$MMAP3_CACHE"
	mkdir files
	mapfile -t steps < <(python3 - "$1" "${2-}" "${map[1]}" "${layout[@]}" sample 1 "$at" <<-'EOF'
		import os, sys
		count, distinct, old, *rest = sys.argv[1:]
		program = open("prog", "rb").read()
		for i in range(int(count)):
		    new, path = f"{i + 1:040x}" if distinct else old, os.path.abspath(f"files/{i}")
		    with open(path, "wb") as file:
		        file.write(program.replace(bytes.fromhex(old), bytes.fromhex(new)))
		    print("pid", 1000 + i, "id", new, "file", path, *rest, sep="\n")
	EOF
	)
}

report_gone() {
	make_files "$1" distinct
	compose mmap3.data "${steps[@]}"
	rm -r files
	instructions "$MMAP3" report
}

report_copies() {
	make_files "$1"
	compose mmap3.data "${steps[@]}" run true keep
	rm -r files
	instructions "$MMAP3" report
}

keep_in_full_cache() {
	make_files "$1" distinct
	MMAP3_CACHE_LIMIT=$(($1 * $(stat -c %s prog) / 2)) \
		instructions "$HELPERS/compose" mmap3.data "${steps[@]}" run true keep
}

linear "distinct files" report_gone 300 '3000 samples.* 3000 unresolved'
linear "copies of one file" report_copies 100 '1000 samples.* 0 unresolved'
linear "a full cache" keep_in_full_cache 100 '4[0-9]{2} kept, 5[0-9]{2} missed'

# peak LOADS: the most heap memory of a report, in bytes, for a library that is loaded again and again
peak() {
	local chain=$at i steps=()

	for i in {1..30}; do
		chain+=,$((at + i))
	done
	for ((i = 0; i < $1; i++)); do
		steps+=("${map[@]}" sample 1 "$chain")
	done
	compose mmap3.data "${steps[@]}"
	valgrind -q --tool=massif --massif-out-file=heap "$MMAP3" report >output 2>&1
	sed -n 's/^mem_heap_B=//p' heap | sort -n | tail -n 1
}

few=$(peak 300)
many=$(peak 3000)
like "reloads: the work is done" "$(<output)" '3000 samples.* 0 unresolved'
ok "reloads: memory grows by no more than twice the recording" \
	test $((many - few)) -le $((2 * $(stat -c %s mmap3.data)))

tap_done
