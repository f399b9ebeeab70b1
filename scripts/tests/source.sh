#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Fetching the source and building from it: nothing stale, nothing needless.

. "$(dirname "$0")/fake-project"

source=$PROJECT/scripts/source
tarball=$MIRROR/pool/main/l/linux/linux_9.1.2.orig.tar.xz
part=$MMAP3_CACHE/downloads/${tarball##*/}.part

cp "$tarball" "$TMP/good"
echo more >>"$tarball"
run "$source"
like "a wrong checksum is refused" "$status $err" '^1 .*wrong checksum'
is "and leaves nothing in the cache" "$(find "$MMAP3_CACHE" -type f ! -name lock)" ""

# Only a download that continues can get the right sum from this mirror.
head -c 100 "$TMP/good" >"$part"
{ head -c 100 /dev/zero; tail -c +101 "$TMP/good"; } >"$tarball"
mkdir -p "$MMAP3_CACHE/9.1.2/source.new/junk"
run "$source"
ok "an interrupted download and unpacking are taken up again" diff -r "$TMP/linux-9.1.2" "$out"

rm -r "$MMAP3_CACHE" "$tarball"
install -D "$TMP/good" "$MIRROR-security/pool/updates/main/l/linux/${tarball##*/}"
run "$source"
ok "a release that is only in the security archive is found" diff -r "$TMP/linux-9.1.2" "$out"

rm -r "$MMAP3_CACHE" "$MIRROR-security"
mkdir "$MIRROR/v9.x"
tar -C "$TMP" -cJf "$MIRROR/v9.x/linux-9.1.2.tar.xz" --mtime=2020-01-01 linux-9.1.2
(cd "$MIRROR/v9.x" && sha256sum linux-9.1.2.tar.xz >sha256sums.asc)
run "$source"
ok "kernel.org stands in for Debian" diff -r "$TMP/linux-9.1.2" "$out"

fake_kernel "$TMP/own" 9.1.2
echo own >"$TMP/own/mine"
MMAP3_SOURCE=$TMP/own run "$source"
ok "the user's tree can be the base" test -e "$out/mine"
ok "without becoming everyone's" test ! -e "$("$source")/mine"
fake_kernel "$TMP/own" 9.1.3
MMAP3_SOURCE=$TMP/own run "$source"
like "but not one of another release" "$status $err" '^1 .*Linux 9.1.3, not 9.1.2'

echo 'made-up	no-such-package:no-such-command' >>"$PROJECT/scripts/data/packages"
MMAP3_INSTALL=no run "$PROJECT/scripts/deps" source made-up
like "a missing package is listed" "$status $err" '^1 .*install.*: no-such-package$'

# This "kernel" is its sources, joined, and each build of it leaves a line.
cat >>"$("$source")/Makefile" <<-'END'
	tinyconfig olddefconfig: ; touch $(O)/$(KCONFIG_CONFIG)
	bzImage: ; mkdir -p $(O)/arch/x86/boot; cat kernel/*.c >$(O)/arch/x86/boot/$@; echo >>$(O)/System.map
END
ln -s "$(command -v true)" "$TMP/x86_64-linux-gnu-gcc"
kernel() {
	PATH=$PATH:$TMP "$PROJECT/scripts/kernel" --arch x86_64 "$@" 2>>"$TMP/log"
}

fake_series
kernel >"$TMP/first" &
image=$(kernel)
wait
is "two callers share one build" "$(cat "$TMP/first") $(wc -l <"${image%/*}/System.map")" "$image 1"
is "of the patched source" "$(grep -c 'second\|third' "$image")" 2
is "which leaves the stock source alone" "$(grep -c 'second\|third' "$(kernel stock)")" 0

echo text >"$TREE/Documentation/a.rst"
commit_all "$TREE" 'Add a document'
project_make patches 2>/dev/null
sed -i 's/^The reason/Another reason/' "$PROJECT"/kernel-patches/0001-*
echo '# A comment.' >>"$PROJECT/Kconfig.fragment"
is "changelogs, documents and comments do not make a new kernel" "$(kernel)" "$image"

src=$MMAP3_CACHE/9.1.2/x86_64-patched/src
touch -d 2020-01-01 "$src/kernel/core.c"
rm "$PROJECT"/kernel-patches/0003-*
is "a dropped patch does" "$(grep -c 'second\|third' "$(kernel)")" 1
is "without touching other files" "$(date -r "$src/kernel/core.c" +%Y)" 2020
is "or the earlier image" "$(grep -c 'second\|third' "$image")" 2
echo CONFIG_NEW=y >>"$PROJECT/Kconfig.fragment"
ok "as does a new option" grep -q CONFIG_NEW "$(dirname "$(kernel)")/config"

tap_done
