// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Deciding whether a candidate is the file that was mapped.
 *
 * The best proof is the recorded inode, as its file block describes it or else
 * unchanged since before the mapping, or our own copy of it. Failing that a build
 * ID will do, unless something shows that it is not unique to one program.
 */
#include <elfutils/libdwelf.h>
#include <fcntl.h>

#include "symbolizer.h"

void mmap3_search_init(struct search *search, struct mmap3_symbolizer *s,
		       const struct mmap3_file *file, __u64 time)
{
	*search = (struct search){
		.s = s,
		.file = file,
		.time = time,
		.image = IMAGE_CLOSED,
		.debug = IMAGE_CLOSED,
		.status = MMAP3_SYMBOL_NOT_FOUND,
	};
	if (!has_build_id(file) && !(file->flags & MMAP3_FILE_INODE))
		search->status = MMAP3_SYMBOL_NO_IDENTITY;
}

void mmap3_search_release(struct search *search)
{
	mmap3_image_close(&search->image);
	mmap3_image_close(&search->debug);
}

static bool uses_cache(const struct search *search)
{
	return !(search->s->opts.flags & MMAP3_SYMBOLS_NO_CACHE);
}

static void accept_exact(struct search *search, const char *path, struct span span)
{
	mmap3_format_path(search->image_path, "%s", path);
	search->span = span;
	search->exact = true;
}

static void try_cached_inode(struct search *search)
{
	const struct mmap3_file *file = search->file;
	struct cache_entry entry;

	if (!uses_cache(search) ||
	    mmap3_cache_find_file(&search->s->cache, file, search->time, &entry) ||
	    mmap3_image_open(&search->image, mmap3_open_regular(AT_FDCWD, entry.path, 0)))
		return;
	if (has_build_id(file) && !mmap3_build_id_matches(&search->image.id, file)) {
		mmap3_image_close(&search->image);
		return;
	}
	mmap3_cache_touch(entry.path);
	accept_exact(search, entry.path, entry.span);
}

static int has_version(const struct cache_entry *entry, void *key)
{
	return is_copy_of(entry, key);
}

/* Whether the cache has copies of this version, of which none was fit for this mapping */
static bool cache_disputes(const struct search *search)
{
	struct cache_key key;

	mmap3_cache_key_file(&key, search->file);
	return uses_cache(search) &&
	       mmap3_cache_for_each(&search->s->cache, key.group, has_version, &key);
}

static enum mmap3_symbol_status check_version(const struct search *search, struct span *span)
{
	const struct mmap3_file *file = search->file;

	*span = ALWAYS;
	if (mmap3_compare_version(search->image.fd, file->file_id) != VERSION_SAME)
		return MMAP3_SYMBOL_CHANGED;
	if (search->s->opts.flags & MMAP3_SYMBOLS_TRUST_FILES)
		return MMAP3_SYMBOL_OK;
	if (needs_live_mapping(file))
		return MMAP3_SYMBOL_UNPROVEN;
	return may_change_unseen(file) && cache_disputes(search) ? MMAP3_SYMBOL_CHANGED :
								   MMAP3_SYMBOL_OK;
}

static enum mmap3_symbol_status check_inode(struct search *search, struct span *span)
{
	const struct mmap3_file *file = search->file;
	bool generation_checked;
	struct stat st;

	if (has_build_id(file) && !mmap3_build_id_matches(&search->image.id, file))
		return MMAP3_SYMBOL_OTHER_ID;
	if (fstat(search->image.fd, &st) ||
	    !mmap3_is_recorded_inode(search->image.fd, file, &generation_checked))
		return MMAP3_SYMBOL_OTHER_INODE;
	if (file->file_id)
		return check_version(search, span);
	if (!search->time) {
		*span = (struct span){};
		return generation_checked ? MMAP3_SYMBOL_OK : MMAP3_SYMBOL_NO_IDENTITY;
	}
	/* Writing in place keeps inode and generation, and can fake all times but this. */
	*span = (struct span){ timespec_ns(st.st_ctim), ~0ULL };
	return span_covers(*span, search->time) ? MMAP3_SYMBOL_OK : MMAP3_SYMBOL_CHANGED;
}

static void try_inode(struct search *search, const char *root, const char *name)
{
	enum mmap3_symbol_status status;
	char path[PATH_MAX];
	struct span span;
	int err;

	mmap3_format_path(path, "%s%s", root, name);
	err = mmap3_image_open(&search->image, mmap3_open_regular(AT_FDCWD, path, 0));
	if (err == -ENOEXEC)
		search->status = MMAP3_SYMBOL_NOT_ELF;
	else if (err == -EACCES)
		search->status = MMAP3_SYMBOL_UNREADABLE;
	if (err)
		return;

	status = check_inode(search, &span);
	if (status) {
		search->status = status;
		mmap3_image_close(&search->image);
		return;
	}
	accept_exact(search, path, span);
}

/* Looks for the very file that was mapped. */
bool mmap3_search_exact(struct search *search)
{
	const char *symfs = search->s->opts.symfs;
	char path[PATH_MAX];

	if (!(search->file->flags & MMAP3_FILE_INODE) || search->file->path[0] != '/')
		return false;
	mmap3_undeleted_path(search->file, path);
	try_cached_inode(search);
	if (!search->exact && symfs)
		try_inode(search, symfs, path);
	if (!search->exact)
		try_inode(search, "", path);
	return search->exact;
}

/* Unlinking moves the change time, and shows in the path. */
static bool is_other_version(const struct mmap3_file *a, const struct mmap3_file *b)
{
	if (file_id_same_version(a->file_id, b->file_id))
		return false;
	return a->file_id->size != b->file_id->size || mmap3_was_deleted(a) == mmap3_was_deleted(b);
}

/* The next file of the recording with our build ID, and another inode or version. */
static const struct mmap3_file *next_twin(const struct search *search, unsigned int *index)
{
	const struct mmap3_file *file = search->file, *other;

	if (!has_build_id(file))
		return NULL;
	while ((other = mmap3_reader_file(search->s->reader, (*index)++))) {
		if (other->build_id_size == file->build_id_size &&
		    !memcmp(other->build_id, file->build_id, sizeof(file->build_id)) &&
		    (other->flags & file->flags & MMAP3_FILE_INODE) &&
		    (!mmap3_same_inode(file, other) || is_other_version(file, other)))
			return other;
	}
	return NULL;
}

static bool same_name(const struct mmap3_file *a, const struct mmap3_file *b)
{
	char left[PATH_MAX], right[PATH_MAX];

	mmap3_undeleted_path(a, left);
	mmap3_undeleted_path(b, right);
	return !strcmp(basename(left), basename(right));
}

/* Whether two files cannot be one program, or a program and its debug file. */
static bool contradict(const struct image *a, const struct image *b)
{
	__u32 left, right;

	if (!mmap3_image_same_layout(a, b))
		return true;
	return mmap3_image_has_code(a) && mmap3_image_has_code(b) &&
	       !mmap3_image_code_crc(a, &left) && !mmap3_image_code_crc(b, &right) && left != right;
}

struct comparison {
	const struct mmap3_file *file;
	struct image first;
	ino_t first_ino;
};

static int differs_from_first(const struct cache_entry *entry, void *ctx)
{
	struct comparison *cmp = ctx;
	struct image image;
	struct stat st;
	bool differs;

	if (stat(entry->path, &st) || (cmp->first.elf && st.st_ino == cmp->first_ino) ||
	    mmap3_image_open(&image, mmap3_open_regular(AT_FDCWD, entry->path, 0)))
		return 0;
	if (!cmp->first.elf && mmap3_build_id_matches(&image.id, cmp->file)) {
		cmp->first = image;
		cmp->first_ino = st.st_ino;
		return 0;
	}
	differs = mmap3_build_id_matches(&image.id, cmp->file) && contradict(&cmp->first, &image);
	mmap3_image_close(&image);
	return differs;
}

/*
 * Copies of one program are everywhere, so a twin alone proves nothing. One
 * with another name does raise doubt, as does other code in the cache.
 */
void mmap3_search_weigh_twins(struct search *search)
{
	struct comparison cmp = { .file = search->file, .first = IMAGE_CLOSED };
	const struct mmap3_file *twin;
	unsigned int index = 0;
	struct cache_key key;

	while ((twin = next_twin(search, &index))) {
		search->twins = true;
		search->contested |= !mmap3_same_inode(search->file, twin) &&
				     !same_name(search->file, twin);
	}
	if (!has_build_id(search->file) || !uses_cache(search))
		return;
	mmap3_cache_key_file(&key, search->file);
	search->contested |=
		mmap3_cache_for_each(&search->s->cache, key.group, differs_from_first, &cmp);
	mmap3_image_close(&cmp.first);
}

/* The ID to look by: that of the file in hand, which is whole, or else the record's. */
const struct build_id *mmap3_search_id(const struct search *search, struct build_id *buf)
{
	if (search->image.elf)
		return &search->image.id;
	if (search->debug.elf)
		return &search->debug.id;
	mmap3_build_id_of_record(buf, search->file);
	return buf;
}

static bool has_all_we_want(const struct search *search, const struct image *image)
{
	GElf_Shdr shdr;

	if (!image->elf || !mmap3_image_has_symtab(image))
		return false;
	return !(search->s->opts.flags & MMAP3_SYMBOLS_LINES) ||
	       mmap3_image_section(image, ".debug_line", &shdr);
}

bool mmap3_search_done(const struct search *search)
{
	/* Kernel addresses need no file offsets, so a debug file is enough. */
	if (!search->image.elf && !(search->file->flags & MMAP3_FILE_KERNEL))
		return false;
	return has_all_we_want(search, &search->image) || has_all_we_want(search, &search->debug);
}

static bool is_twin(const struct search *search, const struct image *image)
{
	const struct mmap3_file *twin;
	unsigned int index = 0;
	bool checked;

	while (search->twins && (twin = next_twin(search, &index))) {
		if (!mmap3_is_recorded_inode(image->fd, twin, &checked))
			continue;
		/* Our own inode is another program only if it was written to. */
		if (!mmap3_same_inode(search->file, twin) ||
		    mmap3_compare_version(image->fd, search->file->file_id) == VERSION_REWRITTEN)
			return true;
	}
	return false;
}

static bool has_our_id(const struct search *search, const struct image *image)
{
	struct build_id buf;

	if (search->image.elf || search->debug.elf)
		return mmap3_build_id_equal(&image->id, mmap3_search_id(search, &buf));
	return has_build_id(search->file) && mmap3_build_id_matches(&image->id, search->file);
}

/* Where the ID is missing or not to be relied on, .gnu_debuglink has a checksum. */
static bool belongs_to_image(const struct search *search, const struct image *debug)
{
	const struct image *image = &search->image;
	GElf_Word expected;
	__u32 crc;

	if (contradict(image, debug))
		return false;
	if (image->id.size && !search->twins && !search->contested)
		return true;
	if (mmap3_image_has_code(debug))
		return image->id.size;
	if (dwelf_elf_gnu_debuglink(image->elf, &expected))
		return !mmap3_image_file_crc(debug, &crc) && crc == expected;
	return image->id.size && !search->contested;
}

static void take(struct image *slot, char slot_path[PATH_MAX], struct image *image,
		 const char *path)
{
	mmap3_image_close(slot);
	*slot = *image;
	*image = IMAGE_CLOSED;
	mmap3_format_path(slot_path, "%s", path);
}

/* Takes over @fd, which may be an error, and keeps the file if it is ours and of use. */
void mmap3_search_offer(struct search *search, int fd, const char *path)
{
	struct image image;

	if (mmap3_image_open(&image, fd))
		return;
	if (!has_our_id(search, &image)) {
		if (search->status == MMAP3_SYMBOL_NOT_FOUND)
			search->status = MMAP3_SYMBOL_OTHER_ID;
	} else if (!search->exact && (search->contested || is_twin(search, &image))) {
		search->status = MMAP3_SYMBOL_SHARED_ID;
	} else if (!search->image.elf && mmap3_image_has_code(&image)) {
		take(&search->image, search->image_path, &image, path);
	} else if (mmap3_image_has_symtab(&image) && !has_all_we_want(search, &search->debug) &&
		   (!search->image.elf || belongs_to_image(search, &image))) {
		take(&search->debug, search->debug_path, &image, path);
	}
	mmap3_image_close(&image);
}

static int offer_entry(const struct cache_entry *entry, void *ctx)
{
	struct search *search = ctx;
	const struct mmap3_file *twin;
	unsigned int index = 0;
	struct cache_key key;

	while (!search->exact && (twin = next_twin(search, &index))) {
		mmap3_cache_key_file(&key, twin);
		if (!strcmp(key.tag, entry->tag)) {
			search->status = MMAP3_SYMBOL_SHARED_ID;
			return 0;
		}
	}
	mmap3_search_offer(search, mmap3_open_regular(AT_FDCWD, entry->path, 0), entry->path);
	if (!strcmp(entry->path, search->image_path) || !strcmp(entry->path, search->debug_path))
		mmap3_cache_touch(entry->path);
	return mmap3_search_done(search);
}

/* Offers our copies of any inode with the build ID. */
void mmap3_search_offer_cached(struct search *search)
{
	struct cache_key key;

	if (!has_build_id(search->file) || !uses_cache(search) || mmap3_search_done(search))
		return;
	mmap3_cache_key_file(&key, search->file);
	mmap3_cache_for_each(&search->s->cache, key.group, offer_entry, search);
}

/*
 * perf reads the ID of a path when the recording ends. If the file there has it
 * but is not what was mapped, the ID is that of a successor.
 */
static bool id_is_of_successor(const struct search *search)
{
	return (search->file->flags & MMAP3_FILE_ID_BY_PATH) &&
	       (search->status == MMAP3_SYMBOL_OTHER_INODE ||
		search->status == MMAP3_SYMBOL_CHANGED) &&
	       mmap3_recorded_on_this_host(search->s->reader);
}

/* Drops what the candidates disprove of each other. */
void mmap3_search_conclude(struct search *search)
{
	if (search->exact)
		return;
	if (search->image.elf && search->debug.elf && contradict(&search->image, &search->debug)) {
		search->status = MMAP3_SYMBOL_SHARED_ID;
		mmap3_search_release(search);
	} else if (id_is_of_successor(search)) {
		mmap3_search_release(search);
	}
}
