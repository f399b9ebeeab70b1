#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# A frozen recording opens and means what it did; dump and maps show it.
# shellcheck source=tools/tests/tap.sh
. "$(dirname "$0")/../tap.sh"

cd "$TMP" || exit 1
frozen=$ROOT/tools/tests/data/format-1.txt
"$HELPERS/assemble" <"$frozen" >mmap3.data || bail_out "cannot assemble"
is "the frozen recording is unedited" "$(cksum <mmap3.data)" "1959340454 2780"

# query JQ-FILTER ARGUMENT...
query() {
	"$MMAP3" "${@:2}" --json | jq -cr "$1" | paste -sd' '
}

# edited SED-SCRIPT: the recording with a change, on stdout
edited() {
	sed "$1" "$frozen" | "$HELPERS/assemble"
}

run "$MMAP3" dump --stats
is "it is whole" "$status $err" "0 "
like "it names its machine, versions and event" "$out" \
	'cmdline: mmap3 record -g -p 100.*hostname: box.*format: 1.*abi: 1.*event: cpu-clock:u'
like "a loss is counted once" "$out" 'lost_records +5.doubtful_samples +1'

is "samples come in time order, marked" \
	"$(query 'select(.type == "SAMPLE") | [.time, .comm, .doubtful]' dump)" \
	'[210,"server",false] [310,"server",false] [410,"server",true] [610,"server",false]'
is "--file-order keeps the stored order" \
	"$(query 'select(.time >= 200 and .time < 400) | .time' dump --file-order)" \
	"210 310 200 300 300"
is "MMAP3 has the ABI's field names" \
	"$(query 'select(.time == 200) | [.pid, .tid, .addr, .len, .pgoff, .maj, .min, .ino,
		.ino_generation, .prot, .flags, .build_id_size, .build_id_state, .origin,
		.build_id[36:], .filename]' dump)" \
	'[100,100,5242880,4096,0,8,1,12,7,5,2,32,"TRUNCATED","MMAP","ff00","/lib/long.so"]'
is "so has MUNMAP" "$(query 'select(.type == "MUNMAP") | [.addr, .len, .reason]' dump)" \
	'[5242880,4096,"REPLACED"]'
like "a call chain keeps all 64 bits" "$("$MMAP3" dump --json)" \
	'"callchain":\[18446744073709551104,5242896,4194336\]'

is "maps at a time" "$(query .ino maps --pid 100 --time 299)" "11 12 0"
is "that time is included" "$(query .ino maps --pid 100 --time 0.0000003)" "11 13 0"
is "maps shows doubt" "$(query .doubtful maps --pid 100 --time 420)" "true true true"
is "without a time, a process is as it was last" "$(query '[.ino, .exited]' maps --pid 100)" \
	"[11,true]"
is "the vDSO and the kernel have their IDs" \
	"$(query 'select(.ino == 0) | .build_id' maps --time 150)" "0d500d50 c0ffee00"
like "the text has /proc's columns" "$("$MMAP3" maps)" \
	'000000400000-000000402000 r-xp 00001000 08:01 11 +0001020304[0-9a-f]{30} /bin/server'
run "$MMAP3" maps --pid 100 --time 701
like "a process that is gone is an error" "$status $err" '^1 .*no process 100 at that time'

escaped='/a b;\x0a<"\\\x1b[2J\xffé'
is "a hostile name stays text in dump" "$("$MMAP3" dump | grep -cF "$escaped")" 1
is "and in maps" "$("$MMAP3" maps --time 300 | grep -cF "$escaped")" 1
is "and in JSON" "$("$MMAP3" maps --time 300 --json | jq -r 'select(.ino == 13).filename')" \
	$'/a b;\n<"\\\e[2J\\xffé'

is "file mode is read from a pipe too" "$(edited '' | "$MMAP3" dump --stats -)" \
	"$("$MMAP3" dump --stats)"

run "$MMAP3" dump --stats <(edited 's/q:@table-@data/q:0/; s/^q:0x1008/q:0/; /q:5 q:0 z:16/,/^@end/d')
like "a killed recorder's file gives its records and status 3" "$status $err $out" \
	'^3 .*never finished.*event: cpu-clock:u.*SAMPLE +4'
run "$MMAP3" dump --stats <(edited 's/^(:68:0 )/& (:40:0 z:32 ) (:200:0 q:1 ) (:65:0 x:4d4d4150334e4f54 q:99 z:64 )/')
like "unknown records and notes are skipped" "$status $out" '^0 .*SAMPLE +4.*UNKNOWN +6'
run "$MMAP3" dump --stats <(edited 's/^q:0x1008 z:24/q:0x1008 z:16 q:1/; s/^@table.*/& q:0 q:8/')
is "so is an unknown feature" "$status" 0
run "$MMAP3" dump --stats <(edited 's/q:210 q:3/q:210 q:-1/')
like "a malformed record is left out and reported" "$status $err $out" \
	'^3 .*malformed SAMPLE.*SAMPLE +3'
for key in format abi; do
	run "$MMAP3" dump <(edited "s/$key%001/$key%002/")
	like "a newer $key is refused" "$status $err" "^1 .*$key revision 2.*newer mmap3"
done

tap_done
