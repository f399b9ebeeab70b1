#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Every command and option has its place in the man pages and in the completion, and links in the docs lead somewhere.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/completion.bash
. "$ROOT/tools/completion.bash"

# completions WORD...: for the last of them
completions() {
	COMP_WORDS=("$MMAP3" "$@") COMP_CWORD=$#
	_mmap3
	echo "${COMPREPLY[*]}"
}

# not_in TEXT WORD...: the words that TEXT lacks
not_in() {
	local word

	for word in "${@:2}"; do
		grep -qE -- "(^|[^a-z-])$word([^a-z-]|\$)" <<<"$1" || echo "$word"
	done
}

page() {
	sed 's/\\-/-/g; s/\\f[BIPR]/ /g' "$ROOT/tools/man/$1.1"
}

mapfile -t commands < <("$MMAP3" --help | awk '/^  [a-z]/ { print $1 }')
ok "there are commands" test "${#commands[@]}" -ge 8
is "each is completed" "$(not_in "$(completions '')" "${commands[@]}")" ""
is "and named in mmap3(1)" "$(not_in "$(page mmap3)" "${commands[@]/#/mmap3-}")" ""
for command in "${commands[@]}"; do
	mapfile -t options < <("$MMAP3" "$command" --help | grep -E '^ +-' | grep -oE -- '--[a-z][a-z0-9-]*' |
		grep -vx -- --help)
	is "the options of $command are in its man page" "$(not_in "$(page "mmap3-$command")" "${options[@]}")" ""
	is "and are completed" "$(not_in "$(completions "$command" --)" "${options[@]}")" ""
done

# The error for a wrong value lists the right ones.
for option in "report --format" "report --sort" "script --fields"; do
	# shellcheck disable=SC2086
	is "the values of $option are completed" "$(completions $option '' | xargs -n 1 | sort)" \
		"$("$MMAP3" $option wrong 2>&1 | sed -n 's/.* is not //p' | sed 's/,\| or / /g' | xargs -n 1 | sort)"
done
is "also after a comma" "$(completions report --sort comm,ma)" comm,mapping

# anchors FILE: its headings, as a forge turns them into anchors
anchors() {
	sed -nE 's/^#+ //p' "$1" | tr '[:upper:]' '[:lower:]' | tr -cd 'a-z0-9 _\n-' | tr ' ' -
}

broken=
for file in "$ROOT"/README.md "$ROOT"/docs/*.md; do
	while IFS='#' read -r path anchor; do
		target=$(dirname "$file")/${path:-$(basename "$file")}
		[ -e "$target" ] && { [ -z "$anchor" ] || anchors "$target" | grep -qx -- "$anchor"; } ||
			broken+=" ${file##*/}:$path#$anchor"
	done < <(grep -oE '\]\([^):]+\)' "$file" | sed 's/^](//; s/)$//')
done
is "links in the docs" "$broken" ""

tap_done
