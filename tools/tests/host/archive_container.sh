#!/bin/bash
# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#
# How an archive is written and read, and what becomes of tar files that are not quite one.
# shellcheck disable=SC2317,SC2016 source=tools/tests/archive.sh
. "$(dirname "$0")/../archive.sh"

export TMPDIR=$TMP/temporary
mkdir "$TMPDIR" out
cp "$NAMED-alpha" prog
record_one mmap3.data "$TMP/prog" alpha
cp mmap3.data original

(umask 0; "$MMAP3" archive 2>/dev/null)
ARCHIVE=$TMP/mmap3.data.tar.zst
is "the archive is private" "$(stat -c %a "$ARCHIVE")" 600
is "tar lists it" "$(tar tf "$ARCHIVE" | xargs)" "mmap3-archive/mmap3.data mmap3-archive/files/2-prog mmap3-archive/manifest"
ok "it has the recording as it is" cmp mmap3.data <(tar xOf "$ARCHIVE" mmap3-archive/mmap3.data)
for packing in tgz:gzip tar.xz:xz tar.bz2:bzip2 tar:tar; do
	"$MMAP3" archive -o "a.${packing%:*}" 2>/dev/null
	[ "$packing" = tar:tar ] && check=(tar tf) || check=("${packing#*:}" -t)
	"${check[@]}" "a.${packing%:*}" >/dev/null
	is "the suffix .${packing%:*}" "$? $(names "a.${packing%:*}")" "0 alpha"
done
"$MMAP3" archive -o file-mode.tar.zst - < <(cat mmap3.data) 2>/dev/null
"$MMAP3" convert -o - 2>/dev/null | "$MMAP3" archive -o - - | cat >pipe-mode.tar.zst

cp mmap3.data mmap3.data.old
ln -s mmap3.data link
for output in mmap3.data link; do
	run "$MMAP3" archive -o $output
	like "the input is not overwritten as $output" "$status $err" '^1 .*is the input'
done
run "$MMAP3" archive -o mmap3.data mmap3.data.old
like "nor by the earlier output" "$status $err" '^1 .*mmap3.data.old, which is the input'
ok "so it is as it was" cmp original mmap3.data

echo earlier >out/a
run bash -c 'trap "" XFSZ; ulimit -f 1; "$0" archive -o out/a' "$MMAP3"
like "a failed write is explained" "$status $err" '^1 .*cannot write out/a: File too large'
run bash -c 'ulimit -c 0 -f 1; "$0" archive -o out/a; exit' "$MMAP3"
is "neither that nor a signal leaves a part, or harms an earlier file" "$status $(ls out) $(<out/a)" "$((128 + $(kill -l XFSZ))) a earlier"

head -c -8 mmap3.data >short.data
run "$MMAP3" archive short.data
like "a damaged recording gives status 3" "$status $err" '^3 .*cut short.*wrote 1 sample'
rm prog
run names short.data.tar.zst
like "and its archive has what was intact" "$out $err" '^alpha .*cut short'

is "file mode from a pipe" "$(names file-mode.tar.zst)" alpha
is "pipe mode, from one pipe to another" "$(names pipe-mode.tar.zst)" alpha
is "an archive in a pipe" "$(names - < <(cat "$ARCHIVE"))" alpha
is "even if its first bytes come by themselves" "$(names - < <(head -c 20 a.tar; sleep 0.1; tail -c +21 a.tar))" alpha
for command in dump 'dump --stats' maps 'convert -o -'; do
	# shellcheck disable=SC2086
	"$MMAP3" $command mmap3.data >want && "$MMAP3" $command "$ARCHIVE" >got && test -s got && cmp want got
	tap_result $? "$command takes an archive"
done
is "so does a user of the library" "$("$HELPERS/print-frames" names "$ARCHIVE")" alpha

# unpack: a fresh copy of the members in the folder "x"
unpack() {
	rm -rf x
	mkdir x
	tar xf "$ARCHIVE" -C x --strip-components=1
}

unpack
echo note >x/README
tar czf repacked -C x .
is "packed again with ./, gzip and a note" "$(names repacked)" alpha
tar cf repacked --format=pax x/manifest x/files x/mmap3.data
is "and in another order, under another folder" "$(names repacked)" alpha

# refused NAME REGEX [FILE]
refused() {
	run "$MMAP3" report "${3:-bad}"
	like "$1" "$status $out$err" "^1 mmap3 report: ${3:-bad}: .*$2"
}

# with_member NAME TYPE [SIZE]: the archive, followed by the header of one more member
with_member() {
	python3 - "$@" <<-'END'
		import sys, tarfile
		with tarfile.open("a.tar") as good:
		    good.getmembers()
		    end = good.offset
		member = tarfile.TarInfo(sys.argv[1])
		member.type = getattr(tarfile, sys.argv[2])
		member.linkname = "mmap3-archive/mmap3.data" if member.islnk() or member.issym() else ""
		member.size = int(sys.argv[3]) if sys.argv[3:] else 0
		open("bad", "wb").write(open("a.tar", "rb").read(end) + member.tobuf() + bytes(1024))
	END
}

with_member ../escaped REGTYPE;		refused "a member with .." "'../escaped' has a path that leads out"
with_member "$TMP/escaped" REGTYPE;	refused "an absolute path" 'has a path that leads out'
with_member files/3-link SYMTYPE;	refused "a symbolic link" 'is a symbolic link'
with_member files/3-link LNKTYPE;	refused "a hard link" 'is a hard link'
with_member files/3-null CHRTYPE;	refused "a device" 'is not a regular file'
with_member ./mmap3.data REGTYPE;	refused "a duplicate" "two members called 'mmap3.data'"
with_member files/3-huge REGTYPE $((1 << 40))
refused "a huge member, before its data" 'exceeds the limit of 64 GiB'
truncate -s 1G x/files/3-sparse
tar cSf bad x
refused "a sparse one" 'is a sparse file'
tar czf bad -C "$ROOT" docs
refused "a tar file that is not ours" "not one that 'mmap3 archive' wrote"
gzip <mmap3.data >bad
refused "a recording that is merely compressed" 'gzip data'
for file in "$ARCHIVE" a.tgz a.tar; do
	head -c $(($(stat -c %s "$file") / 2)) "$file" >bad
	refused "half of ${file##*/}" 'cut short'
done

# edited COMMAND...: the archive, packed again after that command has run among its members
edited() {
	unpack
	(cd x && "$@")
	tar cf bad x
}

edited rm manifest;				refused "no manifest" 'without a manifest'
edited rm files/2-prog;				refused "a missing file" "lacks its member '2-prog'"
edited sed -i s/alpha/wrong/g files/2-prog;	refused "a changed file" "'2-prog' is damaged, or was replaced"
edited cp ../short.data mmap3.data;		refused "another recording" "'mmap3.data' is damaged, or was replaced"
edited sed -i 's/^mapping ./mapping /' manifest;	refused "a changed manifest" 'manifest is damaged'
edited sed -i '$d' manifest;			refused "a cut one" 'manifest is damaged'
edited sed -i '1s/1$/2/' manifest;		refused "a later version" 'has version 2, and this release reads only up to 1'

# Later releases must find a mapping under the same key, and one that is not listed gets no file.
compose keyed.data time 5 no-inode id 0102 as /a file original 0x1000 0x1000 0x3000 sample 1 0x1000
key=$(python3 -c 'import struct
key = 1
for byte in b"/a" + struct.pack("=5Q", 0, 0, 0, 0, 2) + b"\1\2":
    key = (key ^ byte) * 0x100000001b3 % 2**64
print(f"{key:x}")')
like "the key of a mapping" "$("$MMAP3" archive -o - keyed.data 2>/dev/null | tar xO --zstd mmap3-archive/manifest)" "mapping $key 5 3000 "
edited python3 -c 'import zlib
lines = [line for line in open("manifest").read().splitlines()[:-1] if not line.startswith("mapping")] + ["novel 1"]
print(*lines, "end %x" % zlib.crc32("".join(lines).encode()), sep="\n", file=open("manifest", "w"))'
is "a mapping that the manifest lacks, beside an unknown line" "$(names bad)" "(not_archived)"

is "reading has written no file" "$(find "$HOME" "$TMPDIR" -mindepth 1; ls -d "$MMAP3_CACHE" escaped ../escaped 2>/dev/null)" ""
is "and needs no home" "$(MMAP3_CACHE=/dev/null/cache HOME=/dev/null TMPDIR=/dev/null names "$ARCHIVE")" alpha

# A program that is too large to be unpacked in memory
cp "$NAMED-alpha" prog
truncate -s 260M prog
record_one large.data "$TMP/prog" alpha
"$MMAP3" archive large.data 2>/dev/null
rm prog
is "a large archive" "$(names large.data.tar.zst)" alpha
MMAP3_CACHE=/dev/null/cache refused "needs our folder, and says so" 'cannot unpack the archive in /dev/null/cache: .*set MMAP3_CACHE' large.data.tar.zst

# The reader waits for the rest of the archive, with the large member open, and is killed.
mkfifo fifo
"$MMAP3" report fifo 2>/dev/null &
exec 3>fifo
zstd -dc large.data.tar.zst | head -c 8M >&3
like "it is unpacked there" "$(readlink /proc/$!/fd/*)" "$MMAP3_CACHE/"
{ kill -KILL $! && wait $!; } 2>/dev/null
exec 3>&-
is "and nothing stays behind, even after a kill" "$(find "$MMAP3_CACHE" "$HOME" "$TMPDIR" -mindepth 1)" ""
tap_done
