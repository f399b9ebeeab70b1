// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <sys/sysmacros.h>

#include "clock.h"
#include "elf-source.h"
#include "find/kind.h"
#include "find/search.h"
#include "system/inode.h"

/* What a search found. @span has the times of mapping for which an exact match is valid. */
struct search_result {
	struct span span;
	struct symfile *symfile;
	enum mmap3_symbol_status status;
};

/**
 * struct file_results - the searches for one file of the recording
 * @exact: one result for each version of the mapped inode that was found
 * @by_id: the result of the search by build ID, which is used where no version was found
 * @searched_by_id: @by_id is valid
 * @missed_at: the time of the last mapping for which no version was found
 */
struct file_results {
	struct search_result *exact;
	size_t nr_exact, exact_capacity;
	struct search_result by_id;
	bool searched_by_id;
	__u64 missed_at;
};

/* The key stays zero if the file cannot be identified. */
static struct image_key key_of(const struct search *search)
{
	const char *cache_dir = search->finder->cache.dir;
	struct inode_status status;
	struct image_key key = {};

	if (!search->image.elf || mmap3_inode_status(search->image.fd, &status))
		return key;
	key.dev = makedev(status.maj, status.min);
	key.ino = status.ino;
	key.time = timespec_ns(status.ctime);
	key.with_debug = !!search->debug.elf;
	/* Each use of a cache entry moves its change time, but its bytes never change. */
	if (*cache_dir && starts_with(search->image_path, cache_dir))
		mmap3_inode_birth_time(search->image.fd, &key.time);
	return key;
}

struct wanted_image {
	struct image_key key;
	const struct build_id *id;
};

static bool is_image(const struct loaded_image *loaded, const struct wanted_image *wanted)
{
	return !memcmp(&loaded->key, &wanted->key, sizeof(loaded->key)) &&
	       mmap3_build_id_equal(&loaded->symfile->id, wanted->id);
}

/* Read the files that @search has found, unless an earlier search found the same. */
static int load_symbols(struct elf_source *source, struct search *search, struct symfile **symfile)
{
	struct wanted_image wanted = { key_of(search), &search->image.id };
	struct loaded_image *known = NULL, loaded = { .key = wanted.key };
	__u64 hash = source->images.nr;
	int err;

	/* A file without a key is in the table only to be freed, under any hash. */
	if (wanted.key.ino) {
		hash = hash_add(hash_add(0, wanted.key.dev), wanted.key.ino);
		known = table_find(&source->images, hash, is_image, &wanted);
	}
	if (known) {
		*symfile = known->symfile;
		return 0;
	}

	loaded.symfile = mmap3_symfile_new(search_origin(search));
	if (!loaded.symfile)
		return -ENOMEM;
	err = mmap3_symfile_read_elf(loaded.symfile, &search->image, &search->debug,
				     finder_wants_dwarf(search->finder));
	if (err || !table_add(&source->images, hash, &loaded)) {
		mmap3_symfile_free(loaded.symfile);
		return -ENOMEM;
	}
	*symfile = loaded.symfile;
	return 0;
}

/* Look for what @search still lacks, and read what it has then. */
static int finish_search(struct elf_source *source, struct search *search,
			 struct search_result *result)
{
	mmap3_search_places(search);
	*result = (struct search_result){ .span = search->span, .status = search->status };
	if (!search->image.elf && !search->debug.elf)
		return 0;
	result->status = MMAP3_SYMBOL_OK;
	return load_symbols(source, search, &result->symfile);
}

static int add_exact(struct elf_source *source, struct file_results *results, struct search *search)
{
	int err = mmap3_grow(&results->exact, &results->exact_capacity, results->nr_exact + 1,
			     sizeof(*results->exact));

	if (!err)
		err = finish_search(source, search, &results->exact[results->nr_exact]);
	if (!err)
		results->nr_exact++;
	return err;
}

static int search_file(struct elf_source *source, struct finder *finder,
		       const struct mmap3_file *file, __u64 time)
{
	struct file_results *results = &source->files[file->index];
	struct search search;
	int err = 0;

	search_init(&search, finder, file, time);
	if (mmap3_search_exact(&search)) {
		err = add_exact(source, results, &search);
	} else {
		results->missed_at = time;
		if (!results->searched_by_id)
			err = finish_search(source, &search, &results->by_id);
		results->searched_by_id = !err;
	}
	search_release(&search);
	return err;
}

/* The result for a mapping that was made at @time, or NULL if that needs a search */
static const struct search_result *known_result(const struct file_results *results, __u64 time)
{
	for (size_t i = results->nr_exact; i--;)
		if (span_covers(results->exact[i].span, time))
			return &results->exact[i];
	return results->searched_by_id && results->missed_at == time ? &results->by_id : NULL;
}

/* A recording has one build ID for "[vdso]", but a 32-bit process has another vDSO. */
static bool is_compat_vdso(const struct finder *finder, const struct mmap3_map *map)
{
	const char *arch = mmap3_reader_info(finder->reader, "arch");

	return map->end <= 1ULL << 32 && (!arch || strstr(arch, "64") || !strcmp(arch, "s390x"));
}

int mmap3_elf_source_lookup(struct elf_source *source, struct finder *finder,
			    const struct query *query, struct source_result *result)
{
	const struct mmap3_map *map = query->map;
	bool vdso = mmap3_kind_of_code(map->file) == CODE_VDSO;
	__u64 time = mmap3_finder_mapped_at(finder, map);
	const struct search_result *found;
	size_t index = map->file->index;

	if (vdso && is_compat_vdso(finder, map)) {
		*result = (struct source_result){ .status = MMAP3_SYMBOL_NO_IDENTITY };
		return 0;
	}
	if (mmap3_extend(&source->files, &source->nr_files, &source->files_capacity, index + 1,
			 sizeof(*source->files)))
		return -ENOMEM;

	found = known_result(&source->files[index], time);
	if (!found) {
		int err = search_file(source, finder, map->file, time);

		if (err)
			return err;
		found = known_result(&source->files[index], time);
	}

	*result = (struct source_result){ found->symfile, query->addr, found->status };
	/* The vDSO is mapped whole, and older kernels give its address as its offset. */
	if (found->symfile)
		result->status = mmap3_symfile_link_address(found->symfile, map,
							    vdso ? 0 : map->pgoff, &result->addr);
	return 0;
}

void mmap3_elf_source_release(struct elf_source *source)
{
	for (size_t i = 0; i < source->nr_files; i++)
		free(source->files[i].exact);
	free(source->files);
	table_for_each(loaded, &source->images)
		mmap3_symfile_free(loaded->symfile);
	table_free(&source->images);
}
