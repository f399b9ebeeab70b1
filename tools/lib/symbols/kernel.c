// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Symbols of the kernel and its modules. */
#include <fcntl.h>
#include <unistd.h>

#include "symbolizer.h"

/* The record is named after the symbol whose address it gives: "[kernel.kallsyms]_text". */
static const char *reference_symbol(const struct mmap3_file *kernel)
{
	const char *name = strchr(kernel->path, ']') + 1;

	return *name ? name : "_text";
}

static bool settled(const struct mmap3_symbolizer *s)
{
	return s->kernel.code;
}

/* Modules lie elsewhere after each boot, so they count only with @same_boot. */
static int try_kallsyms(struct mmap3_symbolizer *s, const struct mmap3_file *kernel,
			const char *path, bool same_boot)
{
	struct code *code;
	int err, fd;

	fd = settled(s) ? -1 : mmap3_open_regular(AT_FDCWD, path, 0);
	if (fd < 0)
		return 0;
	code = mmap3_code_new(s, path);
	err = code ? mmap3_kallsyms_read(&code->tab, fd, same_boot, reference_symbol(kernel),
					 &code->ref_addr) :
		     -ENOMEM;
	close(fd);
	if (err == -EACCES)
		s->kernel.status = MMAP3_SYMBOL_HIDDEN;
	if (err)
		return err == -ENOMEM ? err : 0;

	mmap3_build_id_of_record(&code->id, kernel);
	code->modules = same_boot;
	s->kernel = (struct verdict){ .code = code };
	return 0;
}

static int try_running_kernel(struct mmap3_symbolizer *s, const struct mmap3_file *kernel,
			      const struct mmap3_map *map)
{
	bool same_boot = mmap3_recorded_on_this_boot(s->reader);
	struct build_id id;
	__u64 addr;

	if (settled(s))
		return 0;
	mmap3_running_kernel_id(&id);
	if (has_build_id(kernel) && id.size ? !mmap3_build_id_matches(&id, kernel) : !same_boot)
		return 0;
	/* perf notes no boot. The same random base on the same host is the next best. */
	if (!*mmap3_recorded_boot_id(s->reader) && mmap3_recorded_on_this_host(s->reader) && map &&
	    !mmap3_kallsyms_address(reference_symbol(kernel), &addr))
		same_boot = addr == map->pgoff;
	return try_kallsyms(s, kernel, "/proc/kallsyms", same_boot);
}

static int first_entry(const struct cache_entry *entry, void *found)
{
	*(struct cache_entry *)found = *entry;
	return 1;
}

static int try_cache(struct mmap3_symbolizer *s, const struct mmap3_file *kernel, bool same_boot)
{
	struct cache_entry entry;
	struct cache_key key;

	if (settled(s) || !has_build_id(kernel) || (s->opts.flags & MMAP3_SYMBOLS_NO_CACHE))
		return 0;
	mmap3_cache_key_kallsyms(&key, kernel, mmap3_recorded_boot_id(s->reader));
	if (same_boot ? mmap3_cache_find(&s->cache, &key, s->opts.recorded_at, &entry) :
			!mmap3_cache_for_each(&s->cache, key.group, first_entry, &entry))
		return 0;
	mmap3_cache_touch(entry.path);
	return try_kallsyms(s, kernel, entry.path, same_boot);
}

static int try_perf_cache(struct mmap3_symbolizer *s, const struct mmap3_file *kernel)
{
	char dir[PATH_MAX], path[PATH_MAX], hex[BUILD_ID_HEX];
	struct build_id id;

	mmap3_build_id_of_record(&id, kernel);
	if (!id.size || (s->opts.flags & MMAP3_SYMBOLS_NO_CACHE) || !mmap3_perf_cache_dir(dir))
		return 0;
	mmap3_format_path(path, "%s/[kernel.kallsyms]/%s/kallsyms", dir,
			  mmap3_build_id_format(&id, hex));
	return try_kallsyms(s, kernel, path, false);
}

static int try_image(struct mmap3_symbolizer *s, const struct mmap3_file *kernel)
{
	const char *ref = reference_symbol(kernel);
	struct search search;
	__u64 ref_addr;
	int err = 0;

	if (settled(s) || !has_build_id(kernel))
		return 0;
	mmap3_search_init(&search, s, kernel, 0);
	mmap3_search_places(&search);
	if ((search.debug.elf && !mmap3_image_find_symbol(&search.debug, ref, &ref_addr)) ||
	    (search.image.elf && !mmap3_image_find_symbol(&search.image, ref, &ref_addr))) {
		err = mmap3_code_load(&search, &s->kernel);
		if (settled(s))
			s->kernel.code->ref_addr = ref_addr;
	}
	mmap3_search_release(&search);
	return err;
}

/* @map is the kernel's own, or NULL if a module came up first. */
static int search_kernel(struct mmap3_symbolizer *s, const struct mmap3_file *kernel,
			 const struct mmap3_map *map)
{
	int err = 0;

	s->kernel.status = MMAP3_SYMBOL_OTHER_KERNEL;
	if (s->opts.kallsyms)
		err = try_kallsyms(s, kernel, s->opts.kallsyms, true);
	if (!err && s->opts.vmlinux)
		err = try_image(s, kernel);
	return err ?: try_cache(s, kernel, true) ?: try_running_kernel(s, kernel, map) ?:
	       try_cache(s, kernel, false) ?: try_perf_cache(s, kernel) ?: try_image(s, kernel);
}

/* Also moves @addr to where the same byte lies in the symbols that were found. */
int mmap3_kernel_find(struct mmap3_symbolizer *s, const struct mmap3_map *map, __u64 *addr,
		      struct verdict *verdict)
{
	bool module = mmap3_kind_of_code(map->file) == CODE_MODULE;
	const struct mmap3_file *kernel;
	const struct code *code;

	if (!s->kernel_searched) {
		int err;

		kernel = module ? mmap3_recorded_kernel(s->reader) : map->file;
		s->kernel.status = MMAP3_SYMBOL_NO_IDENTITY;
		err = kernel ? search_kernel(s, kernel, module ? NULL : map) : 0;
		if (err)
			return err;
		s->kernel_searched = kernel;
	}

	*verdict = s->kernel;
	code = verdict->code;
	if (!code)
		return 0;
	if (!module && map->pgoff && code->ref_addr)
		*addr += code->ref_addr - map->pgoff;
	else if (!code->modules)
		*verdict = (struct verdict){
			.status = module ? MMAP3_SYMBOL_OTHER_KERNEL : MMAP3_SYMBOL_HIDDEN,
		};
	return 0;
}

int mmap3_kernel_identity(__u8 id[20], __u8 *id_size, __u64 *text)
{
	struct build_id own;
	int err = mmap3_running_kernel_id(&own);

	*id_size = min(own.size, (__u8)20);
	memset(id, 0, 20);
	memcpy(id, own.bytes, *id_size);
	if (text)
		mmap3_kallsyms_address("_text", text);
	return err;
}
