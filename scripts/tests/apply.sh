#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make apply and make mail, on trees with and without git.

. "$(dirname "$0")/fake-project"

fake_series
fake_base "$PROJECT/kernel-patches/8.4" 8.4.1
fake_series BASE=8.4
rm "$PROJECT"/kernel-patches/8.4/0003-*
fake_selftests

# user_tree plain|git VERSION [SED-SCRIPT]: sets $kernel.
user_tree() {
	kernel=$(mktemp -d "$TMP/user's tree.XXXXXX")
	fake_kernel "$kernel" "$2"
	sed -i "1i offset
		${3-}" "$kernel"/kernel/*.c
	[ "$1" = plain ] || { git -C "$kernel" init -q && commit_all "$kernel" Linux; }
	before=$(contents "$kernel")
}

for kind in plain git; do
	user_tree $kind 9.1.7
	ok "$kind: a later stable release is patched" project_make apply KERNEL="$kernel"
	is "$kind: with every patch and the selftests" \
	   "$(cd "$kernel" && grep -h 'second\|third\|new\|mmap3\|b.c' kernel/*.c tools/*/*/{Makefile,*/b.c} | xargs)" \
	   "core 10 second fork 20 third new TARGETS += perf_mmap3 b.c"
	[ $kind = plain ] || is "git: as commits" \
		"$(git -C "$kernel" rev-list --count HEAD) $(git -C "$kernel" status --porcelain)" "6 "
	before=$(contents "$kernel")
	run project_make apply KERNEL="$kernel"
	like "$kind: a patched tree is recognised" "$status $err" '^0 .*already has the series'
	is "$kind: and left alone" "$(contents "$kernel")" "$before"

	user_tree $kind 9.1.7 's/^fork 20$/other/'
	run project_make apply KERNEL="$kernel"
	like "$kind: a conflict names patch and file" "$status $err" '^2 .*0003-fork-Change.*kernel/fork.c'
	is "$kind: and changes nothing" "$(contents "$kernel")" "$before"
done

user_tree git 9.1.7
echo mine >>"$kernel/kernel/fork.c"
before=$(contents "$kernel")
run project_make apply KERNEL="$kernel"
like "uncommitted work in the way is refused" "$status $err" '^2 .*kernel/fork.c'
is "and kept" "$(contents "$kernel")" "$before"

user_tree plain 9.1.7
ln -s /dev/full "$kernel/kernel/new.c.mmap3-new"
run project_make apply KERNEL="$kernel"
like "a write that fails half way" "$status $err" '^2 .*has been undone'
is "is undone" "$(contents "$kernel")" "$before"

user_tree plain 8.4.9
project_make apply KERNEL="$kernel" 2>/dev/null
is "the tree's version picks the backport" "$(grep -h 'second\|third' "$kernel"/kernel/*.c)" "core 10 second"

# A second backport, for a stable update that changed a line beside the first one's.
update='s/^core 11$/& updated/'
fake_base "$PROJECT/kernel-patches/8.4.20" 8.4.20 "$update"
fake_series BASE=8.4.20
is "BASE names a backport by its folder" \
   "$(for base in 8.4 8.4.20; do tail -n 1 "$(project_make tree BASE=$base 2>/dev/null)/Makefile"; done | xargs)" \
   "SUBLEVEL = 1 SUBLEVEL = 20"
for kind in plain git; do
	for version in 8.4.2 8.4.21; do
		user_tree $kind $version
		run project_make apply KERNEL="$kernel"
		like "$kind: $version without the update gets the first backport" "$status $err" '^0 .*Linux 8.4.1 to'
		user_tree $kind $version "$update"
		run project_make apply KERNEL="$kernel" BASE=8.4
		like "$kind: $version with it gets the second" "$status $err" '^0 .*Linux 8.4.20 to'
		run project_make apply KERNEL="$kernel"
		like "$kind: and is known to have it" "$status $err" '^0 .*already has the series'
	done
done
user_tree plain 8.4.19 's/^core 10$/other/'
run project_make apply KERNEL="$kernel"
like "if neither fits, the nearest is named" "$status $err" '^2 .*0001-.* for Linux 8.4.20 does not apply'
user_tree plain 8.4.1
run project_make apply KERNEL="$kernel" BASE=8.4.20
like "a release in BASE leaves no choice" "$status $err" '^2 .*for Linux 8.4.20 does not apply'

user_tree plain 9.2.0
run project_make apply KERNEL="$kernel"
like "a version without a series is refused" "$status $err" '^2 .*no series for Linux 9.2.0.*9.1 8.4 8.4.20'
ok "unless BASE names one" project_make apply KERNEL="$kernel" BASE=9.1
run project_make apply KERNEL="$TMP"
like "another directory is refused" "$status $err" '^2 .*not a Linux source tree'

mail=$PROJECT/build/mail
printf '%s\n' 'perf: A & B \1' '' 'The text.' >"$PROJECT/kernel-patches/cover-letter.txt"
ok "mail needs no identity" project_make mail
like "its cover letter has subject, recipients, text and summary" "$(cat "$mail"/*0000*)" \
     'Subject: \[RFC PATCH v1 0/5\] perf: A & B \\1.*To: Keeper <keeper@.*Cc: list@.*The text.*selftests: Test b'
unlike "nothing is signed off, and no base is made up" "$(cat "$mail"/*)" 'Signed-off-by|base-commit|HERE'
run project_make mail SIGNOFF=1
like "signing off needs an identity" "$status $err" '^2 .*user.name'

git config --global user.name 'Sub Mitter'
git config --global user.email sub@example.invalid
user_tree git 9.2.0
head=$(git -C "$kernel" rev-parse HEAD)
ok "mail works on the user's git tree" project_make mail KERNEL="$kernel" REROLL=2 SIGNOFF=1
is "which stays as it was" "$(git -C "$kernel" rev-parse HEAD) $(contents "$kernel")" "$head $before"
ok "and is the base-commit" grep -qx "base-commit: $head" "$mail"/v2-0000-*
is "each patch is signed off" "$(cat "$mail"/* | grep -cx 'Signed-off-by: Sub Mitter <sub@example.invalid>')" 5
ok "git am accepts the mail" git -C "$kernel" am --empty=drop "$mail"/*
is "and keeps the authors" "$(git -C "$kernel" log --format=%an "$head.." | uniq | xargs)" \
   "perf-mmap3 project Émile Test"
ok "git send-email --dry-run accepts it" \
   git -C "$kernel" send-email --dry-run --confirm=never --sendmail-cmd=false "$mail"/*

tap_done
