# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Compiling only the files that the series touches, to hear the warnings.

# kbuild_objects DIR SUBDIRECTORY: what its Makefile builds in DIR's configuration.
kbuild_objects() {
	# shellcheck disable=SC2016
	printf '%s\n' 'include obj/include/config/auto.conf' "include src/$2/Makefile" \
		'list: ; @printf "%s\n" $(obj-y) $(lib-y)' | clean_make -sC "$1" -f - list
}

# is_built DIR OBJECT: kbuild would compile any object that it is asked for.
is_built() {
	local path=$2 name=${2##*/}

	while [[ $path = */* ]]; do
		path=${path%/*}
		grep -qxF "$name" <<<"$(kbuild_objects "$1" "$path")" || return 1
		name=${path##*/}/
	done
}

# The series' C files, and the two mmap()s, which use its headers.
series_objects() {
	{ touched_files "${PATCHES[@]}"; printf '%s\n' mm/mmap.c mm/nommu.c; } |
		sed -n '/^tools\//d; s/\.c$/.o/p' | sort -u
}

# remove_objects DIR: a file that is up to date would not repeat its warnings.
remove_objects() {
	series_objects | sed "s|^|obj/|" | (cd "$1" && xargs rm -f)
}

# compile DIR ARGUMENT...: with W=1.  Sets objects, and leaves the warnings in
# DIR/warnings without their line numbers.
compile() {
	local dir=$1 object
	shift

	objects=()
	kmake "$dir" -s W=1 "$@" prepare >"$dir/build.log" 2>&1 </dev/null || return
	for object in $(series_objects); do
		! is_built "$dir" "$object" || objects+=("$object")
	done
	kmake "$dir" -s -O W=1 "$@" "${objects[@]}" >"$dir/build.log" 2>&1 </dev/null || return
	sed -nE '/([Ww]arning|[Ee]rror):/{ s|[^ ]*/src/||g; s/:[0-9]+(:[0-9]+)?//; p; }' "$dir/build.log" |
		awk '$1 !~ /\.h:$/ || !seen[$0]++' | sort >"$dir/warnings"
}

# no_new_warnings DIR BASELINE
no_new_warnings() {
	! comm -23 "$1/warnings" "$2" | grep .
}
