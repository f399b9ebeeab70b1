// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* One object per distinct file, and perf's table of build IDs by path. */
#include "file_id.h"
#include "machine.h"

#define KERNEL_NAME "[kernel.kallsyms]"

/* Everything between the index and the file block, without padding */
#define IDENTITY(file)	((const char *)(file) + offsetof(struct mmap3_file, flags))
#define IDENTITY_SIZE	(offsetof(struct mmap3_file, build_id_state) + 1 - \
			 offsetof(struct mmap3_file, flags))

static bool same_path(const void *file, const void *path)
{
	return !strcmp(((const struct mmap3_file *)file)->path, path);
}

static bool same_file(const void *left, const void *right)
{
	const struct mmap3_file *a = left, *b = right;

	return !memcmp(IDENTITY(a), IDENTITY(b), IDENTITY_SIZE) &&
	       !file_id_compare(a->file_id, b->file_id) && same_path(a, b->path);
}

static __u64 hash_path(const struct files *files, const char *path)
{
	return mmap3_hash((uintptr_t)files, path, strlen(path));
}

static __u64 hash_file(const struct files *files, const struct mmap3_file *file)
{
	__u64 hash = mmap3_hash(hash_path(files, file->path), IDENTITY(file), IDENTITY_SIZE);

	return file->file_id ? mmap3_hash(hash, file->file_id, file_id_size(file->file_id)) : hash;
}

static struct mmap3_file *add_copy(struct table *t, __u64 key, const struct mmap3_file *file)
{
	size_t id_size = file_id_size(file->file_id), path_size = strlen(file->path) + 1;
	size_t id_at = ALIGN(sizeof(*file), 8), path_at = id_at + id_size;
	struct mmap3_file *copy = malloc(path_at + path_size);

	if (!copy)
		return NULL;
	*copy = *file;
	if (id_size)
		copy->file_id = memcpy((char *)copy + id_at, file->file_id, id_size);
	copy->path = memcpy((char *)copy + path_at, file->path, path_size);
	if (mmap3_table_add(t, key, copy)) {
		free(copy);
		return NULL;
	}
	return copy;
}

const struct mmap3_file *mmap3_files_intern(struct files *files, const struct mmap3_file *file)
{
	__u64 key = hash_file(files, file);
	struct mmap3_file *known = table_match(&files->by_identity, key, same_file, file);

	if (known)
		return known;
	if (mmap3_grow(&files->all, &files->max, files->nr + 1, sizeof(*files->all)))
		return NULL;
	known = add_copy(&files->by_identity, key, file);
	if (!known)
		return NULL;
	known->index = files->nr;
	files->all[files->nr++] = known;
	return known;
}

int mmap3_files_add_id(struct files *files, const struct build_id_record *record, const char *path)
{
	unsigned int mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct mmap3_file entry = {
		.flags = MMAP3_FILE_ID_BY_PATH | MMAP3_FILE_ID_PADDED,
		.build_id_size = sizeof(entry.build_id),
		.build_id_state = PERF_BUILD_ID_OK,
	}, *known;
	__u64 key;

	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return 0;
	/* perf names the kernel after the vmlinux that it found, if it found one. */
	if (mode == PERF_RECORD_MISC_KERNEL && strstr(path, "vmlinu"))
		path = KERNEL_NAME;
	if (record->header.misc & MISC_BUILD_ID_SIZE) {
		entry.flags = MMAP3_FILE_ID_BY_PATH;
		entry.build_id_size = min(record->size, entry.build_id_size);
	}
	memcpy(entry.build_id, record->build_id, entry.build_id_size);
	entry.path = path;

	key = hash_path(files, path);
	known = table_match(&files->ids_by_path, key, same_path, path);
	if (!known)
		return add_copy(&files->ids_by_path, key, &entry) ? 0 : -ENOMEM;
	/* Two files at one path: there is no telling which mapping is which. */
	if (memcmp(known->build_id, entry.build_id, sizeof(entry.build_id)))
		known->build_id_size = 0;
	return 0;
}

void mmap3_files_apply_id(const struct files *files, struct mmap3_file *file)
{
	const struct mmap3_file *entry;
	const char *path = file->path;

	if (!strncmp(path, KERNEL_NAME, strlen(KERNEL_NAME)))
		path = KERNEL_NAME;
	entry = table_match(&files->ids_by_path, hash_path(files, path), same_path, path);
	if (!entry || !entry->build_id_size)
		return;
	memcpy(file->build_id, entry->build_id, sizeof(file->build_id));
	file->build_id_size = entry->build_id_size;
	file->build_id_state = entry->build_id_state;
	file->flags |= entry->flags;
}

void mmap3_files_free(struct files *files)
{
	mmap3_table_free(&files->by_identity, free);
	mmap3_table_free(&files->ids_by_path, free);
	free(files->all);
}
