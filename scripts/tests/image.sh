#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A kernel that somebody else built is booted with its modules, or told what it lacks.

. "$(dirname "$0")/../../tools/tests/tap.sh"
. "$ROOT/scripts/lib/console.sh"
. "$ROOT/scripts/lib/image.sh"
. "$ROOT/scripts/lib/qemu.sh"

image=$("$ROOT/scripts/kernel" distro) || bail_out "no unpatched kernel"
unset MMAP3_BASE

run "$ROOT/scripts/run-tests" --image "$image" selftests
like "an image without the series is told so, and no test runs" "$status $out|$err" \
	'^1 \|.*lacks the MMAP3 series: the kernel has no attr.mmap3$'

if [ -d "${image%/*}/modules" ]; then
	cp "$image" "$TMP/alone"
	run "$ROOT/scripts/vm" --image "$TMP/alone" -- true
	like "without its modules, it is told which options, and has not crashed" "$status $err" \
		'^125 .*lacks.* CONFIG_9P_FS .*MODULES=DIR'
	run "$ROOT/scripts/vm" --image "$image" --modules "$ROOT/docs" -- true
	like "a directory without modules is refused" "$status $err" '^125 .*has no kernel modules'
else
	skip "a modular kernel" "apt has no built kernel"
fi

is "a kernel that cannot unpack the initramfs is told why" \
	"$(unmet_requirements <(echo 'Kernel panic - not syncing: VFS: Unable to mount root fs on 0'))" \
	"lacks CONFIG_BLK_DEV_INITRD"
is "the same words later are no such thing" \
	"$(unmet_requirements <(printf 'vm: init has started\nUnable to mount root fs\n'))" ""

# acpi_use SETTING: whether a kernel with that configuration is left its ACPI.
acpi_use() (
	ARCH=x86_64 MACHINE=x86_64 accel=tcg cpus=2 config=$TMP/config memory=1G
	append='' icount='' terminal='' writable=()
	echo "$1" >"$config"
	qemu_command
	[[ ${qemu[*]} = *pci=noacpi* ]] && echo off || echo on
)

is "a kernel that can find its CPUs only through ACPI may use it" \
	"$(acpi_use '# CONFIG_X86_MPPARSE is not set') $(acpi_use CONFIG_X86_MPPARSE=y)" "on off"

# found NAME IMAGE CONFIG MODULES: a layout in which kernels are installed or built.
found() {
	rm -rf "$TMP/r"
	mkdir -p "$TMP/r/${2%/*}" "$TMP/r/$4"
	touch "$TMP/r/$2" "$TMP/r/$3" "$TMP/r/$4/modules.order"
	is "$1" "$(realpath "$(image_config "$TMP/r/$2")" "$(image_modules "$TMP/r/$2")")" \
		"$(realpath "$TMP/r/$3" "$TMP/r/$4")"
}

found "an image in /boot" boot/vmlinuz-9.1-x boot/config-9.1-x lib/modules/9.1-x
found "with a merged /usr" boot/vmlinuz-9.1-x boot/config-9.1-x usr/lib/modules/9.1-x
found "an image among its modules" lib/modules/9.1/vmlinuz lib/modules/9.1/config lib/modules/9.1
found "an image where it was built" obj/arch/x86/boot/bzImage obj/.config obj

tap_done
