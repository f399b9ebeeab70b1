# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# shellcheck shell=bash
#
# Many switches under process churn. MMAP3_ROTATIONS sets how many.

# shellcheck source=tools/tests/flight.bash
. "$(dirname "${BASH_SOURCE[0]}")/flight.bash"

MAX_FILES=5
CACHE_LIMIT_KIB=16384
declare -A early now

# Sets now[] to what the recorder uses. Sizes are in KiB.
measure() {
	local descriptors=("/proc/$recorder/fd"/*) threads=("/proc/$recorder/task"/*)

	now=([descriptors]=${#descriptors[@]} [threads]=${#threads[@]} [files]=${#files[@]})
	now[memory]=$(awk '$1 == "RssAnon:" { print $2 }' "/proc/$recorder/status")
	now[rss]=$(awk '$1 == "VmRSS:" { print $2 }' "/proc/$recorder/status")
	now[disk]=$(du -sk out | cut -f1)
	now[cache]=$(du -sk "$XDG_CACHE_HOME" 2>/dev/null | cut -f1)
	diag "after $nr_switches switches: RSS ${now[rss]} KiB, ${now[memory]} KiB of it anonymous" \
		"${now[descriptors]} descriptors, ${now[threads]} threads" \
		"${now[files]} files in ${now[disk]} KiB, cache ${now[cache]} KiB"
}

measure_early() {
	local key

	measure
	for key in "${!now[@]}"; do
		early[$key]=${now[$key]}
	done
}

# Each file gets a second name, under which it outlasts --switch-max-files.
switch_and_save() {
	read -r -t 0.02 -u "$nothing"
	switch
	ln "${files[-1]}" saved
}

# Prints the samples that have the plugins' function, the doubtful and lost ones, and the damaged files.
report_each() {
	for file in saved/*; do
		"$MMAP3" report --format json --no-children --sort symbol "$file" || echo '{ "damaged": true }'
	done | jq -rs '[([.[].rows[]? | select(.symbol == "touch") | .self] | add),
			([.[] | .doubtful + .lost] | add), ([.[] | select(.damaged)] | length)] | join(" ")'
}

# soak NAME DEFAULT-ROTATIONS OPTION...
soak() {
	local rotations=${MMAP3_ROTATIONS:-$2}

	rm -rf saved
	mkdir saved
	start_churn --switch-output --switch-max-files $MAX_FILES --cache-limit ${CACHE_LIMIT_KIB}K "${@:3}"
	while ((nr_switches < rotations)); do
		switch_and_save
		((nr_switches != (rotations + 4) / 5)) || measure_early
	done
	measure
	stop_churn
	ln "${files[-1]}" saved
	diag "$churn_processes processes made $((churn_a + churn_b)) faults in the plugins"

	learn_all saved/*
	exactly "$1: each fault is in exactly one of $((rotations + 1)) files" \
		"files=$((rotations + 1))" "in a=$churn_a" "in b=$churn_b"
	is "$1: the report of each file alone names them all" "$(report_each)" "$((churn_a + churn_b)) 0 0"
	is "$1: the number of files and threads is steady" "${now[files]} ${now[threads]}" \
		"$MAX_FILES ${early[threads]}"
	# Up to eight finished files wait for the keeper, which has a few more open as it copies.
	ok "$1: descriptors are bounded" test "${now[descriptors]}" -le $((early[descriptors] + 16))
	# AddressSanitizer keeps what has been freed.
	grep -q __asan_init "$MMAP3" || ok "$1: so is memory" test "${now[memory]}" -le $((early[memory] + 4096))
}
