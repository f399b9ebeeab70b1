#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The real series: make tree and make patches give it back byte for byte.

. "$(dirname "$0")/../../tools/tests/tap.sh"

mkdir "$TMP/project"
cp -a "$ROOT"/{scripts,kernel-patches,selftests} "$TMP/project"
cd "$TMP/project" || exit

ok "the series applies to its base" scripts/tree --small --tree "$TMP/tree"
# So that everything has to be written anew.
git -C "$TMP/tree" update-ref -d refs/mmap3/synced
git -C "$TMP/tree" ls-files tools/testing/selftests/perf_mmap3 | cut -d/ -f5- | (cd selftests && xargs -r rm)
ok "and is exported" scripts/patches --tree "$TMP/tree"
ok "to the same patches and manifest" diff -ru "$ROOT/kernel-patches" kernel-patches
ok "and the same selftests" diff -ru "$ROOT/selftests" selftests

tap_done
