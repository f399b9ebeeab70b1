// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <sys/mman.h>
#include <zlib.h>

#include "base/files.h"
#include "base/write-all.h"
#include "clock.h"
#include "libarchive.h"
#include "packer.h"

#define TOP_FOLDER	"mmap3-archive"
#define BUFFER_SIZE	(256 << 10)

struct packed_file {
	struct file_identity identity;
	__u32 member;
};

/* @unpacked is the sum of the members' sizes, and @written what has gone to @fd. */
struct packer {
	struct manifest manifest;
	struct libarchive lib;
	struct archive *tar;
	int fd, error;
	__u64 nr_files, unpacked, written;

	TABLE(struct packed_file) files;
	char why[256], buffer[BUFFER_SIZE];
};

static void __printf(3, 4) fail(struct packer *p, int err, const char *fmt, ...)
{
	va_list args;

	if (p->error)
		return;
	p->error = err;
	va_start(args, fmt);
	vsnprintf(p->why, sizeof(p->why), fmt, args);
	va_end(args);
}

static void check(struct packer *p, int err)
{
	if (err == -E2BIG)
		fail(p, -EFBIG, "an archive holds at most %u files and %u mappings", MAX_MEMBERS, MAX_OUTCOMES);
	else if (err)
		fail(p, err, "%s", strerror(-err));
}

/* @ret is the result of a call to libarchive. */
static void check_tar(struct packer *p, la_ssize_t ret)
{
	if (ret < 0 && ret != ARCHIVE_WARN)
		fail(p, -EIO, "%s", p->lib.error_string(p->tar) ?: "libarchive has failed");
}

/* After an error the bytes are dropped, so that closing the tar file does not make it look whole. */
static la_ssize_t write_output(struct archive *tar, void *packer, const void *bytes, size_t size)
{
	struct packer *p = packer;

	if (!p->error)
		check(p, write_all(p->fd, bytes, size));
	p->written += size;
	return size;
}

static void open_tar(struct packer *p, enum mmap3_compression compression)
{
	static const int filters[] = {
		[MMAP3_COMPRESS_ZSTD] = ARCHIVE_FILTER_ZSTD,
		[MMAP3_COMPRESS_GZIP] = ARCHIVE_FILTER_GZIP,
		[MMAP3_COMPRESS_XZ] = ARCHIVE_FILTER_XZ,
		[MMAP3_COMPRESS_BZIP2] = ARCHIVE_FILTER_BZIP2,
		[MMAP3_COMPRESS_NONE] = ARCHIVE_FILTER_NONE,
	};

	p->tar = p->lib.write_new();
	if (!p->tar) {
		check(p, -ENOMEM);
		return;
	}
	check_tar(p, p->lib.write_set_format_pax_restricted(p->tar));
	check_tar(p, p->lib.write_add_filter(p->tar, filters[compression]));
	/* Padding is for tapes, and zstd takes it for damage. */
	check_tar(p, p->lib.write_set_bytes_in_last_block(p->tar, 1));
	check_tar(p, p->lib.write_open(p->tar, p, NULL, write_output, NULL));
}

struct packer *mmap3_packer_new(int fd, enum mmap3_compression compression)
{
	struct packer *p = calloc(1, sizeof(*p));

	if (!p)
		return NULL;
	p->fd = fd;
	if (mmap3_libarchive_load(&p->lib))
		fail(p, -ELIBACC, "%s is not installed", LIBARCHIVE);
	else
		open_tar(p, compression);
	return p;
}

void mmap3_packer_free(struct packer *p)
{
	if (!p)
		return;
	check(p, -ECANCELED);
	if (p->tar)
		p->lib.free(p->tar);
	mmap3_manifest_release(&p->manifest);
	table_free(&p->files);
	free(p);
}

struct manifest *mmap3_packer_manifest(struct packer *p)
{
	return &p->manifest;
}

static void put_header(struct packer *p, const char *folder, const struct member *member)
{
	struct archive_entry *entry = p->lib.entry_new();
	char path[PATH_MAX];

	if (!entry) {
		check(p, -ENOMEM);
		return;
	}
	mmap3_format_path(path, TOP_FOLDER "/%s%s", folder, member->name);
	p->lib.entry_set_pathname(entry, path);
	p->lib.entry_set_mode(entry, AE_IFREG | 0600);
	p->lib.entry_set_size(entry, member->size);
	p->lib.entry_set_mtime(entry, (p->manifest.recorded_at ?: clock_ns(CLOCK_REALTIME)) / NSEC_PER_SEC, 0);
	check_tar(p, p->lib.write_header(p->tar, entry));
	p->lib.entry_free(entry);
}

/* Write as many bytes of @fd as @member says, and set its checksum. */
static void put_member(struct packer *p, const char *folder, struct member *member, int fd)
{
	p->unpacked += member->size;
	if (p->unpacked > MAX_ARCHIVE_SIZE)
		fail(p, -EFBIG, "with %s, it would exceed the limit of %llu GiB unpacked", member->name,
		     MAX_ARCHIVE_SIZE >> 30);
	if (!p->error)
		put_header(p, folder, member);

	for (__u64 done = 0; done < member->size && !p->error;) {
		ssize_t got = TEMP_FAILURE_RETRY(pread(fd, p->buffer, min(member->size - done, (__u64)BUFFER_SIZE), done));

		if (got <= 0) {
			fail(p, -EIO, "cannot copy %s: %s", member->name, got ? strerror(errno) : "it has shrunk");
			return;
		}
		member->crc = crc32(member->crc, (Bytef *)p->buffer, got);
		check_tar(p, p->lib.write_data(p->tar, p->buffer, got));
		done += got;
	}
}

static __u32 add_member(struct packer *p, const char *folder, const char *name, int fd)
{
	struct member member = {};
	struct stat st;

	if (fstat(fd, &st))
		check(p, -errno);
	if (p->error)
		return 0;
	snprintf(member.name, sizeof(member.name), "%s", name);
	member.size = st.st_size;
	put_member(p, folder, &member, fd);
	check(p, mmap3_manifest_add_member(&p->manifest, &member));
	return p->error ? 0 : p->manifest.members.nr;
}

void mmap3_pack_recording(struct packer *p, int fd, const char *part)
{
	add_member(p, part ? RECORDING_NAME "/" : "", part ?: RECORDING_NAME, fd);
}

/* The name is for people. It gets the member's number, and keeps only what is safe everywhere. */
static __u32 add_file(struct packer *p, int fd, const char *name)
{
	static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-._";
	char numbered[MEMBER_NAME_SIZE];

	snprintf(numbered, sizeof(numbered), "%zu-%.64s", p->manifest.members.nr + 1, name);
	for (char *at = numbered; *(at += strspn(at, safe));)
		*at = '_';
	p->nr_files++;
	return add_member(p, "files/", numbered, fd);
}

/* A file in /proc has no size, but tar needs it beforehand. Returns a copy in memory, or -1. */
static int copy_sizeless(struct packer *p, int fd)
{
	int copy = memfd_create("mmap3", MFD_CLOEXEC);
	ssize_t got = copy;
	off_t at = 0;

	while (copy >= 0 && !p->error && (got = TEMP_FAILURE_RETRY(pread(fd, p->buffer, BUFFER_SIZE, at))) > 0) {
		check(p, write_all(copy, p->buffer, got));
		at += got;
	}
	if (got < 0)
		check(p, -errno);
	return copy;
}

__u32 mmap3_pack_log(struct packer *p, int fd, const char *name)
{
	struct stat st;
	__u32 member;
	int copy;

	if (fstat(fd, &st) || st.st_size)
		return add_file(p, fd, name);
	copy = copy_sizeless(p, fd);
	member = add_file(p, copy, name);
	close_fd(&copy);
	return member;
}

static __u32 add_steady_file(struct packer *p, int fd, const char *name)
{
	struct stat before, after;
	__u32 member;

	if (fstat(fd, &before)) {
		check(p, -errno);
		return 0;
	}
	member = add_file(p, fd, name);
	if (fstat(fd, &after) || after.st_size != before.st_size ||
	    timespec_ns(after.st_mtim) != timespec_ns(before.st_mtim))
		fail(p, -ESTALE, "%s has changed while it was being copied", name);
	return member;
}

static bool has_identity(const struct packed_file *file, const struct file_identity *identity)
{
	return same_identity(&file->identity, identity);
}

__u32 mmap3_pack_file(struct packer *p, int fd, const char *name, const struct file_identity *identity)
{
	__u64 hash = hash_add(identity->dev, identity->ino);
	const struct packed_file *known = table_find(&p->files, hash, has_identity, identity);
	struct packed_file file = { .identity = *identity };

	if (known)
		return known->member;
	file.member = identity->is_constant ? add_file(p, fd, name) : add_steady_file(p, fd, name);
	if (identity->ino && !table_add(&p->files, hash, &file))
		check(p, -ENOMEM);
	return file.member;
}

void mmap3_pack_outcome(struct packer *p, const struct outcome *outcome)
{
	check(p, mmap3_manifest_add_outcome(&p->manifest, outcome));
}

static void add_manifest(struct packer *p)
{
	struct member member = { .name = MANIFEST_NAME };
	int fd = memfd_create("mmap3", MFD_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");

	if (!file) {
		check(p, -errno);
		close_fd(&fd);
		return;
	}
	mmap3_manifest_write(&p->manifest, file);
	if (fflush(file) || ferror(file))
		check(p, -ENOMEM);
	member.size = ftello(file);
	put_member(p, "", &member, fd);
	fclose(file);
}

void mmap3_packer_finish(struct packer *p)
{
	if (!p->error)
		add_manifest(p);
	if (!p->error)
		check_tar(p, p->lib.write_close(p->tar));
}

int mmap3_packer_error(const struct packer *p, const char **why)
{
	*why = p->why;
	return p->error;
}

void mmap3_packer_totals(const struct packer *p, __u64 *files, __u64 *bytes)
{
	*files = p->nr_files;
	*bytes = p->written;
}
