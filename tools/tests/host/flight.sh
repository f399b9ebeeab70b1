#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# --switch-output, --switch-max-files and --overwrite, on whatever kernel this is.
# shellcheck disable=SC2016
# shellcheck source=tools/tests/flight-cases.bash
. "$(dirname "$0")/../flight-cases.bash"

require_perf_events

for value in signal Signal 10M '10 MB' 1.5g 64k 30s '5 min' 2H 1d 'signal, 10M,1h'; do
	launch 'fault 1' "--switch-output=$value" -o spelled
	like "--switch-output='$value'" "$status $err" '^0 .* to spelled\.\* \(1 file\)'
done
launch 'fault 1' --switch-output 10M -o spelled
is 'the value may follow as a word of its own' "$status" 0
refuses 'a number needs a unit' 2 '10 needs a unit' --switch-output=10 true
refuses 'an unknown word' 2 "'often' is not 'signal'" --switch-output=signal,often true
refuses 'no time at all' 2 '0s is out of range' --switch-output=0s true
refuses 'two sizes' 2 '2M is one too many' --switch-output=1M,2M true
refuses '--switch-max-files alone' 2 'needs --switch-output' --switch-max-files 3 true
mkfifo pipe
for output in - pipe /dev/null; do
	refuses "-o $output" 2 'need a regular file' --switch-output -o $output true
done
refuses '--overwrite to a pipe' 2 'need a regular file' --overwrite -o - true

start_target
start_flight --switch-output=1m -p "$target"
kill -USR2 "$recorder"
wait_for said 1 'takes --switch-output=signal'
stop_flight
is 'SIGUSR2 switches only if that was asked for' "$status ${#files[@]}" '0 1'

test_switch_by_signal
test_deleted_library
test_overwrite
test_window
test_loss_at_switch
test_busy_switches
test_busy_switches --overwrite
test_slow_switch
learn_all "${files[@]}"
ok 'each sample is then written or counted as lost' test $((fact[SAMPLE] + fact[lost])) -ge "$faults"
test_slow_switch --overwrite
learn "${files[1]}"
expect 'the window that filled meanwhile has its mappings' status=0 'SAMPLE>0' 'in nothing=0' 'malformed or late=0'
test_delay --overwrite
test_delay --switch-output
test_main_thread_gone
test_jitdump
test_jitdump_of_orphan
test_jitdump_of_exited

test_under_churn 'by size' --switch-output=50K
is 'all files but the last have reached that size' "$(find "${files[@]::${#files[@]}-1}" -size -50k)" ''
test_under_churn 'compressed, with two events' --switch-output=50ms -z -g -e cpu-clock/freq=500/u
test_under_churn 'from memory' --switch-output=50ms --overwrite -z
test_under_churn 'faster than the names change' --switch-output=1ms
is 'and the names are in the order of the files' "$(info sequence "${files[-1]}")" $((${#files[@]} - 1))

start_target
start_flight --switch-output --call-graph dwarf,2048 -p "$target"
age
switch
tell 'fault 10'
stop_flight
like 'stack dumps are unwound in a later file' "$(stacks "${files[1]}")" \
	'serve;(obey;)?fault;touch 10'

# Code without a build ID may be generated, so the perf map of its process is kept.
objcopy --remove-section .note.gnu.build-id "$B" generated.so
start_target "load $TMP/generated.so"
map=/tmp/perf-$target.map
start_flight --switch-output -p "$target"
echo '1000 10 first' >"$map"
tell 'fault 1'
switch
wait_for is_cached "perf-map-$target"
echo '1010 10 later' >>"$map"
tell 'fault 1'
stop_flight
rm "$map"
is 'the copy of a perf map grows with each file' \
	"$(cat "$XDG_CACHE_HOME/perf-mmap3/symbols/v1/perf-map-$target"/* | xargs)" '1000 10 first 1010 10 later'

start_target
start_flight --switch-output --switch-max-files 2 -p "$target"
echo earlier >"$OUT.2020010100000000"
switch
replaced=${files[1]}
echo mine >mine
mv mine "$replaced"
for _ in {1..4}; do switch; done
stop_flight
is '--switch-max-files keeps the last, and deletes only what this run wrote' \
	"${#files[@]} $(cat "${files[@]::2}" | xargs) $(info sequence "${files[2]}")" '4 earlier mine 4'

start_flight --switch-output -p "$target"
tell 'fault 10'
mv "$OUT" moved
echo mine >"$OUT"
kill -USR2 "$recorder"
wait_for said 1 'was moved while'
stop_flight
learn moved
exactly 'a file that is moved away is finished where it is' 'in a=10'
is 'one in its place is left alone, and the next file is finished all the same' \
	"$status $(<"$OUT") $(info sequence "${files[0]}") $(find out -type f | wc -l)" '0 mine 1 2'

start_flight --overwrite -p "$target"
tell 'fault 10'
rm "$OUT"
stop_flight
learn "$OUT"
exactly '--overwrite creates a deleted file again' 'in a=10'

start_flight --overwrite --switch-output -p "$target"
tell 'fault 10'
mv "$OUT" moved
switch
stop_flight
learn "${files[0]}"
exactly 'and at a switch, one that was moved' 'in a=10'

start_flight --overwrite -q -p "$target"
tell 'fault 10'
echo mine >"$OUT"
stop_flight
like 'if its name is taken, it says where the window is' "$status $(<"$OUT") $err" "^1 mine .* is in ${files[0]}"
learn "${files[0]}"
exactly 'and that is whole' 'in a=10'

for mode in --switch-output -N; do
	start_flight $mode -q -p "$target"
	rm "$OUT"
	stop_flight
	like "$mode: a deleted file is a failure, even with -q" "$status $err" '^1 .*was deleted .* is lost$'
	start_flight $mode -N -p "$target"
	: >"$OUT"
	stop_flight
	like 'and so is a truncated one' "$status $err" '^1 .*was truncated .* is lost$'
done

start_flight --switch-output -p "$target"
switch
wait_for test -e "$OUT"
for mode in --switch-output --overwrite -N; do
	refuses "$mode: a second recorder is refused" 1 "another recorder is writing $OUT" $mode -o "$OUT" touch ran
done
stop_flight
is 'without harm to the first' "$status ${#files[@]} $(find out ran -type f 2>/dev/null | wc -l)" '0 2 2'

run "$MMAP3" record -qN -o twice -- sh -c 'until [ -e twice ]; do sleep 0.05; done; "$0" record -qN -o twice true' "$MMAP3"
is 'two ordinary recorders may have one name' "$status $(echo twice*)" '0 twice twice.old'

mkdir links
ln -s ../out/real links/link
for count in 1 2; do
	launch 'fault 1' --switch-output -o links/link
	files=(out/real.*)
	like "a dangling link is followed, and the real name is given ($count)" "$status ${#files[@]} $err" \
		"^0 $count .* to links/\.\./out/real\.\* \(1 file"
done
ln -s loop loop
refuses 'a loop of links' 1 'Too many levels' --switch-output -o loop true

recorder_prefix=(prlimit --fsize=50001)
start_flight --switch-output --overwrite -p "$target"
recorder_prefix=()
tell 'fault 100'
switch
tell 'fault 3000'
kill -USR2 "$recorder"
wait_recorder
like 'a dump that does not fit ends the recording with the cause' "$status $err" '^1 .*File too large'
learn "${files[0]}"
exactly 'the earlier one is whole' 'in a=100'
learn "$OUT"
expect 'and this one is read as far as it goes' status=3 'in a>1000' 'in nothing=0'
stop_target

test_kill 'rotating' "$(seq 14)"
test_kill 'from memory' "$(seq 14)" --overwrite
tap_done
