# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Configuring and building a kernel in DIR/obj from DIR/src.

# Makes sure that ${CROSS}gcc and what else a kernel build needs can be run.
use_compiler() {
	"$ROOT/scripts/deps" kernel
	command -v "${CROSS}gcc" >/dev/null || PATH=$("$ROOT/scripts/foreign" compiler "$ARCH")/bin:$PATH
}

# kmake DIR ARGUMENT...
kmake() {
	local dir=$1
	shift

	clean_make -C "$dir/src" O="$dir/obj" -j"$JOBS" ARCH="$KERNEL_ARCH" CROSS_COMPILE="$CROSS" \
		KBUILD_BUILD_TIMESTAMP=2026-01-01 KBUILD_BUILD_USER=build KBUILD_BUILD_HOST=vm "$@"
}

# The settings of the VM's kernel, any that its release needs, then those of
# scripts/config/NAME.config.
vm_settings() {
	local name

	[ ! -e "$ROOT/scripts/config/$VERSION.config" ] || set -- "$VERSION" "$@"
	settings "$ROOT/Kconfig.fragment"
	for name in vm "$ARCH" "$@"; do
		settings "$ROOT/scripts/config/$name.config"
	done
}

settings() {
	grep -E '^(# )?CONFIG_' "$1"
}

# configure DIR [ARGUMENT...]: tinyconfig plus the settings on stdin, of which
# the last for an option wins.
configure() {
	local dir=$1 wanted
	shift

	wanted=$(cat)
	mkdir -p "$dir/obj"
	[ ! -e "$dir/obj/.config" ] || ! cmp -s - "$dir/obj/.settings" <<<"$wanted" || return 0
	rm -f "$dir/obj/.config.new" "$dir/obj/.settings"
	kmake "$dir" -s "$@" KCONFIG_CONFIG=.config.new tinyconfig >"$dir/config.log" 2>&1 &&
		echo "$wanted" >>"$dir/obj/.config.new" &&
		kmake "$dir" -s "$@" KCONFIG_CONFIG=.config.new olddefconfig >"$dir/config.log" 2>&1 ||
		die "cannot configure the kernel: $(tail "$dir/config.log")"
	cmp -s "$dir/obj/.config.new" "$dir/obj/.config" ||
		mv "$dir/obj/.config.new" "$dir/obj/.config"
	echo "$wanted" >"$dir/obj/.settings"
}

# require_settings DIR: dies if an option that stdin turns on is off in DIR.
require_settings() {
	local lost

	lost=$(grep '=y$' | grep -vxFf "$1/obj/.config" | xargs) || true
	[ -z "$lost" ] || die "Linux $VERSION for $ARCH does not accept: $lost"
}

# Only ELF, DWARF and zstd, whatever else is installed, and quick to compile.
PERF_OPTIONS=(NO_JEVENTS=1 NO_LIBPYTHON=1 NO_LIBPERL=1 NO_LIBBPF=1 BUILD_BPF_SKEL=0 NO_RUST=1
	      NO_LIBTRACEEVENT=1 NO_SLANG=1 NO_LIBLLVM=1 NO_CAPSTONE=1 NO_LIBNUMA=1 NO_LIBPFM4=1
	      NO_JVMTI=1 NO_LIBDEBUGINFOD=1 NO_BABELTRACE2=1 NO_SHELLCHECK=1 NO_SDT=1 DEBUG=0
	      'EXTRA_CFLAGS=-O1 -g0')

# perf_make SOURCE OUTPUT
perf_make() {
	clean_make -C "$1/tools/perf" O="$2" JOBS="$JOBS" "${PERF_OPTIONS[@]}" perf
}
