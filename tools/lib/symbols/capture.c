// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Getting hold of a mapped file, wherever it is by now, and copying it into the cache. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "keeper.h"
#include "lines.h"

/* Whether @image has every identity that the record gives. MMAP2 gives only one. */
static bool is_recorded(const struct image *image, const struct mmap3_file *file)
{
	bool checked;

	if (has_build_id(file) && !mmap3_build_id_matches(&image->id, file))
		return false;
	if (file->flags & MMAP3_FILE_INODE)
		return mmap3_is_recorded_inode(image->fd, file, &checked);
	return has_build_id(file);
}

/* Files that only a package manager replaces. If it does, the process still has them. */
bool mmap3_is_here_to_stay(const struct mmap3_file *file)
{
	static const char * const system_dirs[] = {
		"/usr/", "/lib/", "/lib32/", "/lib64/", "/bin/", "/sbin/", "/nix/store/",
	};
	struct image image;
	bool same = false;

	if (needs_live_mapping(file))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(system_dirs); i++) {
		if (strncmp(file->path, system_dirs[i], strlen(system_dirs[i])) ||
		    mmap3_image_open(&image, mmap3_open_regular(AT_FDCWD, file->path, 0)))
			continue;
		same = is_recorded(&image, file);
		mmap3_image_close(&image);
	}
	return same;
}

/* The first mapping of a process that ends above @addr */
struct range_search {
	__u64 addr, start, end, ino;
	__u32 maj, min;
};

static int match_range(char *line, bool whole, void *ctx)
{
	struct range_search *range = ctx;

	return sscanf(line, "%llx-%llx %*s %*x %x:%x %llu", &range->start, &range->end,
		      &range->maj, &range->min, &range->ino) == 5 && range->end > range->addr;
}

static int find_range(const struct sighting *seen, struct range_search *range)
{
	char path[PATH_MAX];
	int fd, found;

	*range = (struct range_search){ .addr = seen->start };
	mmap3_format_path(path, "/proc/%u/maps", seen->pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	found = mmap3_for_each_line(fd, match_range, range);
	close(fd);
	return found > 0 ? 0 : -ENOENT;
}

/* While it is, its inode number and device cannot go to another file. */
static bool is_still_mapped(const struct sighting *seen)
{
	const struct mmap3_file *file = seen->file;
	struct range_search range;

	return !find_range(seen, &range) && range.start <= seen->start && range.ino == file->ino &&
	       range.maj == file->maj && range.min == file->min;
}

/*
 * Whether @fd, which is the recorded inode, still has the bytes that were mapped.
 * If so, moves *@since, its change time, back to when it is known to have had them.
 */
static bool has_mapped_bytes(const struct sighting *seen, int fd, const struct stat *st,
			     bool still_mapped, __u64 *since)
{
	const struct mmap3_file *file = seen->file;
	/* Unlinking and renaming move the change time too, and are why we are here. */
	bool relabelling_passes = still_mapped || has_build_id(file);
	enum version_match match;

	if (!file->file_id) {
		if (*since > seen->time && relabelling_passes &&
		    timespec_ns(st->st_mtim) <= seen->time)
			*since = seen->time;
		return *since <= seen->time;
	}

	match = mmap3_compare_version(fd, file->file_id);
	if (match == VERSION_REWRITTEN || (match == VERSION_RELABELLED && !relabelling_passes))
		return false;
	if (needs_live_mapping(file) && !is_still_mapped(seen))
		return false;
	if (needs_own_copy(file))
		*since = seen->time;
	else
		*since = min(mmap3_version_ctime(file->file_id), seen->time);
	return true;
}

/*
 * Takes over @fd. -ESTALE if it is not the file as it was mapped. @still_mapped
 * says that it was reached through the process's own mapping.
 */
static int store_if_same(struct cache *cache, struct sighting *seen, int fd, bool still_mapped)
{
	struct span span = { .until = mmap3_clock_ns(CLOCK_REALTIME) };
	const struct mmap3_file *file = seen->file;
	struct cache_key key;
	struct image image;
	struct stat st;
	int err;

	err = mmap3_image_open(&image, fd);
	if (err)
		return err;
	err = -ESTALE;
	if (fstat(fd, &st) || !is_recorded(&image, file))
		goto out;

	mmap3_cache_key_file(&key, file);
	span.since = timespec_ns(st.st_ctim);
	if (!has_mapped_bytes(seen, fd, &st, still_mapped, &span.since)) {
		/* With an ID, a copy of a changed file is as good as any other of no known version. */
		if (!has_build_id(file))
			goto out;
		key.version = 0;
	}
	err = mmap3_cache_store(cache, &key, span, fd);
	if (!err)
		seen->kept = span;
out:
	mmap3_image_close(&image);
	return err;
}

/* Whether trying another way to the same file is pointless. */
static bool is_final(int err)
{
	return !err || err == -EFBIG || err == -ENOSPC || err == -EDQUOT || err == -ENOMEM;
}

/* The name is the VMA's range, which need not be the record's. Takes privilege. */
static int open_mapped_file(const struct sighting *seen)
{
	struct range_search range;
	char path[PATH_MAX];
	int err = find_range(seen, &range);

	if (err)
		return err;
	mmap3_format_path(path, "/proc/%u/map_files/%llx-%llx", seen->pid, range.start, range.end);
	return mmap3_open_regular(AT_FDCWD, path, 0);
}

/* Without privilege, a memfd can be reached only while the process keeps it open. */
static int store_from_descriptors(struct cache *cache, struct sighting *seen)
{
	const struct dirent *entry;
	char path[PATH_MAX];
	int err = -ENOENT;
	DIR *dir;

	mmap3_format_path(path, "/proc/%u/fd", seen->pid);
	dir = opendir(path);
	if (!dir)
		return err;
	/* cppcheck-suppress readdirCalled ; the stream is our own */
	while (!is_final(err) && (entry = readdir(dir))) {
		ssize_t len = readlinkat(dirfd(dir), entry->d_name, path, sizeof(path));

		if (len > 0 && !strncmp(path, seen->file->path, len) && !seen->file->path[len])
			err = store_if_same(cache, seen,
					    mmap3_open_regular(dirfd(dir), entry->d_name, 0), true);
	}
	closedir(dir);
	return err;
}

static int store_from_anywhere(struct cache *cache, struct sighting *seen)
{
	const struct mmap3_file *file = seen->file;
	char path[PATH_MAX];
	int err;

	err = store_if_same(cache, seen, mmap3_open_regular(AT_FDCWD, file->path, 0), false);
	if (is_final(err))
		return err;
	mmap3_format_path(path, "/proc/%u/root%s", seen->pid, file->path);
	err = store_if_same(cache, seen, mmap3_open_regular(AT_FDCWD, path, 0), false);
	if (is_final(err))
		return err;
	mmap3_format_path(path, "/proc/%u/exe", seen->pid);
	err = store_if_same(cache, seen, mmap3_open_regular(AT_FDCWD, path, 0), true);
	if (is_final(err))
		return err;
	err = store_if_same(cache, seen, open_mapped_file(seen), true);
	return is_final(err) ? err : store_from_descriptors(cache, seen);
}

/*
 * Makes sure that the cache has the file as it was mapped. A copy of its version
 * from another time is the last resort: the first release knows only the times.
 */
int mmap3_capture_file(struct cache *cache, struct sighting *seen)
{
	struct cache_entry entry;
	struct cache_key key;

	mmap3_cache_key_file(&key, seen->file);
	if (mmap3_cache_find(cache, &key, seen->time, &entry)) {
		int err = store_from_anywhere(cache, seen);

		if (!err || mmap3_cache_find_file(cache, seen->file, seen->time, &entry))
			return err;
	}
	mmap3_cache_touch(entry.path);
	seen->kept = entry.span;
	return 0;
}

int mmap3_capture_vdso(struct cache *cache, const struct mmap3_file *file)
{
	struct cache_key key;
	struct image image;
	int err;

	err = mmap3_image_open(&image, mmap3_open_own_vdso());
	if (err)
		return err;
	mmap3_cache_key_file(&key, file);
	err = mmap3_build_id_matches(&image.id, file) ?
		      mmap3_cache_store(cache, &key, ALWAYS, image.fd) :
		      -ESTALE;
	mmap3_image_close(&image);
	return err;
}

/* "name size users deps state address": all but the middle says where the code lies. */
static int add_module(char *line, bool whole, void *crc)
{
	const char *addr = strstr(line, " 0x") ?: "";

	*(__u32 *)crc = crc32(*(__u32 *)crc, (const Bytef *)line, strcspn(line, " "));
	*(__u32 *)crc = crc32(*(__u32 *)crc, (const Bytef *)addr, strlen(addr));
	return 0;
}

struct kallsyms_copy {
	const struct cache_key *key;
	__u64 modules;
	char path[PATH_MAX];
};

static int is_current(const struct cache_entry *entry, void *ctx)
{
	struct kallsyms_copy *copy = ctx;

	return !strcmp(entry->tag, copy->key->tag) && entry->span.since == copy->modules &&
	       !mmap3_format_path(copy->path, "%s", entry->path);
}

/*
 * Formatting the list takes the kernel long, so a copy is renewed only when the
 * modules have changed. Their checksum stands in for the start of its span.
 */
int mmap3_capture_kallsyms(struct cache *cache, const struct mmap3_file *kernel,
			   const char *boot_id)
{
	struct span span = { .until = mmap3_clock_ns(CLOCK_REALTIME) };
	struct kallsyms_copy copy;
	struct cache_key key;
	__u32 modules = 0;
	__u64 text;
	int fd, err;

	fd = open("/proc/modules", O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		mmap3_for_each_line(fd, add_module, &modules);
		close(fd);
	}
	span.since = modules;
	mmap3_cache_key_kallsyms(&key, kernel, boot_id);
	copy = (struct kallsyms_copy){ .key = &key, .modules = modules };

	if (!mmap3_cache_for_each(cache, key.group, is_current, &copy)) {
		if (mmap3_kallsyms_address("_stext", &text) || !text)
			return -EACCES;
		mmap3_format_path(copy.path, "/proc/kallsyms");
	}
	fd = mmap3_open_regular(AT_FDCWD, copy.path, 0);
	if (fd < 0)
		return fd;
	err = mmap3_cache_store(cache, &key, span, fd);
	close(fd);
	return err;
}

static int parse_nspid(char *line, bool whole, void *pid)
{
	return !strncmp(line, "NSpid:\t", strlen("NSpid:\t")) &&
	       sscanf(strrchr(line, '\t'), "%u", (__u32 *)pid) == 1;
}

/*
 * Opens the file as the process itself names it. *@contained says whether that
 * is out of sight here. No link is followed: it would resolve in our root.
 */
int mmap3_open_perf_map_of(__u32 pid, bool *contained)
{
	struct stat theirs, ours;
	char path[PATH_MAX];
	__u32 own_pid = pid;
	int fd, tmp;

	*contained = false;
	mmap3_format_path(path, "/proc/%u/status", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -ESRCH;
	mmap3_for_each_line(fd, parse_nspid, &own_pid);
	close(fd);

	mmap3_format_path(path, "/proc/%u/root/tmp", pid);
	tmp = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (tmp < 0)
		return -ESRCH;
	*contained = own_pid != pid || fstat(tmp, &theirs) || stat("/tmp", &ours) ||
		     theirs.st_dev != ours.st_dev || theirs.st_ino != ours.st_ino;
	mmap3_format_path(path, "perf-%u.map", own_pid);
	fd = mmap3_open_regular(tmp, path, O_NOFOLLOW);
	close(tmp);
	return fd;
}
