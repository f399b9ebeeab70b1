#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Whatever options perf record had, the events, counts and names are those that perf reports.
# $PERF chooses another perf than the distribution's.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

PERF=${PERF:-perf}
if ! "$MMAP3" check >/dev/null; then
	skip 'recording' 'perf_event_open() is not allowed here'
	tap_done
fi
cp "$NAMED-alpha" prog

# Each prints "EVENT samples COUNT", and "EVENT NAME COUNT" for the functions of our programs.
OURS='^(alpha|work|generated)$'
perfs_counts() {
	"$PERF" report -i "$1" --stdio --no-group --no-children --no-branch-stack -g none \
		-F sample,sym 2>/dev/null | awk -v ours="$OURS" '
		/^# Samples: / { split($0, quoted, "\047"); event = quoted[2] }
		/^ *[0-9]/ { n[event " samples"] += $1; if ($3 ~ ours) n[event " " $3] += $1 }
		END { for (key in n) print key, n[key] }' | sort
}

our_counts() {
	"$MMAP3" report --format json --no-children --sort symbol "$@" | jq -r --arg ours "$OURS" '
		(.events[] | "\(.name) samples \(.samples)"),
		(.rows[] | select(.symbol // "" | test($ours)) | "\(.event) \(.symbol) \(.self)")' | sort
}

# agree NAME FILE [REPORT-OPTION...]
agree() {
	local want

	want=$(perfs_counts "$2")
	[[ $want =~ (alpha|generated)\ [0-9] ]] || want="perf names nothing: $want $(<perf.err)"
	is "$1" "$(our_counts "${@:2}")" "$want"
}

record() {
	rm -rf perf.data "$HOME/.debug"
	"$PERF" record --no-bpf-event -o perf.data "$@" 2>perf.err
}

# check OPTION...
check() {
	record "$@" -- ./prog
	agree "perf record $*" perf.data
}

clock=(-e cpu-clock:u)
check
check -e '{cpu-clock:u,task-clock:u}'
check -e '{cpu-clock:u,task-clock:u}:S'
check -e '{cpu-clock:u,page-faults:u}:S' -g
check -e cpu-clock:u,page-faults:u -c 100000
check -e cpu-clock/name=renamed,period=200000/u
while read -ra options; do
	check "${clock[@]}" "${options[@]}"
done <<'EOF'
-g
--call-graph dwarf,512
-F 999 -s -T -P
-c 250000 --no-period --no-timestamp
-d --sample-cpu --sample-identifier
-W --data-page-size --code-page-size --user-regs
-k 1
-k CLOCK_REALTIME -N
-B -N
--buildid-mmap
--buildid-all
-z
-m 4
--threads
--threads -z -g
--per-thread -i
--switch-events
--overwrite --tail-synthesize
--running-time --raw-samples
EOF
record "${clock[@]}" -D 1 -- sh -c 'sleep 0.5; ./prog'
agree "perf record -D" perf.data

if "$PERF" record -q -a -N --no-bpf-event -o perf.data -- true 2>/dev/null; then
	check -a -g -e cpu-clock
	check -a --namespaces --all-cgroups "${clock[@]}"
	record -z -e cpu-clock:k -- dd if=/dev/zero of=/dev/null bs=1M count=500
	like "the running kernel, where perf has recorded no build ID" "$("$MMAP3" report perf.data)" \
		'[0-9]  dd +\[kernel.kallsyms\] +[a-z_]'
	check -C "0-$(($(nproc --all) - 1))" "${clock[@]}"
else
	skip 'perf record -a' 'this user cannot sample and name the kernel'
fi

record "${clock[@]}" --threads -- ./prog
run "$MMAP3" report -o perf.data/data.0 perf.data
like "a part of such a directory is no place for the output" "$status $err" '^1 .*is the recording itself'
want=$(our_counts perf.data)
mv perf.data/data.0 perf.data/data.9999
is "the parts after a gap are read" "$(our_counts perf.data 2>gap)" "$want"
like "and the gap is named" "$(<gap)" 'data\.0 is missing'

./prog forever >/dev/null &
for option in -p -t; do
	record "${clock[@]}" $option $! -- ./prog
	agree "perf record $option" perf.data
done
kill $!

record "${clock[@]}" -o - -- ./prog >piped.data
agree "perf record -o -" piped.data
"$PERF" inject -b <piped.data >injected.data 2>perf.err
agree "perf inject -b, in a pipe" injected.data

record "${clock[@]}" -B -N -- ./prog
for option in -b --buildid-all; do
	"$PERF" inject $option -i perf.data -o injected.data 2>perf.err
	agree "perf inject $option" injected.data
done

# With --buildid-mmap, which later became the default, the generated files get no build IDs.
for option in -N --buildid-mmap; do
	record "${clock[@]}" -k 1 $option -- "$FIXTURES/jitdump"
	"$PERF" inject --jit -i perf.data -o injected.data 2>perf.err
	agree "perf inject --jit, after perf record $option" injected.data
done

# perf notes no time of day, and takes the build ID from what is at the path in the end.
record "${clock[@]}" -- sh -c "./prog; cp '$NAMED-bravo' prog; ./prog"
unlike "a program that is overwritten during the recording lends no names backwards" \
	"$("$MMAP3" report --format json --sort pid,symbol perf.data |
	   jq -c '[.rows[] | select(.symbol == "bravo") | .pid] | length')" '^[02]'
cp "$NAMED-alpha" prog
record "${clock[@]}" -o - -- ./prog >piped.data
cp "$NAMED-bravo" prog
unlike "nor one that is overwritten before the recording is read from a pipe" "$(names - < <(cat piped.data))" bravo
cp "$NAMED-alpha" prog

record "${clock[@]}" -B -N -- ./prog
mkdir copied
cp prog copied
want=$(perfs_counts perf.data)
rm prog
is "--trust-paths, for a file from another machine" "$(our_counts --symfs copied --trust-paths perf.data)" "$want"

tap_done
