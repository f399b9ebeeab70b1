#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# The patched perf reads symbols only from the file that was mapped, or says why not.
# shellcheck source=tools/tests/perf.sh
. "$(dirname "$0")/../perf.sh"

data=$TMP/perf.data
dir=$(mktemp -d -p "$SCRATCH")
mkdir "$dir/merged"

# shellcheck disable=SC2317
tap_cleanup() {
	umount -q "$dir/merged"
	rm -rf "$dir"
}

# Two programs of one size with no build ID, and two with the same one. The
# first of each has touch(), and the second calls it wrong().
cp "$TARGET" "$TMP/id"
objcopy -R .note.gnu.build-id "$TARGET" "$TMP/no-id"
for name in id no-id; do
	LC_ALL=C sed 's/touch\x00/wrong\x00/g' "$TMP/$name" >"$TMP/$name.other"
	chmod +x "$TMP/$name.other"
done

record_program() {
	program=$1
	record_faults "$data" --mmap3 -- "$program" ranges "$CODE" 2>"$TMP/log" ||
		bail_out "cannot record $program: $(<"$TMP/log")"
}

# result FILE OPTION...: the name that perf gives to touch(), and what it says of that.
result() {
	run perf script -F addr,ip,sym -i "$@"
	awk '$1 == "10002000" { print $NF }' <<<"$out" | sort -u | xargs echo -n
	case $err in
	'') ;;
	*"Not reading $program: "*) echo ", refused" ;;
	*"The symbols of $program may be wrong: "*) echo ", doubtful" ;;
	*) echo ", $err" ;;
	esac
}

# check NAME RESULT [OPTION...]
check() {
	is "$1" "$(result "$data" "${@:3}")" "$2"
}

# The same for a copy of the recording with another host name. 64 is the length of its field.
check_elsewhere() {
	local host

	host=$(uname -n)
	LC_ALL=C sed "s/@\x00\x00\x00$host\x00/@\x00\x00\x00${host//?/_}\x00/" "$data" >"$TMP/moved.data"
	is "$1" "$(result "$TMP/moved.data")" "$2"
}

cp "$TMP/no-id" "$dir/program"
record_program "$dir/program"
check "a program without a build ID has symbols" touch

# ext4 hands the inode number out again.
rm "$program"
cp "$TMP/no-id" "$program"
check "a file that took its place is refused" "[unknown], refused"
mkdir -p "$TMP/symfs$dir"
cp "$TMP/no-id" "$TMP/symfs$program"
check "unless --symfs has a copy" touch --symfs "$TMP/symfs"
check_elsewhere "it serves on another machine with the same device" "touch, doubtful"

cp "$TMP/id" "$program"
run perf inject -b -i "$data" -o "$TMP/injected.data"
like "inject takes no build ID from such a file" "$err" "Not reading $program"
unlike "and writes none" "$(perf buildid-list -i "$TMP/injected.data")" "$(build_id "$TARGET") +$program"

require_feature mmap3_file_id
cp "$TMP/no-id" "$program"
record_program "$dir/program"
cat "$TMP/no-id.other" >"$program"
check "a file that was rewritten in place is refused" "[unknown], refused"
rm "$program"
cp "$TMP/no-id" "$program"
echo >>"$program"
check_elsewhere "so is one of another size on another machine" "[unknown], refused"

cp "$TMP/id" "$program"
record_program "$dir/program"
ln "$program" "$dir/link"
check "with a build ID, a new change time is no cause for doubt" touch
cat "$TMP/id.other" >"$program"
check "but a write that keeps the ID is" "wrong, doubtful"

cp "$TMP/id" "$program"
changed=$(stat -c %z "$program")
run perf --buildid-dir "$dir/cache" record --mmap3 -e page-faults:u -c 1 -o "$data" -- "$program" ranges "$CODE"
ok "the build ID cache gets a program" cmp "$program" "$dir/cache$program/$(build_id "$program")/elf"
is "and leaves its change time alone" "$(stat -c %z "$program")" "$changed"

record_program "$TMP/no-id"
check "tmpfs can hide a change" "touch, doubtful"

# The layers are on two filesystems, so st_dev is not the device in the records.
mkdir "$dir/lower" "$TMP/upper" "$TMP/work"
cp "$TMP/no-id" "$dir/lower/program"
mount -t overlay -o "lowerdir=$dir/lower,upperdir=$TMP/upper,workdir=$TMP/work,xino=off" \
	overlay "$dir/merged" || bail_out "cannot mount an overlay"
record_program "$dir/merged/program"
check "a program on overlayfs has symbols" touch
cat "$TMP/no-id.other" >"$program"
check "but none once it is copied up and rewritten" "[unknown], refused"

tap_done
