#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# Runs the commands of docs/recipes.md as they stand, with stand-ins for the user's program and for waiting.
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

CGROUP=/sys/fs/cgroup/recipes
mkdir bin
PATH=$TMP/bin:${MMAP3%/*}:$PATH
cat >bin/sleep <<'END'
#!/bin/sh
# The long wait is for a flight recorder, which is ready once it has a file.
while [ "$1" = 600 ] && [ ! -s last.data ]; do /bin/sleep 0.1; done
exec /bin/sleep 1
END
printf '#!/bin/sh\ninstall "%s" server\n' "$NAMED-bravo" >bin/make
chmod +x bin/*

# shellcheck disable=SC2317
tap_cleanup() {
	kill "$pid"
	wait "$pid"
	rmdir "$CGROUP"
}

# recipe HEADING PROGRAM REGEX: the commands under HEADING succeed, and print what REGEX matches
recipe() {
	install "$2" server
	run bash -e -o pipefail -c "$(awk -v heading="## $1" '
		/^## / { here = $0 == heading }
		/^```/ { code = $0 == "```sh"; next }
		here && code' "$ROOT/docs/recipes.md")"
	like "$1" "$status $out$err" "^0 .*$3"
	tried=$((tried + 1))
}

tried=0
# The perf_event controller reaches child cgroups only once another has been enabled.
echo +cpuset >"${CGROUP%/*}/cgroup.subtree_control"
mkdir "$CGROUP"
mkfifo started
"$NAMED-alpha" forever >started &
export pid=$!
read -r <started
echo "$pid" >"$CGROUP/cgroup.procs"

recipe "A live server" "$NAMED-alpha" "$pid +named-alpha +alpha.*Command.* alpha"
recipe "A container" "$NAMED-alpha" 'named-alpha +alpha'
kill -STOP "$pid"
recipe "A slow program" "$NAMED-alpha" 'Symbol and callees.* main.* work.* alpha'
printf '#!/bin/sh\nexec "%s" table.db\n' "$FIXTURES/buffers" >leaky
recipe "A leak" leaky 'table\.db.*Never unmapped.* touch'
recipe "Before and after" "$NAMED-alpha" '( -[0-9.]+m?s [^a-z]*m?s[^a-z]* alpha.* bravo| bravo.* -[0-9.]+m?s [^a-z]*m?s[^a-z]* alpha)'
recipe "Another machine" "$NAMED-alpha" 'server +alpha'
kill -CONT "$pid"
is "those are all" "$tried" "$(grep -c '^## ' "$ROOT/docs/recipes.md")"

tap_done
