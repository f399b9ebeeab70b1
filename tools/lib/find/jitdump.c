// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "archived.h"
#include "clock.h"
#include "jitdump.h"
#include "kind.h"
#include "names/jitdump.h"
#include "recording.h"
#include "system/maps.h"
#include "verify.h"

static int open_recorded(struct reach *reach, const struct mmap3_file *file, const char *path)
{
	int fd = reach_open(reach, path);

	if (fd < 0 || is_recorded_inode(fd, file))
		return fd;
	close(fd);
	return -ESTALE;
}

int mmap3_open_mapped_jitdump(struct reach *reach, const struct mmap3_file *file, __u32 pid, char path[PATH_MAX])
{
	char name[PATH_MAX];
	int fd;

	reach_begin(reach, file);
	mmap3_undeleted_path(file, name);
	mmap3_format_path(path, "%s", name);
	fd = open_recorded(reach, file, path);
	return fd >= 0 ? fd : open_recorded(reach, file, mmap3_proc_root_path(path, pid, name));
}

/* Neither its inode nor its age is checked, because copying it there has changed both. */
static void find_below_symfs(struct finder *finder, const char *name, struct found_jitdump *found)
{
	const char *symfs = finder->opts.symfs;

	mmap3_format_path(found->path, "%s%s", symfs, name);
	found->fd = reach_open(&finder->reach, found->path);
	if (found->fd >= 0)
		return;
	mmap3_format_path(found->path, "%s/%s", symfs, basename(name));
	found->fd = reach_open(&finder->reach, found->path);
}

static void find_original(struct finder *finder, const struct mmap3_file *file, __u32 pid,
			  struct found_jitdump *found)
{
	struct stat st;

	if (!mmap3_recorded_here(finder->reader))
		return;
	found->fd = mmap3_open_mapped_jitdump(&finder->reach, file, pid, found->path);
	if (found->fd >= 0 && !fstat(found->fd, &st))
		found->written_by = timespec_ns(st.st_mtim);
}

/* The header has the time at which the file was begun, so a later run writes another. */
static bool continues(int original, int copy)
{
	char ours[JITDUMP_HEADER_SIZE], theirs[JITDUMP_HEADER_SIZE];
	ssize_t size = pread(copy, ours, sizeof(ours), 0);

	return size >= 0 && pread(original, theirs, size, 0) == size && !memcmp(ours, theirs, size) &&
	       lseek(original, 0, SEEK_END) > lseek(copy, 0, SEEK_END);
}

/* The copy is preferred, unless the original has grown since. */
static void find_copy(struct finder *finder, const struct mmap3_file *file, __u64 time, struct found_jitdump *found)
{
	struct cache *cache = mmap3_finder_cache(finder);
	struct cache_entry entry;
	struct cache_key key;
	int fd;

	mmap3_cache_key_jitdump(&key, file, mmap3_recorded_boot_id(finder->reader));
	if (!cache || mmap3_cache_find(cache, &key, mmap3_time_of_day(finder->reader, time), &entry))
		return;
	mmap3_cache_touch(entry.path);
	fd = open_regular(entry.path);
	if (fd < 0 || (found->fd >= 0 && continues(found->fd, fd))) {
		close_fd(&fd);
		return;
	}
	close_fd(&found->fd);
	*found = (struct found_jitdump){ .fd = fd, .written_by = entry.span.until };
	mmap3_format_path(found->path, "%s", entry.path);
}

static void find_on_machine(struct finder *finder, const struct mmap3_file *file, __u32 pid, __u64 time,
			    struct found_jitdump *found)
{
	char name[PATH_MAX];

	mmap3_undeleted_path(file, name);
	if (finder->opts.symfs)
		find_below_symfs(finder, name, found);
	if (found->fd >= 0)
		return;
	find_original(finder, file, pid, found);
	find_copy(finder, file, time, found);
	if (found->fd >= 0 || !finder_has(finder, MMAP3_SYMBOLS_TRUST_PATHS))
		return;
	mmap3_format_path(found->path, "%s", name);
	found->fd = reach_open(&finder->reach, name);
	found->unverified = true;
}

static void find_in_archive(struct finder *finder, struct outcome_key key, struct found_jitdump *found)
{
	struct outcome outcome = mmap3_recall(finder, key);

	finder->reach.stalled = outcome.flags & OUTCOME_STALLED;
	found->fd = contents_open(finder->archive, outcome.file);
	if (found->fd < 0)
		return;
	mmap3_format_path(found->path, "%s", contents_name(finder->archive, outcome.file));
	found->written_by = outcome.value;
	found->unverified = outcome.flags & OUTCOME_UNVERIFIED;
}

void mmap3_find_jitdump(struct finder *finder, const struct mmap3_file *file, __u32 pid, __u64 time,
			struct found_jitdump *found)
{
	struct outcome outcome = { .key = { OUTCOME_JITDUMP, { mmap3_file_key(file), pid, time } } };

	*found = (struct found_jitdump){ .fd = -1 };
	reach_begin(&finder->reach, file);
	if (finder->archive)
		find_in_archive(finder, outcome.key, found);
	if (found->fd < 0 && !finder->sealed)
		find_on_machine(finder, file, pid, time, found);

	outcome.file = mmap3_store_log(finder, found->fd, file->path);
	outcome.value = found->written_by;
	outcome.flags = (found->unverified ? OUTCOME_UNVERIFIED : 0) | (finder->reach.stalled ? OUTCOME_STALLED : 0);
	mmap3_store(finder, &outcome);
}
