#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Values as people type them are accepted, or refused with the cause. A result that is
# empty or misleading says so.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

mapping "$NAMED-alpha"
at=$(address "$NAMED-alpha" alpha)
compose mmap3.data time 5000000000 comm first "${map[@]}" sample 1 "$at" \
	time 6000000000 fork 101 comm 'Web Content' sample 2 "$at" \
	time 7000000000 fork 102 comm a_very_long_nam sample 4 "$at"

# selects COUNT OPTION...
selects() {
	run "$MMAP3" report --format json "${@:2}"
	is "$(printf '%q ' "${@:2}")" "$status $(jq .samples <<<"$out")$err" "0 $1"
}

# says NAME STATUS MESSAGE ARG...
says() {
	run "$MMAP3" "${@:4}"
	like "$1" "$status $err" "^$2 .*$3"
}

selects 3 --comms 'first, Web Content'
selects 4 --comms a_very_long_name_that_the_kernel_cut
selects 3 --pid '100 101'
selects 5 --pid $'100,\n102\n'
selects 7 --sort ' Comm, Symbol' --percent-limit '1 %'
selects 2 --time '5.5, 6.5'
says "a name that no sample has" 0 "no sample has the name 'frist'; some have first" report -c frist
says "a pid that none has, beside one that some have" 0 'no sample has the pid 7;' report --pid 100,7
says "filters that exclude each other" 0 'no sample matches all' report --pid 100 -c 'Web Content'
says "times from the start of the recording" 0 'samples from 5\.0+ to 7\.0+' report --time 0.1,0.5
like "which dump --stats shows too" "$("$MMAP3" dump --stats)" 'sampled: .*5\.0+.*7\.0+'

for name in x.html x.txt.gz; do
	says "-o $name" 2 'that of no format; give --format' report -o $name
done
echo earlier >out.txt
run sh -c 'trap "" XFSZ; ulimit -f 0; "$0" report -o out.txt 2>&1 | cat' "$MMAP3"
is "an output that cannot be written leaves the earlier one, and no other" "$(cat out.txt*)" earlier
ln out.txt linked.txt
"$MMAP3" report -o out.txt
like "an output keeps its other names" "$(cat linked.txt out.txt.*  2>/dev/null)" '^# 7 samples'
ln -s /dev/stdout stdout.txt
{ "$MMAP3" report -o stdout.txt; echo after; } >>appended
like "a link to /dev/stdout is written in place" "$(<appended)" '^# 7 samples.*after$'

compose empty.data "${map[@]}"
like "a recording without samples" "$("$MMAP3" report empty.data)" 'there are no samples: the program may'

compose throttled.data "${map[@]}" sample 1 "$at" throttle throttle info running.0 40
like "throttling is noted" "$("$MMAP3" report throttled.data)" 'throttled the sampling 2 times'
like "and multiplexing" "$("$MMAP3" report throttled.data)" 'multiplexed: it had a counter for only 40%'
says "also where the format has no room for it" 0 'throttled' report --format folded throttled.data

"$MMAP3" report -o out.pprof 2>/dev/null
is "pprof has the duration" "$(gzip -dc out.pprof | protoc --decode_raw | sed -n 's/^10: //p')" 2000000000
like "and the start" "$(gzip -dc out.pprof | protoc --decode_raw | sed -n 's/^9: //p')" '^1[0-9]{18}$'
"$MMAP3" convert 2>/dev/null
like "perf finds the first half of a converted file" \
	"$(perf report -i perf.data --stdio -n --sort comm --no-children -g none --time 0%-49% 2>&1)" '100\.00% +1 +first'

# The last CPU's ring is written after more samples than a reader queues.
chain=$at$(printf ",$at%.0s" {1..120})
compose late.data time 1 "${map[@]}" time 3 sample 280000 "$chain" time 2 anon "${map[4]}" "${map[5]}"
is "a mapping that is written very late is put in order" "$(names late.data)" "(no_perf_map)"
run sh -c '"$0" convert -o - late.data | "$0" report -' "$MMAP3"
like "and where that cannot be done, it is said" "$out$err" 'came too late to be put in order'
rm late.data

if ! "$MMAP3" check >/dev/null; then
	skip 'recording' 'perf_event_open() is not allowed here'
	tap_done
fi

for size in 2GB 1.5G '500 MiB' 64m; do
	MMAP3_CACHE_LIMIT=$size run "$MMAP3" record -q -- true
	first=$status$err
	run "$MMAP3" record -q --cache-limit "$size" -- true
	is "a cache limit of $size, in the variable and in the option" "$first $status$err" "0 0"
done
MMAP3_CACHE_LIMIT=lots says "one that is no size" 0 'MMAP3_CACHE_LIMIT is not a size' record -- true

sleep 600 &
first=$!
sleep 600 &
run "$MMAP3" record -N -p "$first $!" -e 'page-faults:u, cpu-clock:u' -- true
kill $first $!
like "the output of pidof, and blanks between events" "$status $("$MMAP3" dump --stats)" \
	'^0 .*event: page-faults:u.*event: cpu-clock:u'

# shellcheck disable=SC2016
run "$MMAP3" record -N -- sh -c 'kill -USR2 $PPID'
is "SIGUSR2, which makes perf start another file, does no harm" "$status" 0

"$MMAP3" record -q -N -d -e page-faults:u -c 1 -- true
"$MMAP3" convert 2>/dev/null
ok "perf takes a recording of data addresses" perf report -i perf.data --stdio --mem-mode

tap_done
