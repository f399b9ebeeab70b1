#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# From mmap3 record to mmap3 report, with programs that are replaced, deleted,
# hidden in containers or made up as they run. alpha and bravo have their
# functions at the same addresses, so a mix-up would show.
# shellcheck disable=SC2016,SC2317 source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

DIR=$SCRATCH/symbols
mkdir "$DIR" && cd "$DIR" || exit 1
export CACHE NAMED FIXTURES

# kept PATTERN: waits until the helper has copied a file.
kept() {
	until compgen -G "$CACHE/$1@*" >/dev/null; do
		[ "$SECONDS" -lt 120 ] || return 1
		sleep 0.05
	done
}

# held: waits until the recorder has a perf map file open.
held() {
	until find "/proc/$1/fd" -lname '*/perf-*.map' | grep -q .; do
		[ "$SECONDS" -lt 120 ] || return 1
		sleep 0.05
	done
}
export -f kept held

# record SCRIPT [OPTION...]: starts with an empty cache.
record() {
	rm -rf "$MMAP3_CACHE"
	"$MMAP3" record -e cpu-clock:u -F 1000 "${@:2}" -- bash -ec "$1"$'\nexit' >out 2>err ||
		diag "$(<err)"
}

# members REGEX NAME...: of each matching line of JSON. jq is too slow to start here.
members() {
	awk -v pattern="$1" -v names="${*:2}" '$0 ~ pattern {
		for (i = 1; i <= split(names, name, " "); i++) {
			match($0, "\"" name[i] "\": ?(\"[^\"]*|[^\",}]*)")
			value = substr($0, RSTART, RLENGTH)
			sub(/^[^:]*: ?"?/, "", value)
			printf "%s%s", (i > 1 ? "\t" : ""), value
		}
		print ""
	}'
}

json() {
	"$MMAP3" report --format json "$@"
}

# hot names|ids [OPTION...]: for each process in turn, its busiest row in a file of ours.
hot() {
	json --sort pid,sym "${@:2}" |
		members "\"pid\".*\"file\": \"($DIR|/memfd:)" pid symbol status build_id |
		sort -snu | awk -F'\t' -v show="$1" '{
			printf "%s%s%s", (NR > 1 ? " " : ""), ($2 == "null" ? "(" $3 ")" : $2),
				(show == "ids" ? "=" $4 : "")
		}'
}

alpha=$(build_id "$NAMED-alpha")
bravo=$(build_id "$NAMED-bravo")

cp "$NAMED-alpha-noid" prog
record './prog; kept "inode-$(stat -c %i prog)/*"; rm prog; cp "$NAMED-bravo-noid" prog; ./prog'
is "no ID, one path, two programs" "$(hot ids)" "alpha=null bravo=null"
is "without the cache, the first has no symbols" "$(hot names --no-cache)" \
	"(other_inode) bravo"
record './prog; kept "inode-$(stat -c %i prog)/*"; cp "$NAMED-alpha-noid" prog; ./prog'
is "no ID, overwritten in place" "$(hot names)" "bravo alpha"
is "without the cache, the change is noticed" "$(hot names --no-cache)" "(changed) alpha"

cp "$NAMED"-alpha-{section,id8,id16,id20,id32} "$NAMED"-{alpha,bravo}-twin .
programs=(named-alpha-{section,id8,id16,id20,id32} named-{alpha,bravo}-twin)
record "$(printf './%s; ' "${programs[@]}")" -N
want=$(for program in "${programs[@]}"; do
	echo "${program:6:5}=$(build_id "$program")"
done | xargs)
is "an ID in no segment, IDs of four lengths from three linkers, one ID twice" \
	"$(hot ids)" "$want"
is "what the kernel made of the first five" \
	"$(json | members "-(section|id).*_state" file build_id_state | sort | cut -f2 | xargs)" \
	"OK OK TRUNCATED OK ABSENT"
ok "-N keeps nothing" test ! -e "$CACHE"

cp "$NAMED-alpha" prog
record "./prog; kept '$alpha/*'; cp '$NAMED-bravo' prog; ./prog; kept '$bravo/*'
	rm prog; cp '$NAMED-alpha' prog; ./prog; rm prog"
is "overwritten, then a recycled inode, then gone" "$(hot ids)" \
	"alpha=$alpha bravo=$bravo alpha=$alpha"
cp "$NAMED-bravo" prog
is "without the cache, never the other's symbols" "$(hot names --no-cache)" \
	"(other_build_id) bravo (other_build_id)"

for variant in "" -noid; do
	rm prog
	cp "$NAMED-alpha$variant" prog
	exec {started}< <(exec ./prog forever)
	pid=$!
	read -r -u "$started"
	rm prog
	cp "$NAMED-bravo$variant" prog
	record 'kept "*/*"' -p $pid
	kill $pid
	wait $pid
	is "attached to a program$variant that was replaced" "$(hot ids)" \
		"alpha=$(build_id "$NAMED-alpha$variant" | grep . || echo null)"
done

mkdir lower merged
upper=$(mktemp -d)
mkdir "$upper"/{files,work}
cp "$NAMED-alpha-noid" lower/below
cp "$NAMED-bravo-noid" lower/above
mount -t overlay -o "lowerdir=lower,upperdir=$upper/files,workdir=$upper/work" none merged
touch merged/above
record 'merged/below; merged/above' -N
is "overlayfs, lower and copied up, by inode alone" "$(hot names)" "alpha bravo"
identity=("below.*_state" maj min ino symbols_from)
live=$(json | members "${identity[@]}")
exec {started}< <(exec merged/below forever)
pid=$!
read -r -u "$started"
record '"$NAMED-alpha"' -N -p $pid
kill $pid
wait $pid
is "overlayfs, the same in a snapshot" "$(json | members "${identity[@]}")" "${live:-none}"
umount merged
rm -r "$upper"

mkdir app
cp "$NAMED-bravo" app/prog
record "kept '$alpha/*' | unshare -mpf sh -c '
	mount -t tmpfs none app && cp $NAMED-alpha app/prog && exec app/prog hold'; app/prog"
is "a container that has gone, and the host's file at its path" "$(hot ids)" \
	"alpha=$alpha bravo=$bravo"
is "without the cache, not the host's symbols" "$(hot names --no-cache)" \
	"(other_build_id) bravo"

cp "$NAMED"-{alpha,bravo}-so "$FIXTURES/loader" .
record './loader plugins ./named-alpha-so ./named-bravo-so' -N
is "the plugins took turns at one address" "$(sort -u out | wc -l)" 1
swap=$("$MMAP3" dump --json | members 'MMAP3.*bravo-so' time | head -n 1)
is "each sample goes to the plugin of its time" \
	"$(hot names --time ",$swap") $(hot names --time "$swap,")" "alpha bravo"

jit="void [App] Program::Hot(int)"
record "./loader jit </dev/null; kept '$alpha/*' | ./loader memfd '$NAMED-alpha' hold"
rm "/tmp/perf-$(<out).map"
is "JIT code in a memfd, and a program run from one" "$(hot ids)" "$jit=null alpha=$alpha"
record 'held $PPID | unshare -mpf sh -c "mount -t tmpfs none /tmp && exec ./loader jit"'
is "the perf map file of a container" "$(hot names)" "$jit"

# The recorder follows no link, so the file appears only when the process has ended, as a JVM's may.
record 'until find /proc/$PPID/fd -lname /tmp | grep -q . || [ $SECONDS -gt 120 ]; do sleep 0.05; done |
	unshare -mpf sh -c "mount -t tmpfs none /tmp; ln -s later /tmp/perf-4.map
		./loader jit; mv /tmp/later /tmp/perf-4.map"'
is "and one that is written at the exit" "$(hot names)" "$jit"

mkfifo jit-input jit-output
exec {jit_input}<>jit-input {jit_output}<>jit-output
record 'unshare -mpf sh -c "mount -t tmpfs none /tmp && exec ./loader jit" <jit-input >jit-output &
	read -r <jit-output' -N {jit_input}>&-
is "and, without the cache, that of one which still runs" "$(hot names)" "$jit"
exec {jit_input}>&- {jit_output}>&-

touch -d '1 hour ago' "/tmp/perf-$$.map"
record true -N -p $$
rm "/tmp/perf-$$.map"
like "an attach notes a file that is older than its process" "$("$MMAP3" dump | grep stale_perf_maps)" "value=$$"

nasty=$'a b;\n<i>\xff'
cp "$NAMED-alpha" "$nasty"
record './a\ b*' -g
like "an odd name, folded" "$("$MMAP3" report --format folded 2>&1)" \
	'a b\\x3b\\x0a<i>\\xff;[^ ]*main;([a-z_]+;)*alpha [0-9]'
"$MMAP3" report -o odd.svg 2>/dev/null
ok "an odd name, SVG" xmllint --noout odd.svg

# busiest FILE [OPTION...]
busiest() {
	json --sort sym --no-children "${@:2}" | grep -F "\"$1\"" | members '"symbol"' symbol |
		head -n 1
}

# samples_in SYMBOL: counts the samples between it and the next function of /proc/kallsyms.
samples_in() {
	{
		awk '$2 ~ /^[tTwW]$/ { print $1, "function", $3 }' /proc/kallsyms
		"$MMAP3" dump | sed -n 's/.* SAMPLE misc=0x1 .* ip=0x\([0-9a-f]*\) .*/\1 sample/p'
	} | LC_ALL=C sort | awk -v want="$1" '
		$2 == "sample" { count += inside; next }
		$1 "" != start { start = $1 ""; inside = 0 }
		$3 == want { inside = 1 }
		END { print count + 0 }'
}

"$MMAP3" record -e cpu-clock -F 1000 -- bash -c '"$NAMED-alpha" clock
	dd if=/dev/zero of=/dev/null bs=1M count=200' 2>/dev/null
like "the vDSO" "$(busiest '[vdso]')" '^(__vdso_|__kernel_)?(time|gettimeofday)$'
symbol=$(busiest '[kernel.kallsyms]')
reported=$(json --sort sym --no-children | grep -F "\"symbol\": \"$symbol\"" |
	sed -n '1s/.*"self": \([1-9][0-9]*\),.*/\1/p')
is "the kernel's busiest function has the samples that /proc/kallsyms puts there" \
	"$symbol ${reported:-none}" "$symbol $(samples_in "$symbol")"
is "the running kernel gives the same as its copy" "$(busiest '[kernel.kallsyms]' --no-cache)" \
	"$symbol"
is "both were kept" "$(json | grep -Ec "\"\[(vdso|kernel.kallsyms)\]\".*_from\": \"$CACHE")" 2

tap_done
