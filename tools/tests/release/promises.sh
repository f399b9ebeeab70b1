#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Three promises, checked against each release as built from git. A program written
# for it keeps working, the recordings and caches that it stored open whole, and it
# does not misread today's.
# shellcheck disable=SC2317
vm_cache=${MMAP3_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perf-mmap3}
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

unset MAKEFLAGS MFLAGS MAKELEVEL O

in_history() {
	git -C "$ROOT" cat-file -e "$1^{commit}" 2>/dev/null
}

# build COMMIT DIR: its sources, its installed files, and its example, linked to its library.
build() {
	local new=$TMP/new

	[ ! -d "$2" ] || return 0
	mkdir -p "$new/src" "${2%/*}"
	git -C "$ROOT" archive "$1" | tar -xC "$new/src" &&
		make -sj"$(nproc)" -C "$new/src" install PREFIX=/usr DESTDIR="$new" CFLAGS='-O0 -g' WERROR=0 &&
		"${CC:-cc}" -I"$new/usr/include" "$new/src/tools/examples/profile.c" -o "$new/example" \
			-L"$new/usr/lib" -lmmap3 &&
		mv -T "$new" "$2.$$" && mv -T "$2.$$" "$2"
}

# kept NAME OLD NEW: every line of OLD, which has some, is in NEW.
kept() {
	is "$1" "${2:+none lost}$(comm -23 <(sort -u <<<"$2") <(sort -u <<<"$3"))" "none lost"
}

exports() {
	nm -D --defined-only "$1" | awk '{ sub(/@@/, "@"); print $3 }'
}

flags() {
	local command

	for command in record report dump maps convert check; do
		"$1" "$command" --help | grep -oE -- '(^| )--?[a-zA-Z][-a-z0-9]*' | sed "s/^ */$command /"
	done
}

# Each target, alone and with each variable that its help names.
targets() {
	make -sC "$1" help | awk '{
		print $1
		for (i = 2; i <= NF; i++)
			if (match($i, /[A-Z_]+=/))
				print $1, substr($i, RSTART, RLENGTH)
	}'
}

# Every value of the JSON on stdin, with its path. New members are no break.
values() {
	jq -c --stream -n 'foreach inputs as $e (0; . + ($e | if length == 1 and (.[0] | length) == 1
		then 1 else 0 end); select($e | length == 2) as $n | [$n, $e])'
}

# A report's values, less what better names may correct: which rows the system's files have,
# and how many samples are unresolved. Of those, the members' names and types must stay.
# A call chain now stops where it leaves the code, so the other files' totals may be lower.
report_values() {
	jq '.members = (reduce (.rows[], .reasons[] | to_entries[] | select(.value != null and .key != "offset")) as $m
			({}; .[$m.key] = ($m.value | type))) |
	    .rows |= (map(select(.symbol == ("alpha", "bravo", "work", "main"))) | sort_by(.comm, .file, .symbol)) |
	    [.rows[].file] as $ours |
	    .files |= (map(select(.file | IN($ours[])) // (select(.self > 0) | del(.total, .total_period))) |
		       sort_by(.file, .build_id, .ino, .self)) |
	    del(.reasons, .unresolved, .events[].unresolved)' | values
}

# abi_changes OLD NEW: abidiff's report on two libraries, less the functions that were added.
# A type is public if a header that was installed with the release defines it.
abi_changes() {
	abidiff --fail-no-debug-info --no-added-syms --no-show-locs --leaf-changes-only \
		--headers-dir1 "$release/usr/include" --headers-dir2 "$release/usr/include" "$@" 2>&1
}

# What is left of such a report without the changes that no old program can notice: a struct
# or a union that grows, and a new member that moves no other.
abi_breaks() {
	awk '/^$|summary:|changed:$|type size hasn.t changed|as reported earlier$/ { next }
	     /data member (insertion|change)s?:$|changed from:$|^ +to:$/ { next }
	     /^ +\047.*\047, at offset [0-9]+ \(in bits\)$/ { next }
	     /(type|and) size changed from/ && $7 > $5 { next }
	     /^ +union \{/ && !members { members = $0; sub(/\}$/, "", members); next }
	     /^ +union \{/ { grown = index($0, members) == 1; members = ""; if (grown) next }
	     { print }'
}

# constants OPTION...: the release's macros and enumerators, with their values in the headers
# that these options select. abidiff sees neither, unless a function has the enum as a type.
constants() {
	{
		printf '#include <%s>\n' stdio.h mmap3/mmap3.h
		printf '#define SHOW(name) printf(#name " %%llu\\n", (unsigned long long)name);\n'
		echo 'int main(void) {'
		sed -nE 's/^(#define |\t)(MMAP3_[A-Z0-9_]+)(,|\t).*/SHOW(\2)/p' "$release"/usr/include/mmap3/*.h
		echo '}'
	} | "${CC:-cc}" "$@" -o constants -xc - && ./constants
}

test_abi() {
	local old_library=$release/usr/lib/libmmap3.so.0 library=$MMAP3_BUILD/lib/libmmap3.so.0

	is "abidiff finds nothing removed, moved or retyped" \
		"$(abi_changes "$old_library" "$library" | abi_breaks)" ""
	# The other way round, what has been added is removed, so this shows that the check works.
	like "it would notice a lost function and a lost member" \
		"$(abi_changes "$library" "$old_library" | abi_breaks)" \
		'mmap3_walker_next.*data member deletion'
	kept "the values of the headers' constants" "$(constants -I"$release/usr/include")" \
		"$(constants -I"$ROOT/tools/include" -I"$ROOT/uapi")"
}

# Each script with its kind, and for one that has a usage, whether --help prints it.
scripts() {
	local script

	(cd "$release/src" && find scripts -type f) | while read -r script; do
		[ -f "$1/$script" ] || continue
		echo "$script"
		[ -x "$1/$script" ] || continue
		echo "$script is executable"
		[[ $script != scripts/*/* && $(<"$1/$script") = *lib/common.sh* ]] || continue
		"$1/$script" --help 2>/dev/null | grep -q ^Usage: && echo "$script has help"
	done
}

test_interfaces() {
	local example=$release/src/tools/examples/profile.c

	kept "the library's symbols and their versions" "$(exports "$release/usr/lib/libmmap3.so.0")" \
		"$(exports "$MMAP3_BUILD/lib/libmmap3.so.0")"
	test_abi
	kept "the command's flags" "$(flags "$old")" "$(flags "$MMAP3")"
	kept "the paths in scripts/" "$(scripts "$release/src")" "$(scripts "$ROOT")"
	kept "the make targets and their variables" "$(targets "$release/src")" "$(targets "$ROOT")"
	ok "the old example compiles with today's headers" "${CC:-cc}" -Wall -Werror -fsyntax-only \
		-I"$ROOT/tools/include" -I"$ROOT/uapi" "$example"
}

test_old_programs() {
	like "the old example loads today's library" "$(<example.ldd)" "$MMAP3_BUILD/lib/libmmap3.so.0"
	like "and profiles with it" "$(<example.txt)" \
		"with-id\+0x[0-9a-f]+ inode=$(<example.inode) id=$(build_id "$NAMED-alpha") alpha"
	is "the old recorder finds the series on today's kernel" \
		"$(jq -c '[.features | .mmap3, .munmap, .mmap_on_fork, .attach, .snapshot | .available] |
			  unique' check.json)" '[true]'
	is "and gets its records" \
		"$(for file in changes attach; do "$old" dump --json "$file.data"; done |
		   jq -r 'select(.type == "MUNMAP" or .origin == ("MMAP", "FORK", "SNAPSHOT")) |
			  .origin // .type' | sort -u | xargs)" "FORK MMAP MUNMAP SNAPSHOT"
}

# The programs existed only in the guest, so any name for them is from the cache.
# test_recording FILE FUNCTIONS
test_recording() {
	local reading filter

	run "$MMAP3" dump --stats "$1"
	is "$1 is whole" "$status $err" "0 "
	is "$1 has its names from the old cache" "$(names "$1" | grep -owE 'alpha|bravo' | xargs)" "$2"
	unlike "$1 has none without it" "$(names --no-cache "$1")" 'alpha|bravo'
	for reading in 'dump --json' 'maps --json' 'report --format json'; do
		[[ $reading = report* ]] && filter=report_values || filter=values
		# shellcheck disable=SC2086
		kept "$1: $reading says all that it did" \
			"$(MMAP3_CACHE=$PWD/old-cache "$old" $reading "$1" 2>/dev/null |
			   sed 's|/old-cache/|/cache/|g' | $filter)" \
			"$("$MMAP3" $reading "$1" 2>/dev/null | $filter)"
	done
}

# samples_and_mappings COMMAND FILE: what conversion must keep of them.
samples_and_mappings() {
	"$1" dump --json "$2" | jq -c 'select(.type == ("SAMPLE", "MMAP2")) |
		[.time, .pid, .tid, .ip, .addr, .len, .pgoff, .ino, .build_id, .filename]'
}

# test_new_recording FILE
test_new_recording() {
	like "$1 has file blocks" "$("$MMAP3" dump "$1" | grep -m1 file_id)" handle=
	run "$old" dump --stats "$1"
	is "$1 is whole to the release" "$status $err" "0 "
	is "$1 has the same names there, from today's cache" \
		"$(MMAP3=$old names "$1" | grep -owE 'alpha|bravo' | xargs)" "alpha bravo"
	"$old" convert -o old.perf "$1" 2>/dev/null
	"$MMAP3" convert -o new.perf "$1" 2>/dev/null
	kept "$1 converts to the same records" "$(samples_and_mappings "$MMAP3" new.perf)" \
		"$(samples_and_mappings "$MMAP3" old.perf)"
}

# Each child is named after the library that it ran, whose build ID is that letter repeated.
test_new_forks() {
	is "the release gives each child of a race its own library" \
		"$("$old" report --format json --sort comm,file new-race.data |
		   jq -r '.rows[] | select(.comm == ("a", "b") and (.build_id | length) == 8) |
			  .comm == .build_id[:1]' | sort -u)" true
}

test_release() {
	local release=$vm_cache/releases/$1-debug MMAP3_CACHE
	local old=$release/usr/bin/mmap3

	mkdir "$TMP/$1" && cd "$TMP/$1" || exit 1
	ok "release ${1:0:7} builds" build "$1" "$release" || return
	test_interfaces

	export MMAP3_CACHE=$vm_cache
	ok "its programs run on today's kernel" "$ROOT/scripts/vm" --retry --rw . -- \
		"$ROOT/tools/tests/release/guest" "$release" "$MMAP3_BUILD/lib" "$FIXTURES" "$PWD" \
		"$MMAP3" || return
	tar --no-same-owner -xf results.tar
	# Today's command is free to migrate its copy.
	cp -a cache old-cache
	MMAP3_CACHE=$PWD/cache

	test_old_programs
	test_recording command.data "alpha bravo"
	test_recording pipe.data alpha
	test_recording attach.data alpha
	test_recording machine.data "alpha bravo"

	MMAP3_CACHE=$PWD/new-cache
	test_new_recording new-command.data
	test_new_recording new-machine.data
	test_new_forks
}

mapfile -t commits < <(grep -v '^#' "$ROOT/tools/tests/data/releases.txt")
for commit in "${commits[@]}"; do
	if in_history "$commit"; then
		test_release "$commit"
	else
		skip "release ${commit:0:7}" "no git history that has it"
	fi
done

tap_done
