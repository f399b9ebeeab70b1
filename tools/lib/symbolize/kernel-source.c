// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdio.h>

#include "base/thread.h"
#include "find/archived.h"
#include "find/kind.h"
#include "find/recording.h"
#include "find/supplement.h"
#include "kernel-source.h"
#include "names/elf-symbols.h"
#include "system/event-clock.h"
#include "system/kernel.h"

#define MODULE_NAME_SIZE	64

/**
 * struct kernel_search
 * @kernel: the recorded file of the kernel's image
 * @map: its mapping, or NULL if the first address to be named is in a module
 * @outcome: gets the files that were found, for an archive that is being written
 */
struct kernel_search {
	struct kernel_source *source;
	struct finder *finder;
	const struct mmap3_file *kernel;
	const struct mmap3_map *map;
	struct outcome *outcome;
};

/* The record is named after the symbol whose address it gives: "[kernel.kallsyms]_text". */
static const char *reference_symbol(const struct kernel_search *k)
{
	const char *name = strchr(k->kernel->path, ']') + 1;

	return *name ? name : "_text";
}

static void *read_early(void *arg)
{
	struct early_list *early = arg;

	early->err = mmap3_kallsyms_read(&early->list, early->fd);
	close(early->fd);
	return NULL;
}

/* Returns whether there is a list, which only the first call can. */
static bool finish_early(struct early_list *early)
{
	if (!early->started)
		return false;
	pthread_join(early->thread, NULL);
	early->started = false;
	return !early->err;
}

/* The same as reading @list from the running kernel, if that has been done already */
static bool take_early(struct early_list *early, struct kallsyms *list)
{
	if (!finish_early(early) || !list->owners || strcmp(list->ref, early->list.ref))
		return false;
	*list->tab = early->tab;
	*list->owners = early->owners;
	list->ref_addr = early->list.ref_addr;
	early->tab = (struct symtab){};
	early->owners = (struct symtab){};
	return true;
}

/*
 * Take over @fd, which may be an error. Modules lie elsewhere after each boot, so they are
 * read only from a list of the @same_boot.
 */
static int load_kallsyms(const struct kernel_search *k, int fd, const char *path, bool same_boot)
{
	struct kernel_source *source = k->source;
	struct kallsyms list = { .owners = same_boot ? &source->owners : NULL, .ref = reference_symbol(k) };
	struct symfile *symfile;
	char running[PATH_MAX];
	int err = -ENOMEM;

	if (fd < 0)
		return 0;
	symfile = mmap3_symfile_new(path);
	if (symfile) {
		list.tab = &symfile->symtab;
		err = !strcmp(path, mmap3_sys_kallsyms_path(running)) && take_early(&source->early, &list) ?
		      0 : mmap3_kallsyms_read(&list, fd);
	}
	if (!err)
		k->outcome->file = mmap3_store_log(k->finder, fd, "kallsyms");
	close(fd);
	if (err) {
		mmap3_symtab_release(&source->owners);
		mmap3_symfile_free(symfile);
		if (err == -EACCES)
			source->status = MMAP3_SYMBOL_HIDDEN;
		return err == -ENOMEM ? err : 0;
	}

	mmap3_build_id_of_record(&symfile->id, k->kernel);
	source->symfile = symfile;
	source->ref_addr = list.ref_addr;
	source->same_boot = same_boot;
	return 0;
}

static int load_vmlinux(struct kernel_source *source, struct search *search)
{
	struct symfile *symfile = mmap3_symfile_new(search_origin(search));
	struct debuginfo *info;

	if (!symfile || mmap3_symfile_read_elf(symfile, &search->image, &search->debug,
					       finder_wants_dwarf(search->finder))) {
		mmap3_symfile_free(symfile);
		return -ENOMEM;
	}
	info = &symfile->debuginfo;
	if (info->image.elf)
		info->lacks_supplement = !mmap3_search_supplement(search, &info->image, &info->supplement);
	mmap3_debuginfo_load(info);
	source->symfile = symfile;
	return 0;
}

static int take_vmlinux(const struct kernel_search *k, struct search *search)
{
	__u64 *ref_addr = &k->source->ref_addr;
	const char *ref = reference_symbol(k);

	if ((!search->debug.elf || mmap3_elf_find_symbol(&search->debug, ref, ref_addr)) &&
	    (!search->image.elf || mmap3_elf_find_symbol(&search->image, ref, ref_addr)))
		return 0;
	k->outcome->value = mmap3_store_search(search);
	return load_vmlinux(k->source, search);
}

/* @archived is the number of a search in the archive that is read, or 0. */
static int search_vmlinux(const struct kernel_search *k, __u64 archived)
{
	struct search search;
	int err;

	search_init(&search, k->finder, k->kernel, 0);
	err = archived ? mmap3_recall_search(&search, archived) : mmap3_search_places(&search);
	if (!err)
		err = take_vmlinux(k, &search);
	search_release(&search);
	return err;
}

/*
 * Each try_*() function sets the source's symfile if it finds symbols, and returns an
 * error only for lack of memory.
 */
static int try_kallsyms(const struct kernel_search *k, const char *path, bool same_boot)
{
	return load_kallsyms(k, reach_open(&k->finder->reach, path), path, same_boot);
}

static int try_vmlinux(const struct kernel_search *k)
{
	return has_build_id(k->kernel) ? search_vmlinux(k, 0) : 0;
}

static int try_archive(const struct kernel_search *k)
{
	const struct contents *archive = k->finder->archive;
	struct kernel_source *source = k->source;
	struct outcome outcome;
	int err;

	if (!archive)
		return 0;
	outcome = mmap3_recall(k->finder, k->outcome->key);
	source->status = outcome.status ?: MMAP3_SYMBOL_NOT_ARCHIVED;
	if (!outcome.file)
		return outcome.value ? search_vmlinux(k, outcome.value) : 0;
	err = load_kallsyms(k, contents_open(archive, outcome.file), contents_name(archive, outcome.file),
			    outcome.flags & OUTCOME_SAME_BOOT);
	source->archived = source->symfile;
	source->live = source->symfile && outcome.flags & OUTCOME_LIVE;
	return err;
}

static int try_given_kallsyms(const struct kernel_search *k)
{
	const char *path = k->finder->opts.kallsyms;

	return path ? try_kallsyms(k, path, true) : 0;
}

static int try_given_vmlinux(const struct kernel_search *k)
{
	return k->finder->opts.vmlinux ? try_vmlinux(k) : 0;
}

/* perf records no boot ID. On the same host, the same release and randomized base stand in for it. */
static bool seems_of_this_boot(const struct kernel_search *k)
{
	const struct mmap3_reader *reader = k->finder->reader;
	__u64 addr, ended = k->finder->opts.recorded_at;
	struct utsname uts;

	if (*mmap3_recorded_boot_id(reader) || !mmap3_recorded_on_this_host(reader) || !k->map ||
	    mmap3_sys_uname(&uts) || strcmp(uts.release, mmap3_reader_info(reader, "osrelease") ?: ""))
		return false;
	if (ended && ended + mmap3_sys_event_time(CLOCK_BOOTTIME) < clock_ns(CLOCK_REALTIME))
		return false;
	return !mmap3_kallsyms_address(reference_symbol(k), &addr) && addr && addr == k->map->pgoff;
}

static int try_running_kernel(const struct kernel_search *k)
{
	bool same_boot = mmap3_recorded_on_this_boot(k->finder->reader) || seems_of_this_boot(k);
	bool same_kernel = same_boot;
	char path[PATH_MAX];
	struct build_id id;
	int err;

	mmap3_sys_kernel_build_id(&id);
	if (has_build_id(k->kernel) && id.size)
		same_kernel = mmap3_build_id_matches(&id, k->kernel);
	if (!same_kernel)
		return 0;
	err = try_kallsyms(k, mmap3_sys_kallsyms_path(path), same_boot);
	k->source->live = k->source->symfile;
	return err;
}

static int take_first(const struct cache_entry *entry, void *found)
{
	*(struct cache_entry *)found = *entry;
	return 1;
}

static int try_cache(const struct kernel_search *k, bool same_boot)
{
	struct cache *cache = mmap3_finder_cache(k->finder);
	const struct finder *finder = k->finder;
	struct cache_entry entry;
	struct cache_key key;
	bool found;

	if (!has_build_id(k->kernel) || !cache)
		return 0;
	mmap3_cache_key_kallsyms(&key, k->kernel, mmap3_recorded_boot_id(finder->reader));
	if (same_boot)
		found = !mmap3_cache_find(cache, &key, finder->opts.recorded_at, &entry);
	else
		found = mmap3_cache_for_each_distinct(cache, key.group, SIZE_MAX, take_first, &entry);
	if (!found)
		return 0;
	mmap3_cache_touch(entry.path);
	return try_kallsyms(k, entry.path, same_boot);
}

static int try_cache_of_recorded_boot(const struct kernel_search *k)
{
	return try_cache(k, true);
}

static int try_cache_of_any_boot(const struct kernel_search *k)
{
	return try_cache(k, false);
}

static int try_perf_cache(const struct kernel_search *k)
{
	char dir[PATH_MAX], path[PATH_MAX], hex[BUILD_ID_HEX];
	struct build_id id;

	mmap3_build_id_of_record(&id, k->kernel);
	if (!id.size || !mmap3_finder_perf_cache(k->finder, dir))
		return 0;
	mmap3_format_path(path, "%s/[kernel.kallsyms]/%s/kallsyms", dir,
			  mmap3_build_id_format(&id, hex));
	return try_kallsyms(k, path, false);
}

/* What the user named comes first, and then the places that have the modules too. */
static int (*const places[])(const struct kernel_search *) = {
	try_given_kallsyms,
	try_given_vmlinux,
	try_archive,
	try_cache_of_recorded_boot,
	try_running_kernel,
	try_cache_of_any_boot,
	try_perf_cache,
	try_vmlinux,
};

static int search_kernel(struct kernel_source *source, struct finder *finder,
			 const struct mmap3_map *map)
{
	struct outcome outcome = { .key.kind = OUTCOME_KERNEL };
	struct kernel_search k = { source, finder, map->file, map, &outcome };
	int err = 0;

	if (mmap3_kind_of_code(map->file) == CODE_MODULE) {
		k.kernel = mmap3_recorded_kernel(finder->reader);
		k.map = NULL;
	}
	/* The kernel's record may still come, so the next lookup tries again. */
	if (!k.kernel) {
		source->status = MMAP3_SYMBOL_NO_IDENTITY;
		return 0;
	}

	reach_begin(&finder->reach, NULL);
	source->status = MMAP3_SYMBOL_OTHER_KERNEL;
	if (finder->sealed)
		err = try_archive(&k);
	for (size_t i = 0; i < ARRAY_SIZE(places) && !finder->sealed && !source->symfile && !err; i++)
		err = places[i](&k);
	source->searched = !err;

	outcome.status = source->status;
	outcome.flags = (source->same_boot ? OUTCOME_SAME_BOOT : 0) | (source->live ? OUTCOME_LIVE : 0);
	mmap3_store(finder, &outcome);
	return err;
}

/* The kernel takes tens of milliseconds to print its list, so that is begun early. */
void mmap3_kernel_source_prepare(struct kernel_source *source, struct finder *finder, const struct mmap3_map *map)
{
	const struct kernel_search k = { source, finder, map->file, map, NULL };
	struct early_list *early = &source->early;
	char path[PATH_MAX];

	if (early->considered || source->searched || mmap3_kind_of_code(map->file) != CODE_KERNEL)
		return;
	early->considered = true;
	/* Our own recordings have a boot ID, and mostly a copy of the list in the cache. */
	if (finder->archive || finder->opts.kallsyms || finder->opts.vmlinux || !seems_of_this_boot(&k))
		return;
	early->list = (struct kallsyms){ .tab = &early->tab, .owners = &early->owners, .ref = reference_symbol(&k) };
	early->fd = open_regular(mmap3_sys_kallsyms_path(path));
	early->started = early->fd >= 0 && !start_thread(&early->thread, NULL, read_early, early);
	if (!early->started)
		close_fd(&early->fd);
}

/* We record a module as "[snd_pcm]", and perf may as ".../snd-pcm.ko.xz". Both give snd_pcm. */
static void module_name(const char *path, char name[MODULE_NAME_SIZE])
{
	const char *start = path[0] == '[' ? path + 1 : basename(path);

	snprintf(name, MODULE_NAME_SIZE, "%.*s", (int)strcspn(start, ".]"), start);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
}

static bool is_loaded_here(const struct mmap3_file *module, const char *name)
{
	struct build_id id;

	return !has_build_id(module) || mmap3_sys_module_build_id(name, &id) || mmap3_build_id_matches(&id, module);
}

static bool is_still_loaded(struct kernel_source *source, const struct finder *finder,
			    const struct mmap3_file *module, const char *name)
{
	struct outcome loaded = { .key.kind = OUTCOME_MODULE };

	if (module == source->checked_module)
		return true;
	loaded.key.words[0] = mmap3_file_key(module);
	if (source->archived ? mmap3_recall(finder, loaded.key).status : !is_loaded_here(module, name))
		return false;
	mmap3_store(finder, &loaded);
	source->checked_module = module;
	return true;
}

/* The list was read after the samples, and another module may have taken the place of theirs. */
static enum mmap3_symbol_status check_module(struct kernel_source *source, const struct finder *finder,
					     const struct mmap3_file *file, __u64 addr)
{
	const struct sym *sym = mmap3_symtab_find(&source->symfile->symtab, addr), *owner;
	char recorded[MODULE_NAME_SIZE], listed[MODULE_NAME_SIZE] = "";

	if (!sym)
		return MMAP3_SYMBOL_OK;
	owner = mmap3_symtab_find(&source->owners, sym->start);
	if (mmap3_kind_of_code(file) != CODE_MODULE)
		return owner && source->live ? MMAP3_SYMBOL_OTHER_KERNEL : MMAP3_SYMBOL_OK;

	module_name(file->path, recorded);
	if (owner)
		module_name(symtab_name(&source->owners, owner), listed);
	if (strcmp(recorded, listed) || (source->live && !is_still_loaded(source, finder, file, listed)))
		return MMAP3_SYMBOL_OTHER_KERNEL;
	return MMAP3_SYMBOL_OK;
}

int mmap3_kernel_source_lookup(struct kernel_source *source, struct finder *finder,
			       const struct query *query, struct source_result *result)
{
	const struct mmap3_map *map = query->map;
	bool module = mmap3_kind_of_code(map->file) == CODE_MODULE;
	int err = source->searched ? 0 : search_kernel(source, finder, map);

	if (err)
		return err;
	*result = (struct source_result){ .addr = query->addr };

	if (!source->symfile) {
		result->status = source->status;
	} else if (!module && map->pgoff && source->ref_addr) {
		/* The symbols may be for another base address. The reference symbol gives both. */
		result->symfile = source->symfile;
		result->addr += source->ref_addr - map->pgoff;
	} else if (source->same_boot) {
		result->symfile = source->symfile;
	} else {
		result->status = module ? MMAP3_SYMBOL_OTHER_KERNEL : MMAP3_SYMBOL_HIDDEN;
	}
	if (result->symfile && (module || source->owners.nr))
		result->status = check_module(source, finder, map->file, result->addr);
	return 0;
}

void mmap3_kernel_source_release(struct kernel_source *source)
{
	finish_early(&source->early);
	mmap3_symtab_release(&source->early.tab);
	mmap3_symtab_release(&source->early.owners);
	mmap3_symfile_free(source->symfile);
	mmap3_symtab_release(&source->owners);
}
