// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <elf.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "files.h"
#include "identity.h"
#include "lines.h"

#define DELETED		" (deleted)"

void mmap3_build_id_set(struct build_id *id, const void *bytes, size_t size)
{
	id->size = min(size, sizeof(id->bytes));
	memcpy(id->bytes, bytes, id->size);
}

/* As much of the ID as the record holds. */
void mmap3_build_id_of_record(struct build_id *id, const struct mmap3_file *file)
{
	mmap3_build_id_set(id, file->build_id,
			   min((size_t)file->build_id_size, sizeof(file->build_id)));
}

bool mmap3_build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

/* The length counts: an ID that ends in zeros is not the shorter one. */
bool mmap3_build_id_matches(const struct build_id *id, const struct mmap3_file *file)
{
	__u8 padded[sizeof(file->build_id)] = {};
	size_t size = min((size_t)id->size, sizeof(padded));

	if (!id->size)
		return false;
	memcpy(padded, id->bytes, size);
	if (file->flags & MMAP3_FILE_ID_PADDED)
		return !memcmp(padded, file->build_id, sizeof(padded));
	return id->size == file->build_id_size && !memcmp(padded, file->build_id, size);
}

char *mmap3_build_id_format(const struct build_id *id, char hex[BUILD_ID_HEX])
{
	hex[0] = '\0';
	for (size_t i = 0; i < id->size; i++)
		sprintf(hex + 2 * i, "%02x", id->bytes[i]);
	return hex;
}

int mmap3_running_kernel_id(struct build_id *id)
{
	char notes[4096];
	ssize_t size = mmap3_read_small_file("/sys/kernel/notes", notes, sizeof(notes));
	Elf32_Nhdr note;

	id->size = 0;
	if (size < 0)
		return size;
	for (__u64 pos = 0; pos + sizeof(note) <= (__u64)size;) {
		__u64 name = pos + sizeof(note), desc;

		memcpy(&note, notes + pos, sizeof(note));
		desc = name + ALIGN((__u64)note.n_namesz, 4);
		pos = desc + ALIGN((__u64)note.n_descsz, 4);
		if (pos <= (__u64)size && note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof("GNU") && !memcmp(notes + name, "GNU", 4)) {
			mmap3_build_id_set(id, notes + desc, note.n_descsz);
			return 0;
		}
	}
	return -ENODATA;
}

/* Empty if it cannot be read. */
void mmap3_running_boot_id(char boot_id[BOOT_ID_SIZE])
{
	mmap3_read_small_file("/proc/sys/kernel/random/boot_id", boot_id, BOOT_ID_SIZE);
	boot_id[strcspn(boot_id, "\n")] = '\0';
}

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

enum code_kind mmap3_kind_of_code(const struct mmap3_file *file)
{
	const char *path = file->path;

	if (file->flags & MMAP3_FILE_KERNEL)
		return starts_with(path, "[kernel.kallsyms]") ? CODE_KERNEL : CODE_MODULE;
	if (!strcmp(path, "[vdso]"))
		return CODE_VDSO;
	if (has_build_id(file))
		return CODE_FILE;
	/* Shared and huge anonymous memory has an inode, and a name to go with it. */
	if (path[0] != '/' || !strcmp(path, "//anon") || starts_with(path, "/dev/zero") ||
	    starts_with(path, "/anon_hugepage") || starts_with(path, "/SYSV"))
		return CODE_JIT;
	return CODE_FILE;
}

/* Runtimes that map their code twice keep it in a memfd or a deleted file. */
bool mmap3_may_be_jit(const struct mmap3_file *file)
{
	enum code_kind kind = mmap3_kind_of_code(file);

	return kind == CODE_JIT || (kind == CODE_FILE && !has_build_id(file));
}

bool mmap3_holds_jit_code(const struct mmap3_file *file)
{
	return mmap3_may_be_jit(file) &&
	       (mmap3_kind_of_code(file) == CODE_JIT || starts_with(file->path, "/memfd:"));
}

bool mmap3_was_deleted(const struct mmap3_file *file)
{
	size_t len = strlen(file->path);

	return len > strlen(DELETED) && !strcmp(file->path + len - strlen(DELETED), DELETED);
}

void mmap3_undeleted_path(const struct mmap3_file *file, char path[PATH_MAX])
{
	size_t len = strlen(file->path);

	if (mmap3_was_deleted(file))
		len -= strlen(DELETED);
	mmap3_format_path(path, "%.*s", (int)len, file->path);
}

/* Records made from /proc have no generation. */
bool mmap3_same_inode(const struct mmap3_file *a, const struct mmap3_file *b)
{
	return a->maj == b->maj && a->min == b->min && a->ino == b->ino &&
	       (!a->ino_generation || !b->ino_generation ||
		a->ino_generation == b->ino_generation) &&
	       file_id_same_inode(a->file_id, b->file_id);
}

struct own_mapping {
	unsigned long start;
	struct mmap3_file file;
};

static int match_mapping(char *line, bool whole, void *ctx)
{
	struct own_mapping *own = ctx;
	unsigned long start;

	return sscanf(line, "%lx-%*x %*s %*x %x:%x %llu", &start, &own->file.maj, &own->file.min,
		      &own->file.ino) == 4 && start == own->start;
}

/*
 * On btrfs and overlayfs stat() gives another device than a mapping has. Map
 * the file, and ask what the kernel calls that.
 */
static bool maps_as(int fd, const struct mmap3_file *file)
{
	void *addr = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	struct own_mapping own = { .start = (unsigned long)addr };
	bool same = false;
	int maps;

	if (addr == MAP_FAILED)
		return false;
	maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	if (maps >= 0) {
		same = mmap3_for_each_line(maps, match_mapping, &own) > 0 &&
		       mmap3_same_inode(&own.file, file);
		close(maps);
	}
	munmap(addr, 1);
	return same;
}

/* tmpfs has no ioctl for it, but its file handles begin with the generation. */
static bool tmpfs_generation(int fd, __u32 *generation)
{
	union {
		struct file_handle head;
		char space[sizeof(struct file_handle) + MAX_HANDLE_SZ];
	} handle = { .head.handle_bytes = MAX_HANDLE_SZ };
	int mount;

	if (name_to_handle_at(fd, "", &handle.head, &mount, AT_EMPTY_PATH))
		return false;
	memcpy(generation, handle.space + sizeof(handle.head), sizeof(*generation));
	return true;
}

static bool read_generation(int fd, long fs_type, __u32 *generation)
{
	/* Declared as a long, but file systems store an int. */
	__u32 version[2] = {};

	if (fs_type == TMPFS_MAGIC)
		return tmpfs_generation(fd, generation);
	if (ioctl(fd, FS_IOC_GETVERSION, version))
		return false;
	*generation = version[0];
	return true;
}

/* Not every file system tells its generations. Without a file handle, a recycled inode passes. */
bool mmap3_is_recorded_inode(int fd, const struct mmap3_file *file, bool *generation_checked)
{
	__u32 generation;
	struct statfs fs;
	struct stat st;

	*generation_checked = false;
	if (!(file->flags & MMAP3_FILE_INODE) || fstat(fd, &st) || fstatfs(fd, &fs))
		return false;
	if (st.st_ino != file->ino || st.st_dev != makedev(file->maj, file->min)) {
		if (st.st_ino != file->ino && fs.f_type != OVERLAYFS_SUPER_MAGIC)
			return false;
		if (!maps_as(fd, file))
			return false;
	}
	if (mmap3_has_other_handle(fd, file->file_id))
		return false;
	if (!file->ino_generation || !read_generation(fd, fs.f_type, &generation))
		return true;
	*generation_checked = true;
	return generation == (__u32)file->ino_generation;
}
