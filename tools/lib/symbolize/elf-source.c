// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "elf-source.h"
#include "find/kind.h"
#include "find/recording.h"
#include "find/search.h"
#include "find/supplement.h"
#include "format/file-id.h"
#include "unwind/file.h"

/* What a search found. An exact match serves the mappings that are within @span and @part. */
struct search_result {
	struct span span;
	struct file_part part;
	struct source_result found;
};

/**
 * struct file_results - the searches for one file of the recording
 * @exact: one result for each version of the mapped inode that was found. Its symbols
 *	are read only once a name is wanted.
 * @by_id: the result of the search by build ID, which is used where no version was found
 * @searched_by_id: @by_id is valid
 * @missed: no version was found for the mapping at @missed_at and @missed_offset
 */
struct file_results {
	struct search_result *exact;
	size_t nr_exact, exact_capacity;
	struct source_result by_id;
	bool searched_by_id, missed;
	__u64 missed_at, missed_offset;
};

/* The key stays zero if the file cannot be identified. */
static struct image_key key_of(const struct search *search)
{
	if (!search->image.elf || search->part.base)
		return (struct image_key){};
	return (struct image_key){
		.identity = mmap3_image_identity(search->finder, &search->image, search->image_path),
		.with_debug = search->debug.elf,
	};
}

struct wanted_image {
	struct image_key key;
	const struct build_id *id;
};

static bool is_image(const struct loaded_image *loaded, const struct wanted_image *wanted)
{
	return same_identity(&loaded->key.identity, &wanted->key.identity) &&
	       loaded->key.with_debug == wanted->key.with_debug &&
	       mmap3_build_id_equal(&loaded->symfile->id, wanted->id);
}

static bool same_symbols(struct symfile * const *a, struct symfile * const *b)
{
	return (*a)->id.size && mmap3_symfile_equal(*a, *b) && mmap3_unwind_file_equal((*a)->unwind, (*b)->unwind);
}

static void free_symbols(struct symfile *symfile)
{
	if (symfile)
		mmap3_unwind_file_free(symfile->unwind);
	mmap3_symfile_free(symfile);
}

/* The tables come first, since the symbols may take over either file. */
static int read_files(struct symfile *symfile, struct search *search)
{
	if (mmap3_recorded_stack_dumps(search->finder->reader)) {
		symfile->unwind = mmap3_unwind_file_new(&search->image, &search->debug);
		if (!symfile->unwind)
			return -ENOMEM;
	}
	return mmap3_symfile_read_elf(symfile, &search->image, &search->debug, finder_wants_dwarf(search->finder));
}

static void prepare_dwarf(struct search *search, struct debuginfo *info)
{
	if (!info->image.elf)
		return;
	info->lacks_supplement = !mmap3_search_supplement(search, &info->image, &info->supplement);
	if (finder_wants_dwarf(search->finder))
		mmap3_debuginfo_load(info);
}

/* Each container has its own copy of a library. Their symbols are kept once. NULL without memory. */
static struct symfile *read_symbols(struct elf_source *source, struct search *search)
{
	struct symfile **known = NULL, *symfile = mmap3_symfile_new(search_origin(search));

	if (symfile && !read_files(symfile, search)) {
		__u64 hash = hash_bytes(symfile->symtab.names_len, symfile->id.bytes, symfile->id.size);

		prepare_dwarf(search, &symfile->debuginfo);
		/* One that equals no other is in the table only to be freed, under any hash. */
		if (!symfile->id.size || symfile->debuginfo.image.elf)
			hash = source->symfiles.nr;
		known = table_intern(&source->symfiles, hash, same_symbols, &symfile);
	}
	if (!known || *known != symfile)
		free_symbols(symfile);
	return known ? *known : NULL;
}

/* Read the files that @search has found, unless an earlier search found the same. */
static struct symfile *load_symbols(struct elf_source *source, struct search *search)
{
	struct wanted_image wanted = { key_of(search), &search->image.id };
	__u64 hash = hash_add(hash_add(0, wanted.key.identity.dev), wanted.key.identity.ino);
	struct loaded_image *known = table_find(&source->images, hash, is_image, &wanted);
	struct loaded_image loaded = { .key = wanted.key };

	if (known)
		return known->symfile;
	loaded.symfile = read_symbols(source, search);
	if (loaded.symfile && wanted.key.identity.ino && !table_add(&source->images, hash, &loaded))
		return NULL;
	return loaded.symfile;
}

/* Look for what @search still lacks, and read what it has then. */
static int finish_search(struct elf_source *source, struct search *search,
			 struct source_result *result)
{
	if (mmap3_search_places(search))
		return -ENOMEM;
	*result = (struct source_result){
		.status = search->status,
		.unverified = search->unverified,
		.stalled = search->finder->reach.stalled && !search->done,
		.stored = mmap3_store_search(search),
	};
	if (!search->image.elf && !search->debug.elf)
		return 0;
	result->status = MMAP3_SYMBOL_OK;
	result->symfile = load_symbols(source, search);
	return result->symfile ? 0 : -ENOMEM;
}

/* Whether its file block tells all versions of the file apart, so that times do not matter */
static bool is_timeless(const struct mmap3_file *file)
{
	return file->file_id && !may_change_unseen(file);
}

static void begin_search(struct search *search, struct finder *finder, const struct query *query)
{
	search_init(search, finder, query->map->file, mmap3_finder_mapped_at(finder, query->map));
	search->offset = query->map->pgoff;
	search->pid = query->pid;
}

static struct search_result *known_version(const struct file_results *results, __u64 time,
					   __u64 offset)
{
	for (size_t i = results->nr_exact; i--;) {
		struct search_result *result = &results->exact[i];

		if (span_covers(result->span, time) && result->part.first <= offset &&
		    offset <= result->part.last)
			return result;
	}
	return NULL;
}

static bool is_known_miss(const struct file_results *results, const struct mmap3_map *map, __u64 time)
{
	return results->missed && results->missed_offset == map->pgoff &&
	       (results->missed_at == time || is_timeless(map->file));
}

/* Look for the mapped file itself. *@version is set to its result, which may be new, or to NULL. */
static int search_version(struct file_results *results, struct search *search,
			  struct search_result **version)
{
	struct search_result *known = known_version(results, search->time, search->offset);

	*version = NULL;
	if (!mmap3_search_exact(search)) {
		results->missed = true;
		results->missed_at = search->time;
		results->missed_offset = search->offset;
		/* The file has gone since it was first found, so that result serves no mapping. */
		if (known)
			known->span = (struct span){ 1, 0 };
		return 0;
	}
	if (!known) {
		if (mmap3_grow(&results->exact, &results->exact_capacity, results->nr_exact + 1,
			       sizeof(*results->exact)))
			return -ENOMEM;
		known = &results->exact[results->nr_exact++];
	}
	*known = (struct search_result){ .span = search->span, .part = search->part };
	*version = known;
	return 0;
}

static int search_file(struct elf_source *source, struct finder *finder, const struct query *query,
		       struct search_result **version)
{
	struct file_results *results = &source->files[query->map->file->index];
	struct search search;
	int err;

	begin_search(&search, finder, query);
	err = search_version(results, &search, version);
	if (*version) {
		err = finish_search(source, &search, &(*version)->found);
	} else if (!err && !results->searched_by_id) {
		err = finish_search(source, &search, &results->by_id);
		results->searched_by_id = !err;
	}
	search_release(&search);
	return err;
}

/* A recording has one build ID for "[vdso]", but a 32-bit process has another vDSO. */
static bool is_compat_vdso(const struct finder *finder, const struct mmap3_map *map)
{
	const char *arch = mmap3_reader_info(finder->reader, "arch");

	return map->end <= 1ULL << 32 && (!arch || strstr(arch, "64") || !strcmp(arch, "s390x"));
}

/* NULL without memory */
static struct file_results *results_of(struct elf_source *source, const struct mmap3_file *file)
{
	if (mmap3_extend(&source->files, &source->nr_files, &source->files_capacity, file->index + 1UL,
			 sizeof(*source->files)))
		return NULL;
	return &source->files[file->index];
}

/* The two functions below set *@base to the offset of the ELF file in the mapped one. */
static int find_on_machine(struct elf_source *source, struct finder *finder, const struct query *query,
			   struct source_result *result, __u64 *base)
{
	const struct mmap3_map *map = query->map;
	struct file_results *results = results_of(source, map->file);
	__u64 time = mmap3_finder_mapped_at(finder, map);
	struct search_result *version;

	if (!results)
		return -ENOMEM;
	version = known_version(results, time, map->pgoff);
	if (version ? !version->found.symfile :
		      !results->searched_by_id || !is_known_miss(results, map, time)) {
		int err = search_file(source, finder, query, &version);

		if (err)
			return err;
	}
	*result = version ? version->found : results->by_id;
	*base = version ? version->part.base : 0;
	return 0;
}

static struct outcome_key mapping_key(const struct mmap3_map *map)
{
	return (struct outcome_key){ OUTCOME_MAPPING, { mmap3_file_key(map->file), map->time, map->pgoff } };
}

static bool has_number(const struct recalled_search *recalled, __u64 number)
{
	return recalled->number == number;
}

/* NULL without memory */
static const struct recalled_search *recall(struct elf_source *source, struct finder *finder,
					    const struct mmap3_file *file, __u64 number)
{
	const struct recalled_search *known = table_find(&source->recalled, number, has_number, number);
	struct recalled_search recalled = { .number = number };
	struct search search;
	int err;

	if (known)
		return known;
	search_init(&search, finder, file, 0);
	err = mmap3_recall_search(&search, number);
	if (!err)
		err = finish_search(source, &search, &recalled.found);
	recalled.base = search.part.base;
	search_release(&search);
	return err ? NULL : table_add(&source->recalled, number, &recalled);
}

static int find_in_archive(struct elf_source *source, struct finder *finder, const struct query *query,
			   struct source_result *result, __u64 *base)
{
	__u64 number = mmap3_recall(finder, mapping_key(query->map)).value;
	const struct recalled_search *recalled;

	*result = (struct source_result){ .status = MMAP3_SYMBOL_NOT_ARCHIVED };
	if (!number)
		return 0;
	recalled = recall(source, finder, query->map->file, number);
	if (!recalled)
		return -ENOMEM;
	*result = recalled->found;
	*base = recalled->base;
	return 0;
}

int mmap3_elf_source_lookup(struct elf_source *source, struct finder *finder,
			    const struct query *query, struct source_result *result)
{
	const struct mmap3_map *map = query->map;
	bool vdso = mmap3_kind_of_code(map->file) == CODE_VDSO;
	__u64 base = 0;
	int err;

	if (vdso && is_compat_vdso(finder, map)) {
		*result = (struct source_result){ .status = MMAP3_SYMBOL_NO_IDENTITY };
		return 0;
	}
	if (finder->archive)
		err = find_in_archive(source, finder, query, result, &base);
	else
		err = find_on_machine(source, finder, query, result, &base);
	if (err)
		return err;
	if (result->stored)
		mmap3_store(finder, &(struct outcome){ .key = mapping_key(map), .value = result->stored });

	result->addr = query->addr;
	/* The vDSO is mapped whole, and older kernels give its address as its offset. */
	if (result->symfile)
		result->status = mmap3_symfile_link_address(result->symfile, map, vdso ? 0 : map->pgoff - base,
							    &result->addr);
	return 0;
}

static __u64 version_in_archive(const struct finder *finder, const struct mmap3_map *map)
{
	__u64 number = mmap3_recall(finder, mapping_key(map)).value;
	struct outcome search = mmap3_recall(finder, (struct outcome_key){ OUTCOME_SEARCH, { number } });

	return search.flags & OUTCOME_EXACT ? number : 0;
}

int mmap3_elf_source_version(struct elf_source *source, struct finder *finder,
			     const struct query *query, __u64 *number)
{
	const struct mmap3_map *map = query->map;
	struct file_results *results = results_of(source, map->file);
	struct search_result *version;
	struct search search;
	int err = 0;
	__u64 time;

	if (!results)
		return -ENOMEM;
	*number = 1;
	if (mmap3_kind_of_code(map->file) == CODE_VDSO) {
		*number += is_compat_vdso(finder, map);
		return 0;
	}
	if (has_build_id(map->file) && is_timeless(map->file))
		return 0;
	if (finder->archive) {
		*number = version_in_archive(finder, map);
		return 0;
	}

	time = mmap3_finder_mapped_at(finder, map);
	version = known_version(results, time, map->pgoff);
	if (!version && !is_known_miss(results, map, time)) {
		begin_search(&search, finder, query);
		err = search_version(results, &search, &version);
		search_release(&search);
	}
	*number = version ? version - results->exact + 1 : 0;
	return err;
}

void mmap3_elf_source_release(struct elf_source *source)
{
	for (size_t i = 0; i < source->nr_files; i++)
		free(source->files[i].exact);
	free(source->files);
	table_for_each(symfile, &source->symfiles)
		free_symbols(*symfile);
	table_free(&source->symfiles);
	table_free(&source->images);
	table_free(&source->recalled);
}
