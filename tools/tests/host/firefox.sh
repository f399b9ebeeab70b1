#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# report --format firefox obeys the format's rules, and agrees with script and maps --history.
# shellcheck disable=SC2016,SC2317 source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

# Above any pid, so that the file in /tmp is no process's.
jit_pid=$((5000000 + $$))

tap_cleanup() {
	rm -f "/tmp/perf-$jit_pid.map"
}

check() {
	python3 "$ROOT/tools/tests/firefox-profile.py" "$@" 2>&1
}

# profile OPTION...: writes p.json, which must obey the rules.
profile() {
	rm -f p.json
	"$MMAP3" report --format firefox -o p.json "$@" 2>stderr && check p.json >broken && return
	tap_result 1 "a valid profile for $*" "$(cat stderr broken)"
}

# query FILTER: on p.json. "str" looks a string up, and "frames" yields each frame with its function.
query() {
	jq -r '. as $p | .shared as $s | def str: $s.stringArray[.];
		def frames: $s.frameTable | range(.length) as $i | .func[$i] as $f | {
			name: ($s.funcTable.name[$f] | str), line: .line[$i], depth: .inlineDepth[$i],
			source: ($s.funcTable.source[$f] | values |= ($s.sources.filename[.] | str)),
			lib: $p.libs[$s.resourceTable.lib[$s.funcTable.resource[$f]] // 0],
			category: $p.meta.categories[.category[$i]], subcategory: .subcategory[$i] };
		def mappings: .markers.data[] | select(.type == "Mapping");
		['"$1"' | tostring] | join(" ")' p.json
}

# compared FILE [OPTION...]: how many samples equal those of script. Without options, mappings are compared too.
compared() {
	local start maps=()

	start=$("$MMAP3" dump --json "$1" | jq -n 'first(inputs | .time | select(. > 0)) // 0')
	"$MMAP3" script --ns -F pid,tid,time,period,ip,sym "$@" >script.txt 2>/dev/null
	[ $# -gt 1 ] || { "$MMAP3" maps --history --json "$1" >maps.json 2>/dev/null; maps=(maps.json); }
	"$MMAP3" report --format firefox -o p.json "$@" 2>stderr
	check p.json "$start" script.txt "${maps[@]}" | paste -sd' '
}

# Frames of each kind
cat >prog.c <<'END'
volatile int sink;
static inline __attribute__((always_inline)) void inner(void) { sink = 1; }
__attribute__((noinline)) void outer(void) { inner(); }
int main(void) { outer(); return 0; }
END
cc -g -O2 -fcf-protection=none -Wl,--build-id=0x00112233445566778899aabbccddeeff01020304 \
	-o prog prog.c || bail_out "cannot compile"
mapping "$TMP/prog"
inner=$(address prog outer 0)
main=$(address prog main 2)
echo '10000 40 compiled' >"/tmp/perf-$jit_pid.map"
compose frames.data info clock_offset 1700000000000000000 time 5000000000 pid $jit_pid comm prog "${map[@]}" \
	anon 0x10000 0x1000 bpf filter 0xffffffffc0000000 0x100 \
	time 5001000000 sample 2 "$inner,$main" time 5002000001 sample 1 "0x10000,$main" \
	time 5003000000 sample 1 "0xffffffffc0000010,$main" sample 1 0x666 \
	lost 3 time 5004000000 sample 1 "$main"

is "samples and mappings are those of script and maps" "$(compared frames.data)" "6 samples 2 mappings"
is "times count from the start, which has its date" \
	"$(query '.meta.startTime, .meta.profilingStartTime, .threads[0].samples.time[2]')" "1700000005000 0 2.000001"
is "each kind of code has its category" "$(query '[frames | "\(.name)=\(.category.name)"] | unique[]')" \
	"[doubtful]=Other [unknown]@0x666=Unresolved compiled=JIT filter=Kernel inner=User main=User outer=User"
like "a frame without a name has the reason" \
	"$(query 'frames | select(.subcategory > 0) | .category.subcategories[.subcategory]')" 'mapp'
is "an inlined function has its depth and line, and its caller the line of the call" \
	"$(query 'frames | select(.name == "outer" or .name == "inner") | "\(.name):\(.depth):\(.source):\(.line)"' |
	   sed 's|[^:]*/||g')" "outer:0:prog.c:3 inner:1:prog.c:2"
is "a library has its build ID in both forms" "$(query 'frames | select(.name == "inner") | .lib | .path, .codeId, .breakpadId')" \
	"$TMP/prog $(build_id prog) 33221100554477668899AABBCCDDEEFF0"
like "the name of the profile has the summary" "$(query .meta.product)" '^mmap3: 6 samples of cpu-clock: [1-9] doubtful, 1 unresolved'
like "the notes and the unresolved files are in its info" "$(query '.meta.extra[].entries[].value')" \
	'only executable mappings.*unmapping was not recorded.* 1 in \[unknown\]'
is "without MUNMAP records, no end is claimed" "$(query '[.threads[] | mappings | [.end, .left, (.remark | str)]] | unique[]')" \
	'["unknown",null,"(may have ended earlier; doubtful)"]'
is "--no-inline agrees with script too" "$(compared frames.data --no-inline)" "6 samples"
profile --callees outer frames.data
is "--callees cuts the stacks" "$(query 'frames.name')" "outer inner"

compose ends.data dumps "${map[@]}" dump 0x666 0x7000 0 0 1,2
is "a stack that ends early is as in script" "$(compared ends.data)" "1 samples 1 mappings"
like "and has the reason as its root" "$(query 'first(frames) | .name, .category.name')" '^\[.*\] Other$'

# Weights
weights='.meta.interval, (.threads[0].samples | .weightType, .weight)'
profile frames.data
is "a steady clock needs no weights, and gives the interval" "$(query "$weights")" "0.001 samples null"
compose periods.data "${map[@]}" period 2000000 sample 1 "$main" period 500000 sample 1 "$main"
profile periods.data
is "periods of a clock that differ are milliseconds" "$(query "$weights")" "0.001 tracing-ms [2,0.5]"
profile --weight samples periods.data
is "unless --weight says otherwise" "$(query "$weights")" "0.001 samples null"

# Threads. compose has none, so these write the records of a pipe. Times are in ms, from 1000 on.
ns() { echo "q:$(((1000 + $1) * 1000000))"; }
# Each takes TIME PID TID first.
record() { echo "(:$4 $5 w:$2 w:$3 $(ns "$1") )"; }
fork() { record "$1" "$2" "$3" 7:0 "w:$2 w:$4 w:$3 w:$4 $(ns "$1")"; }
quit() { record "$1" "$2" "$3" 4:0 "w:$2 w:1 w:$3 w:1 $(ns "$1")"; }
name() { record "$1" "$2" "$3" 3:0 "w:$2 w:$3 s:$4"; }
execute() { record "$1" "$2" "$3" 3:0x2000 "w:$2 w:$3 s:$4"; }
mmap() { record "$1" "$2" "$3" 23:2 "w:$2 w:$3 q:$4 q:${5:-4096} z:32 w:3 w:2 b:0 b:0 b:1 z:21 s:${6:-//anon}"; }
munmap() { record "$1" "$2" "$3" 24:2 "w:$2 w:$3 q:$4 q:4096 z:8"; }
sample() { echo "(:9:2 q:0x1000 w:$2 w:$3 $(ns "$1") q:${4:-7} )"; }

# The event is page-faults at 250 Hz, with IP, TID, TIME and PERIOD, and with mmap_data, mmap3 and munmap.
recording() {
	{
		echo "x:$(printf PERFILE2 | od -An -tx1 | tr -d ' ') q:16"
		echo "(:64:0 w:1 w:64 q:2 q:250 q:0x107 q:0 q:$((1 << 8 | 1 << 10 | 3 << 17 | 3 << 40)) z:16 )"
		cat
	} | "$HELPERS/assemble" >"$1" || bail_out "cannot assemble $1"
}

{
	execute 0 10 10 make; mmap 1 10 10 0x1000; sample 2 10 10
	fork 3 10 11 10; name 4 10 11 worker; sample 5 10 11; mmap 6 10 11 0x8000; munmap 8 10 11 0x8000
	name 9 10 11 idle; sample 10 10 11; quit 11 10 11
	fork 12 10 11 10; sample 13 10 11
	fork 20 20 20 10; sample 21 20 20; execute 22 20 20 cc; mmap 23 20 20 0x1000; sample 24 20 20; quit 25 20 20
	fork 30 20 20 10; execute 31 20 20 ld; mmap 32 20 20 0x9000; quit 33 20 20
	sample 40 10 10 9
} | recording threads.data

is "threads have the samples of script, and the mappings of maps" "$(compared threads.data)" "7 samples 5 mappings"
is "a tid or pid that is used again, and an exec, begin a new track" \
	"$(query '.threads[] | "\(.pid)/\(.tid):\(.processName)/\(.name):\(.samples.time)"')" \
	"10/10:make/make:[2,40] 10/11:make/idle:[5,10] 10/11.1:make/make:[13] 20/20:make/make:[21] 20.1/20.1:cc/cc:[24] 20.2/20.2:ld/ld:[]"
is "each has its lifetime, and that of its process" \
	"$(query '.threads[] | "\(.registerTime)-\(.unregisterTime)/\(.processStartupTime)-\(.processShutdownTime)"')" \
	"0-null/0-null 3-11/0-null 12-null/0-null 20-22/20-22 22-25/22-25 31-33/31-33"
is "a mapping is on the main thread of the process that had the pid then" \
	"$(query '.threads[] | [mappings | .end]')" '["mapped","unmapped"] [] [] ["exec"] ["exit"] ["exit"]'
is "one that is still mapped lasts to the last record" "$(query '.threads[0].markers.endTime')" "[40,8]"
is "a new name is a marker" "$(query '.threads[1].markers | .startTime, (.data[] | .from, .to | str)')" \
	"[4,9] make worker worker idle"
is "a recording that has no date gets none" "$(query .meta.startTime)" 0
is "an event that is no clock is weighed by its period" "$(query "$weights")" "4 samples [7,9]"

# selects NAME OPTION VALUE SAMPLES TRACKS: each track with the addresses of its mappings
selects() {
	is "$1" "$(compared threads.data "$2" "$3") $(query '.threads[] | .name, mappings.address')" "$4 samples $5"
}
selects "--pid selects mappings too" --pid 20 2 "make 0x1000 cc 0x1000 ld 0x9000"
selects "--tid keeps the mappings of the thread's process" --tid 11 3 "make 0x1000 0x8000 idle make"
selects "--comms selects a process from its exec on" --comms cc 1 "cc 0x1000"
selects "and one without samples" --comms ld 0 "ld 0x9000"
selects "and names a track as it was asked for" --comms worker 1 "make 0x1000 0x8000 worker"
selects "--time keeps the mappings that lived then" --time +23ms,+26ms 1 "make 0x1000 cc 0x1000"
is "and cuts the timeline, but not the markers" \
	"$(query '(.meta | .profilingStartTime, .profilingEndTime), .threads[0].markers.startTime')" "23 27 [1]"
selects "and leaves out what lies between its ranges" --time '+1ms,+2ms +39ms,+41ms' 2 "make 0x1000"
selects "also as a percentage" --time 90%-100% 1 "make 0x1000"

# One short gap among long ones must not decide the scale of the graphs.
{ for time in $(seq 0 100 2000) 2001; do sample "$time" 1 1 100; done; } | recording burst.data
profile burst.data
is "the rate of a burst is capped in the graph, but not in the weights" \
	"$(query '.threads[0].samples | .threadCPUDelta[-2:], .weight[-2:]')" "[100,1] [100,100]"

# Odd input
{
	execute 0 1 1 'a%22%5c%ff%0a'; mmap 1 1 1 0x1000 0x7000000000000000 '/%22%5c%fe%1b/CompositorScreenshot'
	sample 2 1 1 0xffffffffffffff; name 3 1 1 '%e2%80%a8%ed%a0%80'; sample 4 -1 -1; sample 5 1 -1
} | recording odd.data
profile --title $'"\xff' odd.data
is "odd bytes stay text" "$(query '.threads[0] | .name, (.markers.data | .[0].file, .[1].from | str)')" \
	'\xe2\x80\xa8\xed\xa0\x80 /"\\\xfe\x1b/CompositorScreenshot a"\\\xff\x0a'
is "huge numbers are capped, and a task that is gone has a track" \
	"$(query '(.threads[0] | mappings.size, .samples.weight[0]), .threads[1:][].tid')" \
	"9007199254740991 9007199254740991 -1 -1.1"
compose empty.data
profile empty.data
is "an empty recording has one track, which the profiler needs" "$(query '.threads[].name')" "[no samples]"

# Files
profile threads.data
"$MMAP3" report -o x.firefox.json threads.data 2>/dev/null
ok ".firefox.json implies the format" cmp x.firefox.json p.json
"$MMAP3" report -o x.json.gz threads.data 2>/dev/null
ok ".json.gz implies it too, and is compressed" cmp <(gzip -dc x.json.gz) p.json
"$MMAP3" report --format firefox -o x.gz threads.data 2>/dev/null
ok "as is any .gz with --format" cmp <(gzip -dc x.gz) p.json
ok "stdout is not" cmp <("$MMAP3" report --format firefox threads.data 2>/dev/null) p.json
"$MMAP3" report -o x.json threads.data
ok ".json stays json" jq -e .rows x.json
ln -s /dev/full full.json.gz
run "$MMAP3" report -o full.json.gz threads.data
like "a compressed file that cannot be written is an error" "$status $err" '^1 .*No space left'

# This machine's kernel, with threads and child processes
if "$MMAP3" check >/dev/null; then
	"$MMAP3" record -g -d -o real.data -- python3 -c 'import subprocess, threading
threading.Thread(target=lambda: sum(range(3000000))).start()
subprocess.run(["sh", "-c", "true | cat"])' 2>/dev/null
	like "a real recording agrees with script and maps" "$(compared real.data)" '^[1-9][0-9]* samples [1-9][0-9]+ mappings$'
else
	skip 'recording' 'perf_event_open() is not allowed here'
fi

tap_done
