// SPDX-License-Identifier: GPL-2.0
/* Comparing identities with each other and with open files. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "identity.h"

#ifndef AT_HANDLE_FID
#define AT_HANDLE_FID	0x200
#endif

struct identity identity_of(const struct record *rec)
{
	struct identity id = {};

	if (!rec || !rec->file_id)
		return id;

	id.maj = rec->maj;
	id.min = rec->min;
	id.ino = rec->ino;
	id.ino_generation = rec->ino_generation;
	id.block = *rec->file_id;
	memcpy(id.handle, rec->handle, id.block.handle_bytes);
	return id;
}

bool identity_equal(const struct identity *a, const struct identity *b)
{
	struct identity other = *b;

	other.block.flags = a->block.flags;
	return !memcmp(a, &other, sizeof(other));
}

static bool handle_matches(const struct identity *id, int fd)
{
	union {
		struct file_handle handle;
		char bytes[sizeof(struct file_handle) + HANDLE_SIZE_MAX];
	} u = { .handle.handle_bytes = HANDLE_SIZE_MAX };
	int mount_id;

	if (name_to_handle_at(fd, "", &u.handle, &mount_id, AT_EMPTY_PATH | AT_HANDLE_FID))
		return false;

	return u.handle.handle_type == id->block.handle_type &&
	       u.handle.handle_bytes == id->block.handle_bytes &&
	       !memcmp(u.handle.f_handle, id->handle, id->block.handle_bytes);
}

bool identity_matches(const struct identity *id, int fd)
{
	struct statx st;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_SIZE | STATX_CTIME, &st))
		return false;
	if (st.stx_ino != id->ino && st.stx_ino != id->block.real_ino)
		return false;
	if (st.stx_size != id->block.size || st.stx_ctime.tv_sec != id->block.ctime_sec ||
	    st.stx_ctime.tv_nsec != id->block.ctime_nsec)
		return false;

	return handle_matches(id, fd) && superblock_device(fd) == makedev(id->maj, id->min);
}

void identity_print(const struct identity *id)
{
	const struct abi_file_id *block = &id->block;

	fprintf(stderr, "#   %x:%x ino %llu/%llu gen %llx size %llu ctime %lld.%09u flags %u",
		id->maj, id->min, id->ino, block->real_ino, id->ino_generation, block->size,
		block->ctime_sec, block->ctime_nsec, block->flags);
	fprintf(stderr, " source %llx handle %d:", block->source, block->handle_type);
	for (__u32 i = 0; i < block->handle_bytes; i++)
		fprintf(stderr, "%02x", id->handle[i]);
	fprintf(stderr, "\n");
}
