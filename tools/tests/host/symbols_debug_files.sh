#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Debug files are looked for whenever a program may lack names, and are kept with it.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

# install_program VARIANT STRIP-OPTION...: as app/prog, with a link to app/prog.debug
install_program() {
	rm -rf app "$MMAP3_CACHE"
	mkdir app
	objcopy --only-keep-debug "$NAMED-$1" app/prog.debug
	objcopy "${@:2}" --add-gnu-debuglink=app/prog.debug "$NAMED-$1" app/prog
	mapping "$TMP/app/prog"
	steps=("${map[@]}" sample 1 "$(address "$NAMED-$1" alpha)")
}

for way in --discard-all '--strip-all --keep-symbol=main' '--strip-debug --strip-symbol=alpha'; do
	# shellcheck disable=SC2086
	install_program alpha $way
	compose partial.data "${steps[@]}"
	is "a symbol table that is left by $way does not end the search" "$(names partial.data)" alpha
done

for variant in alpha alpha-noid; do
	install_program $variant --strip-all
	compose kept.data "${steps[@]}" run true keep
	objcopy --only-keep-debug "$NAMED-${variant/alpha/bravo}" app/prog.debug
	is "$variant: the debug file outlasts a rebuild" "$(names kept.data)" alpha
	rm -r app
	is "$variant: and the program's removal" "$(names kept.data)" alpha
done

install_program alpha --strip-all
mkdir -p root/usr/lib/debug/bin root/usr/bin
mv app/prog root/usr/bin
mv app/prog.debug root/usr/lib/debug/bin
compose merged.data "${map[@]:0:2}" as /usr/bin/prog file root/usr/bin/prog "${steps[@]:4}"
is "a debug file under /bin serves a program under /usr/bin" "$(names --symfs root merged.data)" alpha

# dwz moves the names that two programs share into a third file.
for copy in one two; do
	objcopy --strip-all --keep-section='.debug_*' "$NAMED-alpha" $copy
done
dwz -m common.dwz -M common.dwz one two
mapping "$TMP/one"
compose dwz.data "${map[@]}" sample 1 "$(address "$NAMED-alpha" alpha)" keep
is "a file of dwz is found from the program's path, when the cache has the program" "$(names dwz.data)" alpha
rm -r "$MMAP3_CACHE"

# Two plugins that differ in a static function's name alone get one build ID.
cp "$NAMED-alpha-twin" a.so
cp "$NAMED-bravo-twin" b.so
at=$(address a.so alpha)
mapping "$TMP/a.so"
first=("${map[@]}")
mapping "$TMP/b.so"
compose twins.data no-inode "${first[@]}" sample 1 "$at" pid 101 no-inode "${map[@]}" sample 1 "$at" keep
is "one ID and no inodes: the paths tell" "$(names twins.data)" "alpha bravo"
rm a.so b.so
is "also in the cache" "$(names twins.data)" "alpha bravo"

# A recording from another machine, of a program without a build ID
cp "$NAMED-alpha-noid" elsewhere
record_one foreign.data "$TMP/elsewhere" alpha
mkdir copied
cp elsewhere copied
rm elsewhere
is "a file that cannot be verified is not used" "$(names --symfs copied foreign.data)" "(unverified)"
like "and the reason names the remedy" "$("$MMAP3" report --symfs copied foreign.data)" 'see --trust-paths'
like "--trust-paths uses it, and marks the name" \
	"$("$MMAP3" report --symfs copied --trust-paths foreign.data)" '1 unverified.* alpha \[unverified\]'
is "in JSON too" "$("$MMAP3" report --symfs copied --trust-paths --format json foreign.data |
	jq -c '[.unverified, .rows[].unverified]')" '[1,true]'

cp "$NAMED-alpha" rebuilt
record_one rebuilt.data "$TMP/rebuilt" alpha
is "a verified name is not marked" "$("$MMAP3" report --trust-paths --format json rebuilt.data | jq .unverified)" 0
cp "$NAMED-bravo" rebuilt
is "--trust-paths takes no file with another build ID" "$(names --trust-paths rebuilt.data)" "(other_build_id)"

tap_done
