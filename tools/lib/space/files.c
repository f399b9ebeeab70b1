// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "files.h"
#include "format/file-id.h"

/* The members from flags to build_id_state, which have no padding between them */
#define IDENTITY(file)	((const char *)(file) + offsetof(struct mmap3_file, flags))
#define IDENTITY_SIZE	(offsetof(struct mmap3_file, build_id_state) + 1 - \
			 offsetof(struct mmap3_file, flags))

static bool has_path(struct mmap3_file * const *item, const char *path)
{
	return !strcmp((*item)->path, path);
}

static bool is_file(struct mmap3_file * const *item, const struct mmap3_file *file)
{
	return !memcmp(IDENTITY(*item), IDENTITY(file), IDENTITY_SIZE) &&
	       file_id_equal((*item)->file_id, file->file_id) && has_path(item, file->path);
}

static __u64 hash_path(const struct file_set *files, const char *path)
{
	return hash_string((uintptr_t)files, path);
}

static __u64 hash_file(const struct file_set *files, const struct mmap3_file *file)
{
	__u64 hash = hash_bytes(hash_path(files, file->path), IDENTITY(file), IDENTITY_SIZE);

	return hash_bytes(hash, file->file_id, file_id_size(file->file_id));
}

/* One allocation holds the struct, the file block and the path. */
static struct mmap3_file *copy_file(const struct mmap3_file *file)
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
	return copy;
}

const struct mmap3_file *mmap3_files_intern(struct file_set *files, const struct mmap3_file *file)
{
	__u64 hash = hash_file(files, file);
	struct mmap3_file **known = table_find(&files->all, hash, is_file, file);
	struct mmap3_file *copy;

	if (known)
		return *known;
	copy = copy_file(file);
	if (!copy || !table_add(&files->all, hash, &copy)) {
		free(copy);
		return NULL;
	}
	copy->index = files->all.nr - 1;
	return copy;
}

int mmap3_files_add_id(struct file_set *files, const struct build_id_fields *fields)
{
	struct mmap3_file **known, *copy, entry = {
		.path = fields->path,
		.flags = MMAP3_FILE_ID_BY_PATH | (fields->has_size ? 0 : MMAP3_FILE_ID_PADDED),
		.build_id_size = fields->size,
		.build_id_state = PERF_BUILD_ID_OK,
	};
	__u64 hash;

	if (is_guest_mode(fields->mode))
		return 0;
	/* perf names the kernel after the vmlinux that it found, if it found one. */
	if (fields->mode == PERF_RECORD_MISC_KERNEL && strstr(entry.path, "vmlinu"))
		entry.path = KERNEL_NAME;
	memcpy(entry.build_id, fields->id, sizeof(entry.build_id));

	hash = hash_path(files, entry.path);
	known = table_find(&files->ids_by_path, hash, has_path, entry.path);
	if (known) {
		/* With two IDs for one path, it is unknown which a mapping has. Use neither. */
		if (memcmp((*known)->build_id, entry.build_id, sizeof(entry.build_id)))
			(*known)->build_id_size = 0;
		return 0;
	}
	copy = copy_file(&entry);
	if (copy && table_add(&files->ids_by_path, hash, &copy))
		return 0;
	free(copy);
	return -ENOMEM;
}

void mmap3_files_apply_id(const struct file_set *files, struct mmap3_file *file)
{
	const char *path = starts_with(file->path, KERNEL_NAME) ? KERNEL_NAME : file->path;
	struct mmap3_file **entry;

	entry = table_find(&files->ids_by_path, hash_path(files, path), has_path, path);
	if (!entry || !(*entry)->build_id_size)
		return;
	memcpy(file->build_id, (*entry)->build_id, sizeof(file->build_id));
	file->build_id_size = (*entry)->build_id_size;
	file->build_id_state = (*entry)->build_id_state;
	file->flags |= (*entry)->flags;
}

void mmap3_files_free(struct file_set *files)
{
	table_for_each(file, &files->all)
		free(*file);
	table_for_each(file, &files->ids_by_path)
		free(*file);
	table_free(&files->all);
	table_free(&files->ids_by_path);
}
