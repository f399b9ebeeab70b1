#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Symbols from a real debuginfod, which this test starts and asks over loopback.
# shellcheck disable=SC2317 source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

# debuginfod cannot be told an address to listen on, so it gets a network of its own.
if [ -z "${MMAP3_TEST_OWN_NETWORK-}" ] && unshare -rn ip link set lo up 2>/dev/null; then
	cd "$OLDPWD" && rm -rf "$TMP"
	# shellcheck disable=SC2016
	MMAP3_TEST_OWN_NETWORK=1 exec unshare -rn sh -c 'ip link set lo up && exec "$0"' "$0"
fi
if [ -z "${MMAP3_TEST_OWN_NETWORK-}" ]; then
	skip "debuginfod" "no network namespace to keep its server on loopback"
	tap_done
	exit
fi

unset http_proxy HTTP_PROXY all_proxy ALL_PROXY
export DEBUGINFOD_CACHE_PATH=$TMP/client
server=

tap_cleanup() {
	[ -z "$server" ] || { kill -KILL "$server" && wait "$server"; } 2>/dev/null
}

# Succeeds once our server has the port, and fails if it has given up.
start_server() {
	: >server.log
	debuginfod -F -c 1 -C2 -t 0 -g 0 -d :memory: -p "$1" served >server.log 2>&1 &
	server=$!
	until grep -q 'started http server' server.log; do
		kill -0 $server 2>/dev/null || return 1
		sleep 0.05
	done
}

serves() {
	DEBUGINFOD_CACHE_PATH=$TMP/probe debuginfod-find "$@" >/dev/null 2>&1 ||
		{ rm -rf probe && false; }
}

mkdir served
strip -o served/alpha "$NAMED-alpha"
objcopy --only-keep-debug "$NAMED-alpha" served/alpha.debug
id=$(build_id "$NAMED-alpha")
for port in $(shuf -n 5 -i 20000-30000) none; do
	[ "$port" != none ] || bail_out "debuginfod does not start: $(tail -n 1 server.log)"
	start_server "$port" && break
done
url=http://127.0.0.1:$port
until DEBUGINFOD_URLS=$url serves debuginfo "$id" && DEBUGINFOD_URLS=$url serves executable "$id"; do
	[ $SECONDS -lt 120 ] || bail_out "debuginfod does not serve: $(tail -n 1 server.log)"
	sleep 0.1
done

cp "$NAMED-alpha" prog
record_one alpha.data "$TMP/prog" alpha
cp "$NAMED-bravo" prog
record_one bravo.data "$TMP/prog" bravo
rm prog

is "without DEBUGINFOD_URLS" "$(names alpha.data)" "(not_found)"
export DEBUGINFOD_URLS=$url
is "--no-debuginfod" "$(names --no-debuginfod alpha.data)" "(not_found)"
ok "neither has asked" test ! -e client
is "program and debug file from the server" "$(names alpha.data)" alpha
ok "both were fetched" test -s "client/$id/executable" -a -s "client/$id/debuginfo"
"$MMAP3" archive alpha.data 2>/dev/null
rm -r client
is "an archive has them" "$(names alpha.data.tar.zst)" alpha
ok "so its reader asks no server" test ! -e client
cp served/alpha prog
is "the debug file of a stripped program" "$(names alpha.data)" alpha
ok "the program was not fetched" test ! -e "client/$id/executable"
rm prog
is "an ID that the server lacks" "$(names bravo.data)" "(not_found)"

for kind in executable debuginfo; do
	install -D "$NAMED-alpha" "client/$(build_id "$NAMED-bravo")/$kind"
done
is "a wrong answer is noticed" "$(names bravo.data)" "(other_build_id)"
unlike "the client library is not loaded at start" "$(ldd "$MMAP3")" "debuginfod|curl|libarchive"

# A server that is stopped still accepts connections.
rm -r client
cp "$NAMED-alpha" first
cp "$NAMED-bravo" second
mapping "$TMP/first"
first=("${map[@]}" sample 1 "$(address first alpha)")
record_one both.data "$TMP/second" bravo pid 101 "${first[@]}"
rm first second
kill -STOP "$server"
DEBUGINFOD_TIMEOUT=3 run names both.data
is "a server that has stalled is the reason" "$out" "(stalled) (stalled)"
is "it is waited for once, and that is said" "$(grep -c "waiting for the debuginfod server $url" <<<"$err")" 1

tap_done
