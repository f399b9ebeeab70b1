#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Building the user's own tree and configuration, and refusing what cannot be honoured.
# shellcheck disable=SC2016

. "$(dirname "$0")/fake-project"

# This "kernel" is its sources, joined.  Its kconfig keeps the last line for each
# option and knows no CONFIG_RUST.  Like kbuild, it refuses a tree that was built in.
own="$HOME/my linux"
fake_kernel "$own" 9.5.0
cat >>"$own/Makefile" <<-'END'
	C = $(O)/$(KCONFIG_CONFIG)
	tinyconfig: ; : >$(C)
	olddefconfig: ; tac $(C) | awk -F'[ =]' '!/RUST/ && !seen[/^\043/ ? $$2 : $$1]++' >$(C).t; mv $(C).t $(C)
	mrproper: ; rm -rf .config include/config
	bzImage: $(O)/arch/x86/boot/bzImage ; test ! -e .config; touch $(O)/System.map
	$(O)/arch/x86/boot/bzImage: kernel/*.c ; mkdir -p $(@D); cat $^ >$@
END
ln -s "$(command -v true)" "$TMP/x86_64-linux-gnu-gcc"
sed -i '/^any-config/d' "$PROJECT/scripts/data/packages"
echo 'any-config make:make' >>"$PROJECT/scripts/data/packages"
fake_series
export PATH=$PATH:$TMP

kernel() {
	run project_make kernel ARCH=x86_64 "$@"
}

# refused NAME MESSAGE MAKE-ARGUMENT...
refused() {
	run project_make "${@:3}"
	like "$1" "$status $err" "^2 .*$2"
}

refused "a tree without the series is told so" 'lacks the MMAP3 series.*make apply' run_tests KERNEL="$own"
refused "and a directory that is no tree" 'not a Linux source tree' run_tests KERNEL="$TMP"

mkdir -p "$own/include/uapi/linux" "$own/include/config"
echo PERF_RECORD_MMAP3 >"$own/include/uapi/linux/perf_event.h"
echo 'my change' >>"$own/kernel/core.c"
echo CONFIG_MINE=y >"$own/.config"
before=$(contents "$own")
kernel KERNEL="$own"
ok "a tree is built as it stands, even one that was built in" grep -q 'my change' "$out"
is "and is not written to" "$(contents "$own")" "$before"
first=$out

# shellcheck disable=SC2088
kernel KERNEL='~/my linux'
is "a ~ that the shell left alone is the home directory" "$out" "$first"
sed -i 's/my change/my second/' "$own/kernel/core.c"
touch -d 2001-01-01 "$own/kernel/core.c"
kernel KERNEL="$own"
ok "a change is built, whatever the file's time" grep -q 'my second' "$out"

cat >"$TMP/config" <<-'END'
	CONFIG_EXT4_FS=m
	# CONFIG_FUSE_FS is not set
	CONFIG_MINE=y
	CONFIG_RUST=y
	CONFIG_SYSTEM_TRUSTED_KEYS="debian/keys.pem"
	CONFIG_MODULE_SIG_KEY="/dev/null"
END
kernel KERNEL="$own" CONFIG="$TMP/config"
config=${out%/*}/config
is "a configuration keeps its options and its modules, and gains what the tests need" \
	"$(grep -E 'EXT4_FS|FUSE_FS|MINE|KEY' "$config" | sort | xargs)" \
	"CONFIG_EXT4_FS=m CONFIG_FUSE_FS=y CONFIG_MINE=y CONFIG_MODULE_SIG_KEY=/dev/null"
like "what is added and lost is said" "$err" 'debian/keys.pem.*adding to .*CONFIG_FUSE_FS.*1 options of .* are off'

{ printf '\xef\xbb\xbf'; sed 's/$/ \r/' "$TMP/config"; } | gzip >"$TMP/config.gz"
kernel KERNEL="$own" CONFIG="$TMP/config.gz"
ok "compressed and saved on Windows, it gives the same" cmp "$config" "${out%/*}/config"

echo CONFIG_ARM64=y >"$TMP/arm64"
refused "another architecture's is refused" 'for arm64, not x86_64' kernel ARCH=x86_64 CONFIG="$TMP/arm64"
refused "so is another file" 'not a kernel configuration' run_tests CONFIG="$own/Makefile"
refused "and a missing one" 'cannot read the configuration' deb CONFIG="$TMP/absent"

is "the fragment changes nothing but what the series needs" \
	"$(grep -v '^#' "$ROOT/Kconfig.fragment")" CONFIG_PERF_EVENTS=y

for case in 'demo KERNEL' 'stress IMAGE' 'all CONFIG' 'check-platforms TESTS' 'run_tests PLATFORMS'; do
	refused "make ${case/ / refuses }" "cannot honour ${case#* }" "${case% *}" "${case#* }=x"
done
refused "make demo refuses another ARCH" 'cannot honour ARCH' demo ARCH=s390x
ok "but no target refuses this machine's" project_make help ARCH="$(uname -m)"
ok "or one that comes with its compiler" project_make help ARCH=s390x CC=s390x-linux-gnu-gcc
IMAGE=debian:12 run project_make run_tests TESTS=nothing
like "a variable of the environment is left alone, saying so" "$err" "ignoring IMAGE.*no test matches"

image=$own/Makefile
refused "IMAGE with KERNEL" 'takes no KERNEL' run_tests IMAGE="$image" KERNEL="$own"
refused "LIVE with IMAGE" 'takes no KERNEL, CONFIG, IMAGE' run_tests LIVE=1 IMAGE="$image"
refused "LIVE=yes" 'LIVE must be 1 or 0' run_tests LIVE=yes
refused "MODULES alone" 'needs the IMAGE' run_tests MODULES="$TMP"
refused "BASE with KERNEL" 'cannot go with KERNEL' run_tests KERNEL="$own" BASE=9.1
refused "a missing image" "no kernel image" run_tests IMAGE="$TMP/absent"
refused "tests that would not use the kernel" 'none of these' run_tests IMAGE="$image" TESTS=workbench
refused "an unknown platform" "no platform 'vax'" check-platforms PLATFORMS=vax

# LIVE=1, with a made-up selftest that shows what it is allowed, and a made-up dmesg.
mkdir -p "$PROJECT/selftests" "$TMP/programs" "$TMP/bin"
touch "$PROJECT/selftests/a_test.c" "$TMP/log"
script() {
	printf '#!/bin/sh\n%s\n' "$2" >"$1"
	chmod +x "$1"
}
script "$PROJECT/scripts/selftests" "echo '$TMP/programs'"
script "$PROJECT/scripts/deps" true
script "$TMP/bin/dmesg" "cat '$TMP/log'"
script "$TMP/programs/has_series" 'echo "the kernel has no attr.munmap"; exit 1'
script "$TMP/programs/a_test" 'echo 1..2; echo ok; echo "ok # SKIP disturb=$MMAP3_DISTURB"'
live() {
	PATH=$TMP/bin:$PATH run project_make run_tests LIVE=1 TESTS=selftests "$@"
}

live
like "a running kernel that lacks a part is told which" "$status $err" \
	'^2 .*running Linux .* lacks the MMAP3 series: the kernel has no attr.munmap'
script "$TMP/programs/has_series" true
echo '[1.0] WARNING: from before' >"$TMP/log"
MMAP3_DISTURB=1 live
like "LIVE=1 does not disturb unasked, and lists its skips" "$status $out" \
	'^0 .*What was skipped:.* 1 disturb=0.1 passed, 0 failed, 1 skipped$'
live DISTURB=1
like "DISTURB=1 asks for it" "$out" 'disturb=1'
script "$TMP/programs/a_test" "echo 1..1; echo ok; echo '[2.0] WARNING: a test' >>'$TMP/log'"
live
like "a new warning of the running kernel fails the run" "$status $out" '^2 .*status 121.*WARNING: a test'

tap_done
