#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# A file system whose server has stopped holds up no command for ever. Each says what it
# waits for, and ends on Ctrl-C. A command that hangs here runs into the suite's time limit.
# shellcheck disable=SC2317
if [ -z "${MMAP3_TEST_OWN_MOUNTS-}" ] && [ -w /dev/fuse ]; then
	[ "$EUID" = 0 ] && way=-m || way=-rm
	! unshare "$way" true || MMAP3_TEST_OWN_MOUNTS=1 exec unshare "$way" "$0"
fi
# shellcheck source=tools/tests/record.bash
. "$(dirname "$0")/../record.bash"

require_perf_events
if [ -z "${MMAP3_TEST_OWN_MOUNTS-}" ]; then
	skip 'waits' 'FUSE cannot be mounted here'
	tap_done
fi

# The overlay counts as remote too, and must not be given up with the server.
mkdir lower upper work overlay
mount -t overlay none -o lowerdir=lower,upperdir=upper,workdir=work overlay
mkdir overlay/served
ln -s overlay/served served
start_server overlay/served

tap_cleanup() {
	remove_server
	umount -ql overlay
}

cp "$A" overlay/healthy
start_target "load $TMP/served/lib" 'fault 1'
stop_server
"$MMAP3" record "${FAULTS[@]}" -p "$target" --ready-fd 3 3>ready 2>recorder.err &
recorder=$!
read -r -t "$PATIENCE" <ready || bail_out "record: $(<recorder.err)"
tell 'fault 100' fork 'fault 10' fork 'fault 10' "load $TMP/overlay/healthy" 'fault 10'
stop_recorder
expect 'Ctrl-C ends a recording of a library on the server, and it is whole' status=0 'event page-faults:u>99'
like 'the recorder says what it waits for' "$err" "waiting for the file system of $TMP/overlay/served/lib"
unlike 'and does not blame a mount that answers' "$err" healthy
like 'and names the file that it could not keep' "$status $err" \
	'^0 .*served/lib in the cache: its file system does not answer'

run "$MMAP3" report --no-cache
like 'a report waits aloud, gives up, and names the reason' "$status $err $out" \
	"^0 .*waiting for the file system of $TMP/overlay/served/lib.*served/lib: a file system or a server did not answer"
like 'it names what is on other mounts' "$out" 'healthy +touch'
is 'and waits once' "$(grep -c waiting <<<"$err")" 1

# interrupted NAME MESSAGE ARG...: the command says MESSAGE, and then ends on Ctrl-C.
interrupted() {
	: >recorder.err
	env --default-signal=INT "$MMAP3" "${@:3}" >/dev/null 2>recorder.err &
	recorder=$!
	wait_for said 1 "$2"
	kill -INT "$recorder"
	wait_recorder
	like "$1" "$status" '^(1|130)$'
}

interrupted 'Ctrl-C ends that wait' 'waiting for the file system' report --no-cache
interrupted 'and one for the recording itself' 'waiting for the file system of served/data' dump served/data
interrupted 'for --symfs' 'waiting for the file system of served/root' report --symfs served/root
interrupted 'for the output of record' 'waiting for the file system of served/out' record -o served/out -- true
interrupted 'for the command to be recorded' 'waiting for the file system of served/program' \
	record -N -o other.data -- served/program
mkfifo unwritten
interrupted 'and for a pipe that nobody opens' 'waiting for the other end of unwritten' maps unwritten

XDG_CACHE_HOME=$TMP/served/cache run "$MMAP3" record "${FAULTS[@]}" -- "$TARGET" <<<"load $A"$'\nfault 100'
learn
expect 'a recording goes on without a cache that has stalled' status=0 'in a=100'
like 'and says so' "$status $err" '^0 .*not keeping the sampled files: symbol cache: a file system does not answer'

tap_done
