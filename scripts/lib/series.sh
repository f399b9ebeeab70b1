# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# A series: a folder of patches and the Linux release that they apply to.

PATCH_ROOT=$ROOT/kernel-patches
NOT_KERNEL='^(Documentation/|tools/|MAINTAINERS$)'

# base_value FOLDER KEY
base_value() {
	sed -n "s/^$2=//p" "$1/base"
}

# series_near VERSION: the folders of the series for that release line, one per
# line, nearest base first.  The line alone, as in 6.12, counts as 6.12.0.
series_near() {
	awk -F= -v want="$1" '
		BEGIN { split(want, w, ".") }
		$1 == "version" && split($2, v, ".") && v[1] == w[1] && v[2] == w[2] {
			print (v[3] - w[3]) ^ 2 "\t" substr(FILENAME, 1, length(FILENAME) - length("/base"))
		}' "$PATCH_ROOT"/base "$PATCH_ROOT"/*/base | sort -n | cut -f2-
}

series_for() {
	series_near "$1" | sed -n 1p
}

# What BASE may be: the main series' line, and the names of the backports' folders.
known_bases() {
	local base

	{
		base_value "$PATCH_ROOT" version | cut -d. -f1,2
		for base in "$PATCH_ROOT"/*/base; do
			basename "${base%/base}"
		done | sort -V
	} | xargs
}

# tree_version DIR: what a kernel tree's Makefile says, as 7.3.8.
tree_version() {
	[ -f "$1/Makefile" ] && [ -f "$1/Kbuild" ] ||
		die "$1 is not a Linux source tree"
	sed -nE '1,10s/^(VERSION|PATCHLEVEL|SUBLEVEL) = //p' "$1/Makefile" | paste -sd.
}

# What tells one state of the user's own tree from another.
own_tree_id() {
	plain_git -C "$1" rev-parse -q --verify "v$VERSION^{tree}" 2>/dev/null ||
		find "$1/" -name .git -prune -o -type f -printf '%P %s %T@\n' | sort
}

# select_base [VERSION]: sets SERIES, PATCHES, VERSION and WORK, the part of the
# cache that holds everything made from this base.
select_base() {
	local want=${1:-${MMAP3_BASE-}}

	SERIES=$PATCH_ROOT
	[ -z "$want" ] || SERIES=$(series_for "$want")
	[ -n "$SERIES" ] || die "no series for Linux $want; there is one for each of: $(known_bases)"
	PATCHES=("$SERIES"/[0-9]*.patch)
	VERSION=$(base_value "$SERIES" version)
	WORK=$CACHE/$VERSION
	# No checksum vouches for the user's tree, so nothing is shared with it.
	[ ! -d "${MMAP3_SOURCE-}" ] || WORK+=-$(own_tree_id "$MMAP3_SOURCE" | digest)
}

# Takes a private copy of the patches, so that they hold still during a build.
freeze_patches() {
	PATCHES=("$SERIES"/[0-9]*.patch)
	[ "${#PATCHES[@]}" != 0 ] || die "no patches in $SERIES"
	make_tmp
	mkdir "$TMP/patches"
	cp "${PATCHES[@]}" "$TMP/patches"
	PATCHES=("$TMP"/patches/*)
}

# touched_files PATCH...
touched_files() {
	[ $# != 0 ] || return 0
	sed -nE 's|^diff --git a/(\S+) b/(\S+)$|\1\n\2|p' "$@" | sort -u
}

# diffs_of PATTERN: the series' changes to the paths that match.
# diffs_of -v PATTERN: those to all other paths.
diffs_of() {
	local want=1

	[ "$1" != -v ] || { want=0; shift; }
	awk -v pattern="$1" -v want="$want" '
		FNR == 1 { keep = 0 }
		/^diff --git / { keep = (substr($4, 3) ~ pattern) == want }
		keep' "${PATCHES[@]}" /dev/null
}

# copy_files FROM TO: copies those of the files named on stdin that exist.
copy_files() {
	local file

	mkdir -p "$2"
	while read -r file; do
		[ ! -e "$1/$file" ] || printf '%s\0' "$file"
	done | (cd "$1" && xargs -0r cp -a --parents -t "$2")
}

# git apply in a plain directory, wherever that lies.
apply_in() {
	local dir=$1
	shift

	GIT_CEILING_DIRECTORIES=${dir%/*} plain_git -C "$dir" apply --whitespace=nowarn "$@"
}

# install_files FROM TO: makes the files named on stdin in TO what they are in
# FROM.  One that is already right keeps its time, and none is written in place,
# as it may be a hard link into the pristine source.
install_files() {
	local file

	while read -r file; do
		if [ ! -e "$1/$file" ]; then
			rm -f "$2/$file" || return
		elif ! cmp -s "$1/$file" "$2/$file" ||
		     [ "$(stat -c %A "$1/$file" | cut -c4)" != "$(stat -c %A "$2/$file" | cut -c4)" ]; then
			mkdir -p "$(dirname "$2/$file")" &&
				cp "$1/$file" "$2/$file.mmap3-new" &&
				mv -T "$2/$file.mmap3-new" "$2/$file" ||
				{ rm -f "$2/$file.mmap3-new"; return 1; }
		fi
	done
}

# sync_source DIR PATCH...: makes DIR/src the pristine source plus the patches,
# touching only the files whose content must change.  The caller locks DIR.
sync_source() {
	local dir=$1 pristine patch
	shift

	pristine=$("$ROOT/scripts/source" --base "$VERSION" stock)
	if [ ! -d "$dir/src" ]; then
		rm -rf "$dir/src.new"
		cp -al "$pristine" "$dir/src.new"
		mv "$dir/src.new" "$dir/src"
	fi

	# Listed before they are changed, so that an interruption loses none.
	touched_files "$@" >>"$dir/touched"
	sort -u "$dir/touched" >"$dir/touched.new"
	mv "$dir/touched.new" "$dir/touched"

	rm -rf "$dir/stage"
	copy_files "$pristine" "$dir/stage" <"$dir/touched"
	for patch; do
		apply_in "$dir/stage" "$patch" ||
			die "${patch##*/} does not apply to Linux $VERSION"
	done
	install_files "$dir/stage" "$dir/src" <"$dir/touched"
	rm -rf "$dir/stage"
}

# The kernel's C files that the series adds.
added_sources() {
	diffs_of -v '^tools/' |
		awk '/^diff --git / { file = substr($4, 3) } /^new file mode / && file ~ /\.c$/ { print file }'
}
