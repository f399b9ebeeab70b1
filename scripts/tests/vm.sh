#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# scripts/vm gives the guest what it promises, and fails what it should.
# shellcheck disable=SC2016

. "$(dirname "$0")/../../tools/tests/tap.sh"

"$ROOT/scripts/kernel" patched >/dev/null || bail_out "no kernel"

vm() {
	"$ROOT/scripts/vm" --timeout 600 "$@"
}

here="$TMP/it's here"
mkdir -p "$here" "$TMP/out,put"
cd "$here" || exit
echo seen >file
head -c 3000000 /dev/urandom >"$TMP/random"
words=('' 'a b' "'\"\\" '$(false) `false` *' $'line\n\tbreak\n')

vm --rw "$TMP/out,put" --stdin --cpus 3 --env 'GIVEN=a b' -- bash -c '
	cat; echo error >/dev/stderr
	cd "$0" && printf "<%s>" "$@" >words
	exec >facts 2>&1
	cd - && cat file && echo "$GIVEN $(id -u) $(nproc)"
	for dir in /tmp "$SCRATCH" /dev/shm /dev/pts /sys/fs/cgroup; do findmnt -no FSTYPE "$dir"; done
	touch new /usr/new 2>&1 | grep -c Read-only
	unshare -U true && echo unshared
	sleep 10000 >/proc/1/root/run/vm/stdout &
	exit 7' "$TMP/out,put" "${words[@]}" <"$TMP/random" >"$TMP/stdout" 2>"$TMP/stderr"
is "a failing command's status is passed on, whatever it left running" $? 7
ok "standard input and output carry any bytes" cmp "$TMP/random" "$TMP/stdout"
is "standard error stays apart" "$(grep -v '^vm: \|^deps: ' "$TMP/stderr")" error
is "arguments arrive as they are" "$(cat "$TMP/out,put/words")" "$(printf '<%s>' "${words[@]}")"
is "directory, options and mounts are as promised" "$(paste -sd' ' "$TMP/out,put/facts")" \
   "$here seen a b 0 3 tmpfs ext4 tmpfs devpts cgroup2 2 unshared"

run vm -- sh -c 'echo "<4>WARNING: CPU: 0 at a test" >/dev/kmsg'
like "a warning fails a command that succeeded" "$status $err" '^121 .*WARNING: CPU: 0 at a test'
run vm -- sh -c 'echo c >/proc/sysrq-trigger'
like "a panic fails" "$status $err" '^122 .*Kernel panic'
run vm -- sh -c 'echo b >/proc/sysrq-trigger'
like "a missing status fails" "$status $err" '^123 .*without an exit status'
run vm --timeout 3 -- sleep 10000
like "a hang fails" "$status $err" '^124 .*no end after 3 seconds'
vm -- yes | head -n 1 >/dev/null
is "a closed pipe ends the guest" "${PIPESTATUS[0]}" 141
run vm --cpus many -- true
like "a bad option is named" "$status $err" "^125 .*--cpus cannot be 'many'"
run vm --cpus 3 --append nr_cpus=2 -- echo ran
like "a kernel that misses a CPU runs nothing" "$status $out|$err" '^125 \|.*found only 2 of 3 CPUs'
run vm --image "$here/file" -- true
like "QEMU's own failure is shown" "$status $err" '^125 .*QEMU failed: .'

printf '#!/bin/sh\necho 1..1; echo ok; echo "<1>BUG: a test" >/dev/kmsg\n' >warns
chmod +x warns
MMAP3_BUILD=$TMP/build run "$ROOT/scripts/run-suite" test patched "$here/warns"
like "a warning fails a suite that passed, and is pinned on its test" "$status $out" \
     '^1 ok .*FAIL .*running warns.*BUG: a test'
like "the summary keeps the cause" "$(cat "$TMP/build/test-logs/test/failures")" 'status 121.*BUG: a test'

# With jump labels this meets QEMU's race.  The output rules out a silent second boot.
"${CC:-cc}" -Wall -Wextra -Werror -o flip-keys "$ROOT/scripts/tests/flip-keys.c" || bail_out "no flip-keys"
run vm -- sh -c 'echo begun; ./flip-keys'
is "a guest survives the flipping of static keys" "$status $out" "0 begun"

# As QEMU's race does, in the first boot only: the guest reads the host's files.
cat >stale <<-END
	#!/bin/sh
	echo 1..1
	! grep -qs 'going on' "$PWD/said" || exec echo ok
	echo '<0>Oops: int3: 0000' >/dev/kmsg; echo '<0>Code: 0f <1f> 44' >/dev/kmsg
	echo b >/proc/sysrq-trigger
END
chmod +x stale
MMAP3_ACCEL=tcg MMAP3_BUILD=$TMP/build "$ROOT/scripts/run-suite" test patched "$here/stale" >said
like "after a crash of QEMU's making a suite goes on, saying so" "$? $(cat said)" '^0 note .*ok +test/stale'

# run_crashing FIRST ARG...: runs vm with a QEMU that runs FIRST and dies in its first boot.
run_crashing() {
	local qemu

	qemu=qemu-system-$(uname -m)
	rm -rf "$TMP/crash"
	mkdir "$TMP/crash"
	cat >"$TMP/crash/$qemu" <<-END
		#!/bin/sh
		real() { PATH=\${PATH#*:} $qemu "\$@"; }
		mkdir "$TMP/crash/once" 2>/dev/null || { real "\$@"; exit; }
		$1
		kill -SEGV \$\$
	END
	chmod +x "$TMP/crash/$qemu"
	PATH=$TMP/crash:$PATH run vm --accel tcg "${@:2}"
}

run_crashing 'echo booting >console' -- echo ran
like "after QEMU has died in the boot there is another" "$status $out $err" '^0 ran vm: QEMU died of SIGSEGV.*again$'
run_crashing 'echo booting >console' --rw "$TMP/out,put" -- true
like "but not unasked, if the host may have changed" "$status $err" '^120 .*QEMU died of SIGSEGV'
run_crashing 'echo "BUG: a test" >console' --retry -- true
like "QEMU's death does not hide a warning" "$status $err" '^121 .*BUG: a test'
run_crashing 'real "$@"' --retry -- sh -c 'exit 7'
is "nor a status" "$status $err" "7 "

# shellcheck source=scripts/lib/console.sh
. "$ROOT/scripts/lib/console.sh"
for line in 'BUG: KASAN: slab-use-after-free in f+0x1/0x2' \
	    'BUG: sleeping function called from invalid context at mm/a.c:1' \
	    'WARNING: possible circular locking dependency detected' \
	    'UBSAN: shift-out-of-bounds in a.c:1:2' \
	    'INFO: task a:1 blocked for more than 120 seconds.' \
	    'rcu: INFO: rcu_preempt detected stalls on CPUs/tasks:' \
	    'rcu: INFO: rcu_preempt self-detected stall on CPU' \
	    'kmemleak: 2 new suspected memory leaks (see /sys/kernel/debug/kmemleak)'; do
	like "a warning: $line" "$line" "$WARNING"
done
for console in 'Oops: int3\nCode: c3 cc <cc>' 'WARNING: a\nOops: int3\nCode: 0f <1f>' 'Oops: 0000\nCode: 0f <1f>'; do
	run stale_breakpoint <(printf '%b\n' "$console")
	is "QEMU is not blamed for: $console" "$status" 1
done
unlike "an injected fault is none" 'FAULT_INJECTION: forcing a failure. Call Trace:' "$WARNING|$OOPS"

tap_done
