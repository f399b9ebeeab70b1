// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "base/build-id.h"
#include "format/file-id.h"
#include "id-index.h"
#include "kind.h"
#include "verify.h"

static __u64 hash_id(const struct mmap3_file *file)
{
	return hash_bytes(file->build_id_size, file->build_id, sizeof(file->build_id));
}

static bool same_id(const struct mmap3_file *a, const struct mmap3_file *b)
{
	return a->build_id_size == b->build_id_size &&
	       !memcmp(a->build_id, b->build_id, sizeof(a->build_id));
}

static bool is_group_of(const struct id_group *group, const struct mmap3_file *file)
{
	return same_id(group->first, file);
}

static bool is_other_version(const struct mmap3_file *a, const struct mmap3_file *b)
{
	if (file_id_same_version(a->file_id, b->file_id))
		return false;
	if (a->file_id->size != b->file_id->size)
		return true;
	/* If just one is marked as deleted, the unlink explains the different change time. */
	return mmap3_was_deleted(a) == mmap3_was_deleted(b);
}

static bool same_path(const struct mmap3_file *a, const struct mmap3_file *b, bool last_part_only)
{
	char left[PATH_MAX], right[PATH_MAX];

	mmap3_undeleted_path(a, left);
	mmap3_undeleted_path(b, right);
	return last_part_only ? !strcmp(basename(left), basename(right)) : !strcmp(left, right);
}

static bool have_inodes(const struct mmap3_file *a, const struct mmap3_file *b)
{
	return a->flags & b->flags & MMAP3_FILE_INODE;
}

static bool is_other_file(const struct mmap3_file *a, const struct mmap3_file *b)
{
	return have_inodes(a, b) ? !mmap3_same_inode(a, b) : !same_path(a, b, false);
}

static bool is_duplicate(const struct mmap3_file *a, const struct mmap3_file *b)
{
	return same_id(a, b) && (is_other_file(a, b) || (have_inodes(a, b) && is_other_version(a, b)));
}

/* Any two files of a group that differ cannot both equal its first, so that is all to compare. */
static int add_file(struct id_index *index, const struct mmap3_file *file)
{
	struct id_group *group = mmap3_id_group(index, file);
	struct cache_key key;

	if (!group)
		group = table_add(&index->groups, hash_id(file), &(struct id_group){ .first = file });
	if (!group)
		return -ENOMEM;
	group->repeats |= is_duplicate(group->first, file);
	group->has_two_names |= is_other_file(group->first, file) && !same_path(group->first, file, true);

	if (file->flags & MMAP3_FILE_INODE &&
	    !table_add(&index->by_inode, hash_add(hash_id(file), file->ino), &file))
		return -ENOMEM;
	mmap3_cache_key_file(&key, file);
	return table_add(&index->by_tag, hash_string(hash_id(file), key.tag), &file) ? 0 : -ENOMEM;
}

int mmap3_id_index_update(struct id_index *index, const struct mmap3_reader *reader)
{
	const struct mmap3_file *file;

	for (; (file = mmap3_reader_file(reader, index->nr_files)); index->nr_files++)
		if (has_build_id(file) && add_file(index, file))
			return -ENOMEM;
	return 0;
}

void mmap3_id_index_release(struct id_index *index)
{
	table_free(&index->groups);
	table_free(&index->by_inode);
	table_free(&index->by_tag);
}

struct id_group *mmap3_id_group(const struct id_index *index, const struct mmap3_file *file)
{
	return has_build_id(file) ? table_find(&index->groups, hash_id(file), is_group_of, file) : NULL;
}

struct question {
	const struct mmap3_file *file;
	bool (*fn)(const struct mmap3_file *duplicate, void *ctx);
	void *ctx;
};

static bool answers(const struct mmap3_file * const *other, const struct question *q)
{
	return is_duplicate(q->file, *other) && q->fn(*other, q->ctx);
}

bool mmap3_any_duplicate_at(const struct id_index *index, const struct mmap3_file *file, __u64 ino,
			    bool (*fn)(const struct mmap3_file *duplicate, void *ctx), void *ctx)
{
	const struct question q = { file, fn, ctx };

	return table_find(&index->by_inode, hash_add(hash_id(file), ino), answers, &q);
}

static bool has_tag(const struct mmap3_file *file, void *tag)
{
	struct cache_key key;

	mmap3_cache_key_file(&key, file);
	return !strcmp(key.tag, tag);
}

bool mmap3_any_duplicate_tagged(const struct id_index *index, const struct mmap3_file *file,
				const char *tag)
{
	const struct question q = { file, has_tag, (void *)tag };

	return table_find(&index->by_tag, hash_string(hash_id(file), tag), answers, &q);
}
