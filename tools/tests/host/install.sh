#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# Install from a clone and from a tarball of the last commit, and profile with the result.
vm_cache=${MMAP3_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perf-mmap3}
# shellcheck source=tools/tests/symbols.sh
. "$(dirname "$0")/../symbols.sh"

if ! git -C "$ROOT" rev-parse -q --verify HEAD >/dev/null 2>&1; then
	skip "installing from a clone" "this is not a git checkout"
	tap_done
fi
unset MAKEFLAGS MFLAGS MAKELEVEL O
build=(make -s -j"$(nproc)" CFLAGS=-O0 install)

# profiles NAME COMMAND...: in the guest if this machine lets nobody profile
profiles() {
	if "$MMAP3" check --require events >/dev/null; then
		run "${@:2}"
	else
		run env MMAP3_CACHE="$vm_cache" "$ROOT/scripts/vm" --retry --rw "$TMP" -- \
			env MMAP3_CACHE="$MMAP3_CACHE" "${@:2}"
	fi
	like "$1" "$status $out $err" '^0 .* alpha'
}

ok "clone" git clone -q "$ROOT" clone
ok "make install PREFIX" "${build[@]}" -C clone PREFIX="$TMP/prefix"
ok "make dist" make -s -C clone dist
is "neither leaves a stray file" "$(git -C clone status --porcelain)" ""
mkdir unpacked
tar -xf clone/build/perf-mmap3-*.tar.gz -C unpacked --strip-components=1
ok "make install DESTDIR, from the tarball" "${build[@]}" -C unpacked PREFIX=/usr \
	DESTDIR="$TMP/staging area"
is "both install the same files" "$(cd prefix && find . | sort)" \
	"$(cd "staging area/usr" && find . | sort)"
ok "DESTDIR stays out of the pkg-config file" grep -qx prefix=/usr \
	"staging area/usr/lib/pkgconfig/libmmap3.pc"

# The everyday jobs, in a folder of their own. Each checks its result, and the last is what the test sees.
cat >jobs.sh <<'END'
set -ex
PATH=$1/bin:$PATH
cd "$(mktemp -dp .)"
mmap3 record -g -d --switch-output=1G -- "$2"
mv mmap3.data.* mmap3.data
mmap3 record -g --overwrite -o last.data -- "$2"
mmap3 archive -o all.tar.zst last.data
mmap3 maps --history | grep named-alpha
mmap3 report --sort mapping | grep named-alpha
mmap3 script all.tar.zst | grep -c 'alpha+0x'
mmap3 report --format firefox | grep -c '"alpha"'
mmap3 report --format svg | grep -c '>alpha<'
mmap3 report --callers alpha all.tar.zst >tree
echo "the tree: $(cat tree)"
END
for prefix in prefix "staging area/usr"; do
	profiles "$prefix/bin/mmap3 does the everyday jobs" sh jobs.sh "$TMP/$prefix" "$NAMED-alpha"
	# shellcheck disable=SC2016
	profiles "$prefix/bin/mmap3 profiles" sh -c '"$0" record -- "$1" && "$0" report' \
		"$TMP/$prefix/bin/mmap3" "$NAMED-alpha"
done

export PKG_CONFIG_PATH=$TMP/prefix/lib/pkgconfig
example=("${CC:-cc}" -Wall -Werror clone/tools/examples/profile.c)
read -ra shared < <(pkg-config --cflags --libs libmmap3)
read -ra static < <(pkg-config --static --cflags --libs libmmap3)
ok "the example links to the shared library" "${example[@]}" -o shared "${shared[@]}" \
	-Wl,-rpath,"$TMP/prefix/lib"
ok "and to the static one" "${example[@]}" -o static "${static[@]/#-lmmap3/-l:libmmap3.a}"
like "it needs the soname" "$(readelf -d shared)" 'NEEDED.*libmmap3\.so\.0\]'
profiles "the shared example profiles" ./shared shared.data "$NAMED-alpha"
profiles "the static example profiles" ./static static.data "$NAMED-alpha"

is "the library exports its headers' functions, versioned, and nothing else" \
	"$(nm -D --defined-only prefix/lib/libmmap3.so |
		awk '$2 != "A" { sub(/@@LIBMMAP3_[0-9.]+$/, "()", $3); print $3 }' | sort)" \
	"$(sed -n 's/^MMAP3_API.*[ *]\(mmap3_[a-z0-9_]*\)(.*/\1()/p' prefix/include/mmap3/*.h | sort)"
is "the static library keeps to its prefix" \
	"$(nm -g --defined-only prefix/lib/libmmap3.a | awk 'NF == 3 && $3 !~ /^mmap3_/')" ""

for page in mmap3 mmap3-{record,report,script,dump,maps,convert,archive,check} libmmap3; do
	run man --warnings -M prefix/share/man "$page"
	like "man $page" "$status $err|$out" '^0 \|.*NAME'
done
ok "bash completion" test -s prefix/share/bash-completion/completions/mmap3

ok "make uninstall" make -s -C clone uninstall PREFIX="$TMP/prefix"
is "it leaves no file" "$(find prefix ! -type d)" ""

tap_done
