// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Copying the running kernel's vDSO and symbols into the cache. */
#include <zlib.h>

#include "base/files.h"
#include "clock.h"
#include "internal.h"
#include "names/image.h"
#include "names/kallsyms.h"

int mmap3_capture_vdso(struct cache *cache, const struct mmap3_file *file)
{
	struct cache_key key;
	struct image image;
	int err;

	err = mmap3_image_open(&image, mmap3_open_own_vdso());
	if (err)
		return err;
	mmap3_cache_key_file(&key, file);
	if (mmap3_build_id_matches(&image.id, file))
		err = mmap3_cache_store(cache, &key, ALL_TIME, image.fd, NULL);
	else
		err = -ESTALE;
	mmap3_image_close(&image);
	return err;
}

/* The checksum covers each module's name, address and build ID, and not its changing use count. */
static int add_to_checksum(const struct loaded_module *module, void *ctx)
{
	struct build_id id;
	__u32 *crc = ctx;

	if (!mmap3_sys_module_build_id(module->name, &id))
		*crc = crc32(*crc, id.bytes, id.size);
	*crc = crc32(*crc, (const Bytef *)module->name, strlen(module->name));
	*crc = crc32(*crc, (const Bytef *)module->addr_text, strlen(module->addr_text));
	return 0;
}

/* A search for a copy of kallsyms from this boot, and with these @modules */
struct kallsyms_copy {
	__u32 modules;
	char path[PATH_MAX];
};

static int is_current(const struct cache_entry *entry, void *ctx)
{
	struct kallsyms_copy *copy = ctx;

	return entry->span.since == copy->modules && !mmap3_format_path(copy->path, "%s", entry->path);
}

/*
 * The kernel is slow to produce the list, so it is read again only when the modules
 * have changed. An entry has their checksum in place of the start of its span.
 * Storing an earlier copy again just lengthens its span.
 */
int mmap3_capture_kallsyms(struct cache *cache, const struct mmap3_file *kernel,
			   const char *boot_id)
{
	struct span span = { .until = clock_ns(CLOCK_REALTIME) };
	struct kallsyms_copy copy = {};
	struct cache_key key;
	__u64 text;
	int fd, err;

	mmap3_sys_for_each_module(add_to_checksum, &copy.modules);
	span.since = copy.modules;
	mmap3_cache_key_kallsyms(&key, kernel, boot_id);

	if (!mmap3_cache_for_each_copy(cache, &key, is_current, &copy)) {
		if (mmap3_kallsyms_address("_stext", &text) || !text)
			return -EACCES;
		mmap3_sys_kallsyms_path(copy.path);
	}
	fd = open_regular(copy.path);
	if (fd < 0)
		return fd;
	err = mmap3_cache_store(cache, &key, span, fd, NULL);
	close(fd);
	return err;
}
