# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# checkpatch OPTION... <FILES: prints what it finds in the files named on stdin,
# less what scripts/data/checkpatch-allowed explains, and fails if that is anything.
# A caller may put other patterns into $allowed.
# It may leave a cache in the current directory.
checkpatch() {
	local source found

	source=$(MMAP3_BASE='' "$ROOT/scripts/source" stock)
	# Within sight of git, it takes a tracked patch for a source file.
	# Each line begins with the file that was checked, be that a patch.
	# shellcheck disable=SC2016
	found=$(GIT_DIR=/nonexistent xargs -rd '\n' -P "$JOBS" -I{} sh -c \
			'"$@" "$0" 2>&1 | name=$0 perl -pe "s/^(\\Q\$ENV{name}\\E:)?/\$ENV{name}:/"' {} \
			perl "$source/scripts/checkpatch.pl" --root="$source" --no-signoff --no-summary \
			--terse --showfile --show-types --color=never "$@" |
		{ grep -vE "${allowed:-$(grep -vE '^(#|$)' "$ROOT/scripts/data/checkpatch-allowed")}" || true; })
	[ -z "$found" ] || { echo "$found"; return 1; }
}
