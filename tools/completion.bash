# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# shellcheck shell=bash
# Bash completion for mmap3. Options come from each command's --help.

# _mmap3_list WORD ITEM...: each ITEM after what WORD has up to its last comma or sign
_mmap3_list() {
	local before=${1%"${1##*[,+-]}"} item

	for item in "${@:2}"; do
		printf '%s ' "${before//[^a-z,+-]/}$item"
	done
}

_mmap3() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=

	COMPREPLY=()
	if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
		[ "$previous" != -- ] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return 0
	fi

	if [ "$COMP_CWORD" = 1 ] || [ "$previous" = help ]; then
		choices="record report script maps archive dump convert check help --version"
	elif [ "$previous" = --format ]; then
		choices="text folded svg pprof json firefox"
	elif [[ ${COMP_WORDS[1]} == report && $previous =~ ^(-s|--sort)$ ]]; then
		choices=$(_mmap3_list "$word" comm pid tid file symbol srcline mapping)
	elif [[ ${COMP_WORDS[1]} == script && $previous =~ ^(-F|--fields)$ ]]; then
		choices=$(_mmap3_list "$word" comm pid tid cpu time period event addr ip sym symoff dso srcline)
	elif [ "$previous" = --weight ]; then
		choices="period samples"
	elif [[ $previous == = && ${COMP_WORDS[COMP_CWORD - 2]} == --switch-output ]]; then
		choices=signal
	elif [ "$previous" = --call-graph ]; then
		choices="fp dwarf"
	elif [[ ${COMP_WORDS[1]} == record && $previous =~ ^(-p|--pid)$ ]]; then
		choices=$(cd /proc && echo [0-9]*)
	elif [[ ${COMP_WORDS[1]} == check && $previous == --require ]]; then
		choices=$("${COMP_WORDS[0]}" check 2>/dev/null | awk '$2 ~ /^(yes|no)$/ { print $1 }')
	elif [[ $word == -* ]]; then
		choices=$("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" --help 2>/dev/null |
			grep -oE -- '--[a-z][a-z0-9-]*' | sort -u)
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _mmap3 mmap3
