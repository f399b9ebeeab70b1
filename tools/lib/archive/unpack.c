// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Reading a tar file from front to back into a spool, and refusing all that "mmap3 archive" does not write. */
#include <ctype.h>
#include <zlib.h>

#include "base/own-folder.h"
#include "base/write-all.h"
#include "contents.h"
#include "libarchive.h"

#define BUFFER_SIZE		(256 << 10)

/* Whoever packs an archive again may add a note or two. With more, the tar file is not ours. */
#define MAX_STRANGERS		64
#define MAX_STRANGERS_SIZE	(16 << 20)

struct unpacked_member {
	struct member member;
	struct extent extent;
};

/* @strangers counts the directories and the files that are skipped. */
struct unpacker {
	struct contents *contents;
	const struct archive_input *input;
	struct libarchive lib;
	struct archive *tar;
	char *why;
	__u64 strangers, strangers_size;

	TABLE(struct unpacked_member) members;
	char buffer[BUFFER_SIZE];
};

static int __printf(3, 4) refuse(struct unpacker *u, int err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(u->why, UNPACK_ERROR_SIZE, fmt, args);
	va_end(args);
	return err;
}

static int refuse_foreign(struct unpacker *u)
{
	return refuse(u, -ENOEXEC, "this is a tar archive, but not one that 'mmap3 archive' wrote");
}

static int refuse_damaged(struct unpacker *u)
{
	const char *detail = u->lib.error_string(u->tar);

	return refuse(u, -EBADMSG, "the archive is cut short or damaged: %s", detail ?: "it cannot be decoded");
}

static int refuse_for_room(struct unpacker *u, int err)
{
	char folder[PATH_MAX];

	if (mmap3_own_folder(folder))
		return refuse(u, err, "the archive is too large to unpack in memory: set MMAP3_CACHE to a folder");
	return refuse(u, err, "cannot unpack the archive in %.120s: %s; set MMAP3_CACHE to another folder", folder,
		      strerror(-err));
}

static bool leads_outside(const char *path)
{
	if (path[0] == '/')
		return true;
	for (const char *part = path; *part; part += strspn(part, "/")) {
		size_t len = strcspn(part, "/");

		if (len == 2 && starts_with(part, ".."))
			return true;
		part += len;
	}
	return false;
}

/* What is wrong with a member, or NULL. None of these could do harm, but each shows tampering. */
static const char *fault_of(const struct unpacker *u, struct archive_entry *entry, const char *path)
{
	mode_t type = u->lib.entry_filetype(entry);

	if (leads_outside(path))
		return "has a path that leads out of the archive";
	if (u->lib.entry_hardlink(entry))
		return "is a hard link";
	if (type == AE_IFLNK)
		return "is a symbolic link";
	if (type != AE_IFREG && type != AE_IFDIR)
		return "is not a regular file";
	if (u->lib.entry_sparse_count(entry))
		return "is a sparse file";
	return NULL;
}

static bool is_our_name(const char *name)
{
	size_t digits = strspn(name, "0123456789");

	if (strlen(name) >= MEMBER_NAME_SIZE)
		return false;
	return (digits && name[digits] == '-') || !strcmp(name, MANIFEST_NAME) || !strcmp(name, RECORDING_NAME) ||
	       !strcmp(name, FIRST_PART_NAME) ||
	       (starts_with(name, FIRST_PART_NAME ".") && isdigit((__u8)name[strlen(FIRST_PART_NAME ".")]));
}

static bool has_name(const struct unpacked_member *unpacked, const char *name)
{
	return !strcmp(unpacked->member.name, name);
}

static const struct unpacked_member *find_member(const struct unpacker *u, const char *name)
{
	return table_find(&u->members, hash_string((uintptr_t)u, name), has_name, name);
}

static int copy_data(struct unpacker *u, struct unpacked_member *unpacked)
{
	for (__u64 left = unpacked->member.size; left;) {
		ssize_t got = u->lib.read_data(u->tar, u->buffer, min(left, (__u64)BUFFER_SIZE));
		int err;

		if (got <= 0)
			return refuse_damaged(u);
		unpacked->member.crc = crc32(unpacked->member.crc, (Bytef *)u->buffer, got);
		err = write_all(unpacked->extent.fd, u->buffer, got);
		if (err)
			return refuse_for_room(u, err);
		left -= got;
	}
	return 0;
}

static int store_member(struct unpacker *u, const char *name, __u64 size)
{
	struct unpacked_member unpacked = { .member.size = size };
	int err;

	if (find_member(u, name))
		return refuse(u, -EBADMSG, "the archive has two members called '%s'", name);
	if (u->members.nr > MAX_MEMBERS)
		return refuse(u, -EFBIG, "the archive has more than %u members", MAX_MEMBERS);
	strcpy(unpacked.member.name, name);
	err = mmap3_spool_reserve(&u->contents->spool, size, &unpacked.extent);
	if (err)
		return refuse_for_room(u, err);
	err = copy_data(u, &unpacked);
	if (err)
		return err;
	return table_add(&u->members, hash_string((uintptr_t)u, unpacked.member.name), &unpacked) ? 0 : -ENOMEM;
}

static int take_entry(struct unpacker *u, struct archive_entry *entry)
{
	const char *path = u->lib.entry_pathname(entry) ?: "";
	const char *fault = fault_of(u, entry, path);
	__u64 size = u->lib.entry_size(entry);

	if (fault)
		return refuse(u, -ENOEXEC, "this is a tar archive that is not read: its member '%.100s' %s", path, fault);
	if (size > MAX_ARCHIVE_SIZE - u->contents->spool.total)
		return refuse(u, -EFBIG, "with its member '%.100s', the archive exceeds the limit of %llu GiB unpacked",
			      path, MAX_ARCHIVE_SIZE >> 30);
	if (u->lib.entry_filetype(entry) == AE_IFREG && is_our_name(basename(path)))
		return store_member(u, basename(path), size);

	u->strangers++;
	u->strangers_size += size;
	return u->strangers > MAX_STRANGERS || u->strangers_size > MAX_STRANGERS_SIZE ? refuse_foreign(u) : 0;
}

static la_ssize_t read_input(struct archive *tar, void *unpacker, const void **bytes)
{
	const struct unpacker *u = unpacker;

	return u->input->read(u->input->arg, bytes);
}

static int open_tar(struct unpacker *u)
{
	static const int filters[] = {
		ARCHIVE_FILTER_ZSTD, ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_BZIP2,
	};

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++)
		u->lib.read_support_filter_by_code(u->tar, filters[i]);
	u->lib.read_support_format_tar(u->tar);
	if (u->lib.read_open(u->tar, u, NULL, read_input, NULL) == ARCHIVE_OK)
		return 0;
	/* That is libarchive's number for a format that it does not know. */
	return u->lib.error_number(u->tar) == EILSEQ ? -ENOEXEC : refuse_damaged(u);
}

/* A mere warning is about such things as the character set of a name. */
static int take_entries(struct unpacker *u)
{
	int err = open_tar(u);

	while (!err) {
		struct archive_entry *entry;
		int ret = u->lib.read_next_header(u->tar, &entry);

		if (ret == ARCHIVE_EOF)
			break;
		err = ret == ARCHIVE_OK || ret == ARCHIVE_WARN ? take_entry(u, entry) : refuse_damaged(u);
	}
	return err;
}

static int read_manifest(struct unpacker *u)
{
	const struct unpacked_member *unpacked = find_member(u, MANIFEST_NAME);
	struct manifest *manifest = &u->contents->manifest;
	int fd, err;

	if (!unpacked && (find_member(u, RECORDING_NAME) || find_member(u, FIRST_PART_NAME)))
		return refuse(u, -ENOEXEC, "this is a tar archive without a manifest: %s",
			      "it is cut short, or 'mmap3 archive' did not write it");
	if (!unpacked)
		return refuse_foreign(u);
	fd = mmap3_extent_open(&unpacked->extent);
	err = fd < 0 ? fd : mmap3_manifest_read(manifest, fd);
	close_fd(&fd);

	if (err == -ENOEXEC)
		return refuse_foreign(u);
	if (err == -ENOTSUP)
		return refuse(u, err, "the archive has version %llu, and this release reads only up to %d",
			      manifest->version, ARCHIVE_VERSION);
	if (err == -EBADMSG || err == -E2BIG)
		return refuse(u, -EBADMSG, "the archive's manifest is damaged");
	return err;
}

/* The outcomes hold only for the very recording and files that they were worked out from. */
static int check_members(struct unpacker *u)
{
	struct contents *contents = u->contents;
	size_t nr = 0;

	contents->extents = calloc(contents->manifest.members.nr + 1, sizeof(*contents->extents));
	if (!contents->extents)
		return -ENOMEM;
	table_for_each(listed, &contents->manifest.members) {
		const struct unpacked_member *found = find_member(u, listed->name);

		if (!found)
			return refuse(u, -EBADMSG, "the archive lacks its member '%s'", listed->name);
		if (found->member.size != listed->size || found->member.crc != listed->crc)
			return refuse(u, -EBADMSG, "the archive's member '%s' is damaged, or was replaced", listed->name);
		contents->extents[nr++] = found->extent;
	}
	return 0;
}

static int unpack(struct unpacker *u)
{
	int err;

	if (mmap3_libarchive_load(&u->lib))
		return refuse(u, -ELIBACC, "this is no recording, and to read an archive, %s must be installed",
			      LIBARCHIVE);
	u->tar = u->lib.read_new();
	if (!u->tar)
		return -ENOMEM;
	err = take_entries(u);
	u->lib.free(u->tar);
	if (!err)
		err = read_manifest(u);
	return err ? err : check_members(u);
}

int mmap3_unpack(struct contents *contents, const struct archive_input *input, char why[UNPACK_ERROR_SIZE])
{
	struct unpacker *u = calloc(1, sizeof(*u));
	int err;

	why[0] = '\0';
	if (!u)
		return -ENOMEM;
	u->contents = contents;
	u->input = input;
	u->why = why;
	err = unpack(u);
	table_free(&u->members);
	free(u);
	return err;
}
