# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2317
#
# Situations that the flight recorder must get right with and without the series.

# shellcheck source=tools/tests/flight.bash
. "$(dirname "${BASH_SOURCE[0]}")/flight.bash"

# A file gets the last 20 ms of records as they are. After this, they are in its snapshot.
age() {
	read -r -t 0.05 -u "$nothing"
}

test_switch_by_signal() {
	start_target 'idlers 3'
	start_flight --switch-output -p "$target"
	tell 'fault 100'
	switch
	tell 'fault 30' "load $B" 'fault 50'
	age
	switch
	tell wake
	stop_flight
	like 'the files have the names that perf gives them, and no other is left' "$status $(ls -A out)" \
		'^0 (data\.20[0-9]{14}.?){3}$'
	learn "${files[0]}"
	exactly 'the first has the samples up to the first signal' 'in a=100' 'in b=0'
	learn "${files[1]}"
	exactly 'the second knows the mappings from before it' 'in a=30' 'in b=50'
	learn "${files[2]}"
	exactly 'the last knows the threads, and what has replaced a mapping' 'comm record-target in b=3' \
		'threads in plugins=3' "pid $target maps a=0" "parent of $target=$$"
	is 'each begins where the one before ends' "$(info samples_since "${files[2]}") $(info sequence "${files[2]}")" \
		"$(info samples_until "${files[1]}") 2"
}

is_cached() {
	compgen -G "$XDG_CACHE_HOME/perf-mmap3/symbols/v1/$1/*@*" >/dev/null
}

# Without a build ID, only the identity of the mapping's first record leads to the copy.
test_deleted_library() {
	objcopy --remove-section .note.gnu.build-id "$B" gone.so
	start_target "load $TMP/gone.so"
	start_flight --switch-output -p "$target"
	tell 'fault 10'
	wait_for is_cached 'inode-*'
	rm gone.so
	tell 'idlers 1'
	age
	switch
	tell 'fault 20'
	switch
	tell 'fault 30'
	stop_target
	wait_recorder
	is 'a library that was deleted two files ago has its names' \
		"$(named touch "${files[1]}") $(named touch "$(printf '%s\n' "$OUT".* | tail -n 1)")" '20 30'
	unlike 'and is not reported as missing' "$err" 'could not keep'
}

test_overwrite() {
	cp "$B" gone.so
	start_target "load $TMP/gone.so" 'fault 1'
	start_flight --overwrite --switch-output "${ROOMY[@]}" -p "$target"
	tell 'fault 40' fork "load $A" 'fault 25'
	wait_for is_cached bbbbbbbb
	rm gone.so
	learn "$OUT"
	expect '--overwrite writes no sample before it is asked' SAMPLE=0
	switch
	tell 'fault 7'
	switch
	stop_flight
	learn "${files[0]}"
	exactly 'a dump has the samples of a library that was unmapped and deleted' 'in b=40' 'in a=25'
	is 'and their names' "$(named touch "${files[0]}")" 65
	learn "${files[1]}"
	exactly 'the next has none of them again' 'in b=0' 'in a=7'
}

sleeps() {
	local key value

	while read -r key value; do
		[ "$key" != voluntary_ctxt_switches: ] || nr_sleeps=$value
	done <"/proc/$recorder/status"
	((nr_sleeps >= $1))
}

# The recorder drains the rings each time that it wakes up.
wait_for_drain() {
	sleeps 0
	wait_for sleeps $((nr_sleeps + 2))
}

# The window is 256 KiB for each CPU, and a sample has 32 or 40 bytes.
test_window() {
	local cpus batches

	cpus=$(getconf _NPROCESSORS_CONF)
	batches=$((4 * cpus + 2))
	cp "$B" gone.so
	start_target
	start_flight --overwrite -m 256K -p "$target"
	tell 'fault 5' fork "load $TMP/gone.so"
	for ((i = 0; i < batches; i++)); do
		tell 'fault 3000'
		wait_for_drain
	done
	wait_for is_cached bbbbbbbb
	rm gone.so
	echo quit >&"$to_target"
	wait_recorder
	learn "$OUT"
	exactly '--overwrite alone writes a full window at the end, of a process that has exited' \
		'in a=0' "in b>$((cpus * 6000))" "comm record-target in b=${fact['in b']:-1}"
	ok 'the oldest samples are dropped' test "${fact['in b']}" -le $(((batches - 1) * 3000))
	is 'the others have names, though their library was mapped before the window' \
		"$(named touch "$OUT")" "${fact['in b']}"
	is 'and none is older than the file says' "$("$MMAP3" report --format json "$OUT" |
		jq ".first_time >= $(info samples_since "$OUT")")" true
}

test_loss_at_switch() {
	local stated

	start_target 'pin -1'
	start_flight --switch-output -v -m 1 -p "$target"
	kill -STOP "$recorder"
	wait_for is_stopped "$recorder"
	tell 'fault 5000' "load $B"
	kill -USR2 "$recorder"
	kill -CONT "$recorder"
	wait_for said $((++nr_switches)) ' has the last '
	wait_for said 2 'snapshot took'
	tell 'fault 20'
	stop_flight
	stated=$(sed -n 's/.* files), \([0-9]*\) records lost/\1/p' recorder.err)
	learn "${files[0]}"
	expect 'a loss is counted in the file of its time' status=0 'lost>0' "lost=$stated" 'doubtful in a>0'
	learn "${files[1]}"
	exactly 'and not in the next, which has the repaired mappings' 'in b=20' LOST=0
}

test_main_thread_gone() {
	start_target
	start_flight --switch-output -p "$target"
	tell exit-main 'fault 1'
	age
	switch
	tell 'fault 10'
	stop_flight
	learn "${files[1]}"
	exactly 'a process without its main thread' 'comm record-target in a=10'
}

# Samples keep coming between the cut and the last drain of a switch.
test_busy_switches() {
	start_target
	start_flight --switch-output=2ms -N -m 8M -p "$target" "$@"
	for _ in {1..10}; do
		tell 'fault 10000'
	done
	stop_flight
	learn_all "${files[@]}"
	exactly "no sample of a busy thread is lost or doubled at a switch${*:+, with $*}" 'in a=100000' 'files>1'
}

# The snapshot of the target is taken before the delay.
test_delay() {
	local first snapshot

	start_target
	start_flight -D 300 -p "$target" "$@"
	tell 'fault 10'
	stop_flight
	first=${files[0]:-$OUT}
	snapshot=$("$MMAP3" dump "$first" | awk '$2 ~ /^MMAP[23]$/ { sub(/\./, "", $1); print $1; exit }')
	ok "samples_since leaves out the delay, with $*" \
		test $(($(info samples_since "$first") - 10#$snapshot)) -ge 300000000
	is 'and no sample precedes it' "$("$MMAP3" report --format json "$first" |
		jq ".first_time >= $(info samples_since "$first")")" true
}

# test_under_churn NAME OPTION...: sets $files.
test_under_churn() {
	start_churn "${@:2}"
	wait_for said 6 ' has the last '
	stop_churn
	learn_all "${files[@]}"
	exactly "$1: each fault of the churn is in exactly one file" "in a=$churn_a" "in b=$churn_b"
}

# generated FILE...: the name of each sample in generated code, in order
generated() {
	local file

	for file; do
		"$HELPERS/print-frames" stacks "$file"
	done | awk -F '\t' '$4 == "//anon" { print $6 }' | xargs
}

# The child has its samples two files after the fork, and the names are in its parent's jitdump.
test_jitdump() {
	local naps=(sleep sleep)

	start_flight --switch-output=200ms -- "$FIXTURES/churner" load first 0 run 0 "${naps[@]}" \
		load inherited 0 fork load later 0 "${naps[@]}" run 0 exit unlink "${naps[@]}" run 0
	wait_recorder
	is 'generated code has its names in each file, also after a fork' "$(generated "$OUT".*)" \
		'first inherited later'
}

test_jitdump_of_orphan() {
	# shellcheck disable=SC2016
	start_flight --switch-output=200ms -- sh -c '{
		"$0" load inherited 0 fork load later 0 sleep sleep sleep run 0 exit &
		while ! pgrep -P $! && kill -0 $!; do sleep 0.05; done
		kill -KILL $!; } | cat >/dev/null' "$FIXTURES/churner"
	wait_recorder
	is 'and after the parent has exited' "$(generated "$OUT".*)" inherited
}

# The keeper's thread runs only when there are records, so this makes some.
holds_none() {
	tell 'fault 1'
	[ -z "$(find "/proc/$recorder/fd" -lname "$1" 2>/dev/null)" ]
}

test_jitdump_of_exited() {
	stop_target
	# shellcheck disable=SC2016
	start_flight --overwrite "${ROOMY[@]}" -- sh -c '"$0" load brief 0 run 0 sleep sleep unlink &&
		exec "$1" <commands >answers' "$FIXTURES/churner" "$TARGET"
	hear
	tell "load $A"
	wait_for holds_none '*/jit-*'
	echo quit >&"$to_target"
	wait_recorder
	is 'a deleted jitdump is closed after its process has exited, and still gives names' \
		"$(generated "$OUT")" brief
	unlike 'and it is not reported as missing' "$err" 'could not keep'
}

# preload FIXTURE VARIABLE=VALUE...: into the next recorder
preload() {
	recorder_prefix=(env "LD_PRELOAD=$FIXTURES/$1" "${@:2}" "ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0")
}

peak_kib() {
	awk '$1 == "VmHWM:" { print $2 }' "/proc/$recorder/status"
}

# The switch begins with a full ring, and that fills again during each write. Adds to $faults.
switch_under_load() {
	kill -STOP "$recorder"
	wait_for is_stopped "$recorder"
	kill -USR2 "$recorder"
	tell 'fault 1000'
	kill -CONT "$recorder"
	nr_switches=$((nr_switches + 1))
	for ((faults += 1000; ; faults += 1000)); do
		! said $nr_switches ' has the last ' || break
		tell 'fault 1000'
	done
}

# Sets $faults to their number.
test_slow_switch() {
	local before ring=2048 cpus

	cpus=$(getconf _NPROCESSORS_CONF)
	start_target
	preload flight-slow-disk
	start_flight --switch-output -N -m ${ring}K --call-graph dwarf,8192 -p "$target" "$@"
	recorder_prefix=()
	for ((faults = 0; faults < 800; faults += 160)); do
		tell 'fault 160'
		age
	done
	before=$(peak_kib)
	touch slow
	switch_under_load
	rm slow
	# AddressSanitizer keeps what has been freed.
	grep -q __asan_init "$MMAP3" || ok "memory is bounded during a slow switch${*:+, with $*}" \
		test "$(peak_kib)" -le $((before + 4 * ring * cpus + 24576))
	stop_flight
}

# kill_at_step STEP OPTION...: adds to $wrong what is amiss with the files, and their count to $seen.
kill_at_step() {
	local whole

	preload flight-killer "KILL_AT_STEP=$1"
	start_churn --switch-output=100ms --switch-max-files 1 "${@:2}"
	recorder_prefix=()
	wait_recorder 2>/dev/null
	exec {to_churn}>&-
	wait_for test -s churn.out
	files=("$OUT".*)
	learn_all "${files[@]}"
	whole="$status ${fact[status]} ${fact[doubtful]} ${fact['in nothing']:-0}"
	[ "$whole" = '137 0 0 0' ] || wrong+=("step $1: finished files: $whole")
	seen[${#files[@]} finished]=1
	[ -e "$OUT" ] || { seen[between names]=1 && return; }
	learn "$OUT"
	seen[status ${fact[status]}]=1
	[ "${fact[doubtful]:-none} ${fact['in nothing']:-0}" = '0 0' ] || wrong+=("step $1: $(<facts)")
}

# test_kill NAME STEPS OPTION...
test_kill() {
	local wrong=() step
	local -A seen=()

	for step in $2; do
		kill_at_step "$step" "${@:3}"
	done
	tap_result "${#wrong[@]}" "$1: after SIGKILL within a switch, every file opens" "${wrong[@]}"
	is "$1: the kills span the whole switch" "$(printf '%s\n' "${!seen[@]}" | sort | paste -sd,)" \
		'1 finished,2 finished,between names,status 0,status 3'
}
