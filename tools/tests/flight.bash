# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
#
# What the tests of the flight recorder share. The recorder writes into the directory "out".

# shellcheck source=tools/tests/record.bash
. "$(dirname "${BASH_SOURCE[0]}")/record.bash"

unset MMAP3_CACHE MMAP3_CACHE_LIMIT DEBUGINFOD_URLS
export HOME=$TMP
shopt -s nullglob
OUT=out/data
CHURN=("$FIXTURES/flight-churn" "$A" "$B")
# Rings that outlast a recorder which has to wait for a CPU
ROOMY=(-m 2M)
recorder_cache=()
files=() nr_switches=0

# start_flight OPTION...: returns once it is sampling every page fault.
start_flight() {
	rm -rf out "$XDG_CACHE_HOME"
	mkdir out
	nr_switches=0
	start_recorder "${FAULTS[@]}" -o "$OUT" "$@"
}

# Ask for a switch, and wait for its file. Sets $files.
switch() {
	kill -USR2 "$recorder"
	wait_for said $((++nr_switches)) ' has the last '
	files=("$OUT".*)
}

stop_flight() {
	kill -INT "$recorder"
	wait_recorder
	files=("$OUT".*)
}

# learn_all FILE...: reads each alone, and sets fact[] to the sums.
learn_all() {
	local count key file

	fact=([status]=0 [files]=$#)
	while read -r count key; do
		fact[$key]=$count
	done < <(for file; do ./record-facts "$file" 2>&1 || echo "$? status"; done |
		awk '{ n = $1; sub(/^[^ ]* /, ""); sum[$0] += n } END { for (key in sum) print sum[key], key }')
}

# stacks FILE: the folded report of that file alone
stacks() {
	"$MMAP3" report --format folded "$1" 2>report.err
}

# named SYMBOL FILE: how many samples it has in that function
named() {
	stacks "$2" | awk -v name="$1" '{ n = split($1, frame, ";") } frame[n] == name { sum += $NF } END { print sum + 0 }'
}

# info KEY FILE
info() {
	"$MMAP3" dump "$2" | sed -n "s/.* key=$1 value=//p"
}

# start_churn OPTION...: it runs until stop_churn, which sets the numbers that it has counted itself.
start_churn() {
	rm -f churn.in
	mkfifo churn.in
	# shellcheck disable=SC2016
	start_flight "${ROOMY[@]}" "$@" -- sh -c 'exec "$@" <churn.in >churn.out' sh "${CHURN[@]}"
	exec {to_churn}>churn.in
}

stop_churn() {
	exec {to_churn}>&-
	wait_recorder
	read -r churn_a churn_b churn_processes <churn.out
	files=("$OUT".*)
}
