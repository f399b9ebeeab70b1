/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The life of a mapping lasts from the call that made it until its last byte is gone. It is
 * the same life after mprotect(), mremap() and a partial munmap(), and a later mapping at the
 * same address has another. A list of lives follows a reader's records. Since libmmap3 0.2.
 *
 *	while (mmap3_reader_next(reader, &record) > 0) {
 *		mmap3_lives_add(lives, record);
 *		if (record->type == PERF_RECORD_SAMPLE)
 *			number = mmap3_lives_find(lives, record->pid, record->sample.addr);
 *	}
 */
#ifndef MMAP3_LIVES_H
#define MMAP3_LIVES_H

#include <mmap3/reader.h>

#ifdef __cplusplus
extern "C" {
#endif

struct mmap3_lives;

/* What took the last byte of a mapping. Later versions may add reasons. */
enum mmap3_life_end {
	/* It was still mapped at the last record. */
	MMAP3_LIFE_MAPPED,
	MMAP3_LIFE_UNMAPPED,
	MMAP3_LIFE_REPLACED,
	/* It lost PROT_EXEC, in a recording that has only executable mappings. */
	MMAP3_LIFE_NOEXEC,
	MMAP3_LIFE_EXEC,
	MMAP3_LIFE_EXIT,
	/* It was found to be gone, and the record that says why is lost or was never made. */
	MMAP3_LIFE_UNSEEN,
};

/**
 * struct mmap3_life - valid until the next call of mmap3_lives_add() or mmap3_lives_find()
 * @name: the path of @file; but "[heap]" also where the record of a first brk() says "//anon"
 * @comm: the name of the process at @born; NULL if unknown
 * @addr: with @pgoff, where it began; for a stack, the lowest address that it has reached
 * @size: the most bytes that it has had at once
 * @left: the bytes that were not unmapped: still mapped, or left to an exec or an exit
 * @reserved: how many of those have no permissions, as in the room that an allocator sets aside
 * @born: with the origins SNAPSHOT and MPROTECT, when it was first seen
 * @ended: 0 with MMAP3_LIFE_MAPPED
 * @number: counts from 1
 * @space: tells address spaces apart; a fork or an exec makes a new one
 * @prot: all the permissions that any part of it has had
 * @origin: PERF_MMAP_ORIGIN_*. A mapping that a child has inherited gets a life of its own, with
 *	the origin FORK, only once the child looks it up, moves it or makes it grow.
 * @end: an &enum mmap3_life_end
 * @doubtful: records were lost during it, or an unrecorded process could change it
 * @no_origin: its record is older than MMAP3. Those do not tell mmap() from mprotect(), cover
 *	the neighbours that the kernel has merged with the mapping, and leave out mremap().
 * @no_munmap: unmapping was not recorded. So it may have ended before @ended, and @left says nothing.
 */
struct mmap3_life {
	const struct mmap3_file *file;
	const char *name, *comm;
	__u64 addr, pgoff, size, left, reserved;
	__u64 born, ended;
	__u32 number, pid, space;
	__u32 prot, flags;
	__u8 origin, end;
	bool doubtful, no_origin, no_munmap;
};

/* @reader must outlive @lives, and must not have MMAP3_READ_FILE_ORDER. */
MMAP3_API int mmap3_lives_new(struct mmap3_reader *reader, struct mmap3_lives **lives);
/* Takes NULL. */
MMAP3_API void mmap3_lives_free(struct mmap3_lives *lives);

/* Pass every record, as the reader hands it out. Returns 0 or -ENOMEM. */
MMAP3_API int mmap3_lives_add(struct mmap3_lives *lives, const struct mmap3_record *record);

/*
 * The number of the life at @addr now; 0 if nothing is mapped there; or -ENOMEM. The fault that
 * makes a stack grow precedes the growth, so the unmapped 8 MiB below [stack] count as that.
 */
MMAP3_API int mmap3_lives_find(struct mmap3_lives *lives, __u32 pid, __u64 addr);

/* NULL for 0, and past the last. */
MMAP3_API const struct mmap3_life *mmap3_lives_get(struct mmap3_lives *lives, __u32 number);

/* A word for an &enum mmap3_life_end, such as "unmapped" */
MMAP3_API const char *mmap3_life_end_name(unsigned int end);

#ifdef __cplusplus
}
#endif

#endif /* MMAP3_LIVES_H */
