#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# A finished file keeps its names while the perf map file grows.
# shellcheck source=tools/tests/perf-map.bash
. "$(dirname "$0")/../perf-map.bash"

require_perf_events

start_flight --switch-output -p $$
start_jit
run_jit
name_code old >"$map"
switch
wait_for has_length 1
name_code new >>"$map"
is 'a later line for its address does not change a finished file' "$(jit_names "${files[0]}")" old=1
run_jit
stop_jit
stop_flight
rm "$map"
is 'nor does it once that line is in the cache' "$(jit_names "${files[0]}")" old=1
is 'the file in which the address was reused has no name for it' "$(jit_names "${files[1]}")" '(reused_address)=1'
copies=("$XDG_CACHE_HOME/perf-mmap3/symbols/v1/perf-map-$jit"/*)
is 'one copy serves both' ${#copies[@]} 1
"$MMAP3" archive -o first.tar.zst "${files[0]}" 2>archive.err
rm -r "$XDG_CACHE_HOME"
is 'an archive has the same name' "$(jit_names first.tar.zst)" old=1

start_flight --switch-output -p $$
start_jit
run_jit
echo '20000000 100 other' >"$map"
switch
wait_for has_length 1
name_code late >>"$map"
run_jit
stop_jit
stop_flight
rm "$map"
is 'a late line names what had no name' "$(jit_names "${files[0]}")" late=1

# Half a line shows that the runtime holds lines back, which may be of code that has run.
start_flight --switch-output -p $$
start_jit
run_jit
printf '%s\n1000' "$(name_code old)" >"$map"
switch
wait_for is_cached "perf-map-$jit"
echo '0000 100 new' >>"$map"
run_jit
stop_jit
stop_flight
is 'lines that were held back count' "$(jit_names "${files[0]}")" '(reused_address)=1'
rm "$map"

tap_done
