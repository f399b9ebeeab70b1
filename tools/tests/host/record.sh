#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# mmap3 record of a command: options, files, signals and exit statuses.
# shellcheck source=tools/tests/record.bash
. "$(dirname "$0")/../record.bash"

refuses 'no target' 2 'nothing to record'
refuses 'two targets' 2 'cannot be combined' -a -p 1
refuses 'a bad pid' 2 "'x' is not a whole number" -p 1,x
refuses 'a frequency of 0' 2 'too little' -F 0 true
refuses 'frequency and period' 2 'not both' -F 10 -c 10 true
refuses 'a bad ring size' 2 'not a size' -m 4Q true
refuses 'an unsupported unwinder' 2 "'lbr' is neither fp nor dwarf" --call-graph lbr true
refuses 'a stack dump that is too large' 2 'more than the 65528 bytes' --call-graph dwarf,1M true
refuses 'one that is no size' 2 'not a size' --call-graph dwarf,big true
refuses 'one that fills the ring' 2 'four stack dumps' --call-graph dwarf -m 4 true
refuses 'a level of compression that is too high' 2 '-z: .*22' -z23 true
refuses 'an unknown event' 2 "unknown event 'cycels'" -e cycels true
refuses 'an unknown modifier' 2 'modifiers are' -e cycles:z true
refuses 'an unknown PMU term' 2 "unknown term 'nonsense'" -e software/nonsense/ true
refuses 'a closed --ready-fd' 2 'not open' --ready-fd 99 true
require_perf_events
refuses 'a bad CPU list' 2 'not a list of CPUs' -C 1- true
refuses 'an absent CPU' 2 "this machine's are" -C 60000 true
refuses 'an absent process' 1 'process 2147483647: no such process' -p 2147483647
refuses 'an absent directory' 1 'cannot create no/file: No such' -o no/file touch ran
refuses 'a directory as output' 1 'Is a directory' -o . touch ran
refuses 'an event that the kernel lacks' 1 'cannot sample .*no such counter' \
	-e software/config=999/ touch ran
ok 'none of these ran the command or left a file' test -z "$(compgen -G 'mmap3.data*'; compgen -G ran)"

launch 'fault 100;fork;fault 50' "${FAULTS[@]}"
exactly 'a command and its child' 'in a=150' processes=2
like 'the loss is stated even when there is none' "$err" 'wrote .* to mmap3.data, 0 records lost'
is 'the recording is private' "$(stat -c %a mmap3.data)" 600

cp mmap3.data first
launch 'quit 42' -q
is "the command's status is passed on, and -q is quiet" "$status $err" '42 '
ok 'the last recording is kept' cmp first mmap3.data.old
cp mmap3.data second
refuses 'a command that is not there' 1 'cannot run ./absent: No such file' ./absent
ok 'replaces neither file' eval 'cmp first mmap3.data.old && cmp second mmap3.data'
is 'and leaves no other' "$(echo mmap3.data*)" 'mmap3.data mmap3.data.old'
run "$MMAP3" record -N sh -c 'kill -SEGV $$'
is "a command's fatal signal is passed on" "$status" 139
# Signals 32 and 33 are the C library's own, which takes them over once there is a second thread.
# shellcheck disable=SC2016
signals='s/^(Sig(?:Ign|Blk)):\s*(\w+)/"$1 " . (hex($2) & ~0x180000000)/e && print'
run "$MMAP3" record -N perl -ne "$signals" /proc/self/status
is 'the command inherits no signal settings' "$out" "$(perl -ne "$signals" /proc/self/status)"
run "$MMAP3" record -N ls /proc/self/fd
is 'and no descriptors' "$out" "$(ls /proc/self/fd)"

ln -s first link
launch 'fault 1' -o link
ok 'a symbolic link is followed, not replaced' test -L link -a -s first.old

launch 'spin 200' -v
if "$MMAP3" check --require cycles >/dev/null; then default=cycles; else default=cpu-clock; fi
like "the default event here is $default" "$err" "event $default(:u)?, frequency"
expect 'and gives samples' 'in record-target>0' status=0
if "$MMAP3" check --require kernel_samples,kernel_symbols >/dev/null; then
	expect 'kernel samples come with the identity of the kernel' 'kernel identified>0' \
		"kernel identified=${fact[kernel]}"
else
	skip 'kernel samples come with the identity of the kernel' \
		'this user cannot sample and name the kernel'
fi
like 'a local file gets plain writes' "$err" '[0-9] plain writes'
if "$MMAP3" check --require io_uring >/dev/null; then
	launch 'spin 1' -v --io-uring
	like 'io_uring does the writing' "$err" 'io_uring writes'
else
	skip 'io_uring does the writing' 'io_uring is not allowed here'
fi
launch 'spin 100' --all-user -F 999999999
expect '--all-user' 'SAMPLE>0' kernel=0
like 'too high a frequency is lowered' "$err" 'sampling at [0-9]+ Hz.*max_sample_rate'

launch 'fault 100' "${FAULTS[@]}" -g -d
exactly '-g and -d' 'in a=100' 'call chains>99' 'data resolved>99'
launch 'pin -1;fault 1000' -e page-faults:u -c 10
exactly '-c sets the period' 'in a=100'
launch 'fault 100' -e page-faults:u -e software/config=5/u,dummy -c 1
exactly 'several events' 'event page-faults:u in a=100' 'event software/config=5/u in a=100'
launch 'fault 10;fork;fault 20' "${FAULTS[@]}" -i
exactly '-i leaves children out' 'in a=10'
launch 'fault 10' "${FAULTS[@]}" -D 1000000
exactly '-D holds back the samples, not the mappings' SAMPLE=0 'process record-target=1' 'EXIT=1'

# The ring wraps several times. It holds two steps, and each is waited for: no loss.
# shellcheck disable=SC2317
has_grown() {
	(($(stat -c %s mmap3.data) >= size))
}

for way in --no-io-uring --io-uring; do
	start_target 'pin -1'
	start_recorder "${FAULTS[@]}" "$way" -m 64K -p "$target"
	size=$(stat -c %s mmap3.data)
	for _ in {1..8}; do
		tell 'fault 900'
		((size += 900 * 32))
		wait_for has_grown
	done
	stop_recorder
	exactly "a ring that wraps, with $way" 'in a=7200' 'FINISHED_ROUND>6'
done

launch 'fault 3000' "${FAULTS[@]}" --call-graph 'DWARF, 1k' -m 8M -z
exactly '-z loses nothing' 'in a=3000' 'COMPRESSED>4'
like 'and says what it saves' "$err" 'compressed [1-9][0-9.]+ times'
is 'perf reads as many samples' "$(perf report -i mmap3.data --stats 2>&1 | awk '$1 == "SAMPLE" { print $3; exit }')" \
	"${fact[SAMPLE]}"
launch 'fault 3000' "${FAULTS[@]}" --call-graph dwarf,1001 -m 8M
like 'a stack dump is rounded up' "$("$MMAP3" dump --json)" '"stack_size":1008,"stack_dyn_size":[1-9]'
read -r blocks bytes < <(stat -c '%b %s' mmap3.data)
ok 'no blocks stay allocated beyond the end' test $((512 * blocks)) -lt $((bytes + 262144))
stop_target

"$MMAP3" record "${FAULTS[@]}" -o - "$TARGET" <<<"load $A"$'\nfault 30' 2>/dev/null | cat >piped
learn piped
exactly "a pipe carries the recording, and not the command's output" 'in a=30'

for signal in INT TERM; do
	# shellcheck disable=SC2016
	start_recorder "${FAULTS[@]}" -D 1 -- sh -c 'exec "$0" <commands >answers' "$TARGET"
	hear
	command=$answer
	tell "load $A" 'fault 30'
	kill -"$signal" "$recorder"
	wait_recorder
	learn
	exactly "SIG$signal finishes the file" 'in a=30'
	ok 'and ends the command' test "$status" = 143 -a ! -d "/proc/$command"
done

if command -v perf >/dev/null; then
	launch 'fault 100' "${FAULTS[@]}" --fallback
	is "perf reads the fallback's file as it is" \
		"$(perf script -i mmap3.data -F ip,sym 2>&1 | grep -cw touch)" 100
else
	skip "perf reads the fallback's file as it is" 'perf is not installed'
fi

cached() {
	find "$XDG_CACHE_HOME" -type f -size "$(stat -c %s "$A")c" 2>/dev/null | wc -l
}
is '-N and pipes keep no binaries' "$(cached)" 0
run "$MMAP3" record "${FAULTS[@]}" "$TARGET" <<<"load $A"$'\nfault 30'
like 'by default the sampled binaries are kept' "$status $(cached) $err" '^0 1 '

run "$MMAP3" check --json
is 'check --json' "$status $(jq .features.events.available <<<"$out")" '0 true'
run "$MMAP3" check --require nonsense
like 'check refuses an unknown feature' "$status $err" "^2 .*unknown feature 'nonsense'"
tap_done
