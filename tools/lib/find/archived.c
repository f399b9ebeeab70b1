// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <sys/sysmacros.h>

#include "archived.h"
#include "candidates.h"
#include "clock.h"
#include "format/file-id.h"
#include "kind.h"
#include "system/inode.h"

/* As the device of an archive's members, whose numbers stand in for inodes */
#define ARCHIVE_DEVICE	(~0ULL)

__u64 mmap3_file_key(const struct mmap3_file *file)
{
	const __u64 numbers[] = { file->maj, file->min, file->ino, file->ino_generation, file->build_id_size };
	__u64 hash = hash_string(1, file->path);

	hash = hash_bytes(hash, numbers, sizeof(numbers));
	hash = hash_bytes(hash, file->build_id, min((size_t)file->build_id_size, sizeof(file->build_id)));
	return hash_bytes(hash, file->file_id, file_id_size(file->file_id));
}

struct outcome mmap3_recall(const struct finder *finder, struct outcome_key key)
{
	const struct outcome *stored = mmap3_manifest_outcome(&finder->archive->manifest, &key);
	struct outcome outcome = { .status = MMAP3_SYMBOL_NOT_ARCHIVED };

	if (stored)
		outcome = *stored;
	/* A later release may know more reasons. */
	outcome.status = min(outcome.status, (__u32)MMAP3_SYMBOL_NOT_ARCHIVED);
	return outcome;
}

struct file_identity mmap3_image_identity(const struct finder *finder, const struct image *image, const char *path)
{
	const char *cache_dir = finder->cache.dir;
	struct file_identity identity = {};
	struct inode_status status;

	if (image->member)
		return (struct file_identity){ .dev = ARCHIVE_DEVICE, .ino = image->member };
	if (!image->elf || mmap3_inode_status(image->fd, &status))
		return identity;
	identity.dev = makedev(status.maj, status.min);
	identity.ino = status.ino;
	identity.time = timespec_ns(status.ctime);
	/* Each use of a cache entry moves its times, but its bytes never change. */
	identity.is_constant = *cache_dir && starts_with(path, cache_dir);
	if (identity.is_constant)
		mmap3_inode_birth_time(image->fd, &identity.time);
	return identity;
}

int mmap3_recall_image(const struct finder *finder, __u32 member, struct image *image)
{
	int err = mmap3_image_open(image, contents_open(finder->archive, member));

	if (!err)
		image->member = member;
	return err;
}

void mmap3_store(const struct finder *finder, const struct outcome *outcome)
{
	if (finder->packer)
		mmap3_pack_outcome(finder->packer, outcome);
}

/* Copies in the caches have names that say nothing, so a member is called @name. */
static __u32 store_image_as(const struct finder *finder, const struct image *image, const char *path,
			    const char *name)
{
	struct file_identity identity;

	if (!finder->packer || !image->elf)
		return 0;
	identity = mmap3_image_identity(finder, image, path);
	return mmap3_pack_file(finder->packer, image->fd, name, &identity);
}

__u32 mmap3_store_image(const struct finder *finder, const struct image *image, const char *name)
{
	return store_image_as(finder, image, "", basename(name));
}

__u32 mmap3_store_log(const struct finder *finder, int fd, const char *name)
{
	return finder->packer && fd >= 0 ? mmap3_pack_log(finder->packer, fd, basename(name)) : 0;
}

static void name_for_member(const struct mmap3_file *file, char name[PATH_MAX])
{
	char path[PATH_MAX];

	mmap3_undeleted_path(file, path);
	if (mmap3_kind_of_code(file) == CODE_KERNEL)
		mmap3_format_path(name, "vmlinux");
	else if (mmap3_kind_of_code(file) == CODE_VDSO)
		mmap3_format_path(name, "vdso");
	else
		mmap3_format_path(name, "%s", basename(path));
}

__u32 mmap3_store_search(const struct search *search)
{
	struct finder *finder = search->finder;
	char name[PATH_MAX], debug_name[PATH_MAX];
	struct outcome outcome = {
		.key = { OUTCOME_SEARCH, { finder->nr_stored + 1 } },
		.value = search->part.base,
		.status = search->status,
	};

	if (!finder->packer)
		return 0;
	name_for_member(search->file, name);
	mmap3_format_path(debug_name, "%s.debug", name);
	outcome.file = store_image_as(finder, &search->image, search->image_path, name);
	outcome.second = store_image_as(finder, &search->debug, search->debug_path, debug_name);

	if (search->exact)
		outcome.flags |= OUTCOME_EXACT;
	if (search->unverified)
		outcome.flags |= OUTCOME_UNVERIFIED;
	if (finder->reach.stalled)
		outcome.flags |= OUTCOME_STALLED;
	if (search->cache_conflicts || (!search->exact && mmap3_id_may_be_of_replacement(search)))
		outcome.flags |= OUTCOME_ID_AMBIGUOUS;
	mmap3_store(finder, &outcome);
	return ++finder->nr_stored;
}

static int recall_file(struct search *search, __u32 member, struct image *image, char path[PATH_MAX])
{
	int err = member ? mmap3_recall_image(search->finder, member, image) : 0;

	if (image->elf)
		mmap3_format_path(path, "%s", contents_name(search->finder->archive, member));
	mmap3_search_review(search);
	return err == -ENOMEM ? err : 0;
}

int mmap3_recall_search(struct search *search, __u64 number)
{
	struct outcome outcome = mmap3_recall(search->finder, (struct outcome_key){ OUTCOME_SEARCH, { number } });
	int err;

	search->status = outcome.file || !outcome.status ? MMAP3_SYMBOL_NOT_ARCHIVED : outcome.status;
	search->part.base = outcome.value;
	search->unverified = outcome.flags & OUTCOME_UNVERIFIED;
	search->cache_conflicts = outcome.flags & OUTCOME_ID_AMBIGUOUS;
	search->finder->reach.stalled = outcome.flags & OUTCOME_STALLED;

	err = recall_file(search, outcome.file, &search->image, search->image_path);
	search->exact = search->image.elf && outcome.flags & OUTCOME_EXACT;
	/* The archive has the debug file for its DWARF, which this search may not want. */
	if (!err && !search->done)
		err = recall_file(search, outcome.second, &search->debug, search->debug_path);
	return err;
}
