/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A walker yields the frames of a sample, from the code that was running to its
 * outermost caller. It follows the call chain from the kernel into user space,
 * moves each return address back into its call, finds the mapping, and asks a
 * symbolizer for the name. If the sample has a stack dump, the walker unwinds that,
 * by the files that the symbolizer has verified. Since libmmap3 0.2.
 *
 *	mmap3_walker_start(walker, record, 0);
 *	while (mmap3_walker_next(walker, &frame) > 0)
 *		puts(frame->symbol->name ? frame->symbol->name : "?");
 */
#ifndef MMAP3_FRAMES_H
#define MMAP3_FRAMES_H

#include <mmap3/symbols.h>

#ifdef __cplusplus
extern "C" {
#endif

struct mmap3_walker;

/* As a frame's pid: the code of a hypervisor or a guest, whose mappings are not recorded. */
#define MMAP3_FOREIGN		((__u32)-2)

/* Why a stack ends before its outermost caller. Later versions may add reasons. */
enum mmap3_stack_end {
	MMAP3_END_NONE,
	/* The user's frames are in a record of their own; see mmap3_walker_start(). */
	MMAP3_END_DEFERRED,
	MMAP3_END_BAD_FRAME_POINTER,
	MMAP3_END_CHAIN_LIMIT,
	MMAP3_END_SMALL_DUMP,
	MMAP3_END_UNREAD_STACK,
	MMAP3_END_OTHER_STACK,
	MMAP3_END_NO_DUMP,
	MMAP3_END_DAMAGED_DUMP,
	MMAP3_END_OTHER_ARCH,
	MMAP3_END_NO_FILE,
	MMAP3_END_NO_RULE,
	MMAP3_END_DAMAGED_TABLE,
	MMAP3_END_BAD_CALLER,
};

/* For an &enum mmap3_stack_end: a word for programs, a short label, and a phrase with the remedy */
MMAP3_API const char *mmap3_stack_end_name(unsigned int end);
MMAP3_API const char *mmap3_stack_end_label(unsigned int end);
MMAP3_API const char *mmap3_stack_end_reason(unsigned int end);

/**
 * struct mmap3_frame - one function of a stack; valid until the walker's next call
 * @addr: an address within the instruction; in a caller, within its call
 * @map: the mapping at @addr, or NULL if there is none
 * @symbol: the name, or the reason for having none; NULL without a symbolizer
 * @pid: whose address space @addr is in: a process's, MMAP3_KERNEL or MMAP3_FOREIGN
 * @return_address: the sample has @addr plus 1, which is where the call returns. It is not set
 *	if the symbolizer finds a trampoline there, which is returned to without having called.
 * @inlined: this function was inlined into that of the next frame, which has the
 *	same @addr. It happens only with MMAP3_SYMBOLS_INLINED.
 * @end: if not 0, this last frame is no function, but says why the callers are missing. It
 *	has no @addr and no @map, and the name in its @symbol is mmap3_stack_end_label().
 */
struct mmap3_frame {
	__u64 addr;
	const struct mmap3_map *map;
	const struct mmap3_symbol *symbol;
	__u32 pid;
	bool return_address;
	bool inlined;
	__u8 end;
};

/* Without a @symbolizer, no stack dump is unwound. It and @reader must outlive the walker. */
MMAP3_API int mmap3_walker_new(struct mmap3_reader *reader, struct mmap3_symbolizer *symbolizer,
			       struct mmap3_walker **walker);
/* Takes NULL. */
MMAP3_API void mmap3_walker_free(struct mmap3_walker *walker);

/*
 * Yield one frame for each address, with neither @map nor @symbol. A profiler can count
 * equal stacks cheaply in this way, and name each address once with start_at().
 */
#define MMAP3_WALK_ADDRESSES	(1U << 0)

/**
 * mmap3_walker_start() - begin to walk a sample
 * @sample: the record that the reader handed out last. It may also be the caller's copy
 *	of an earlier one, with all that it points to, which is then resolved as of its own time.
 * @flags: MMAP3_WALK_*
 *
 * The walk reads @sample's call chain in place, and its frames point to the reader's
 * mappings. So finish with both before the next mmap3_reader_next().
 *
 * A sample that has a cookie ends in MMAP3_END_DEFERRED. Its user's frames come from a walk
 * of the CALLCHAIN_DEFERRED record with that cookie, which mostly follows it. They begin
 * where user space was interrupted, which is also the address of a sample in user space.
 *
 * Return: 0; -EINVAL for an unknown flag or a record that is neither. The walker then
 * yields nothing.
 */
MMAP3_API int mmap3_walker_start(struct mmap3_walker *walker, const struct mmap3_record *sample,
				 unsigned int flags);

/**
 * mmap3_walker_start_at() - begin to walk the frames at one address of an earlier walk
 * @at: has the @pid, @addr and @return_address of that walk's frame. Its @map is a copy of
 *	what mmap3_reader_find() gave for them then, or NULL for nothing.
 * @time: the sample's, or 0 for any time while the mapping existed
 */
MMAP3_API void mmap3_walker_start_at(struct mmap3_walker *walker, const struct mmap3_frame *at,
				     __u64 time);

/**
 * mmap3_walker_next() - step outwards to the next frame
 *
 * Return: 1 with a frame, of which each sample has at least one; 0 at the end; -ENOMEM;
 * -ERANGE for an earlier sample if its process has changed since and the reader lacks
 * MMAP3_READ_HISTORY. An error ends the walk.
 */
MMAP3_API int mmap3_walker_next(struct mmap3_walker *walker, const struct mmap3_frame **frame);

#ifdef __cplusplus
}
#endif

#endif /* MMAP3_FRAMES_H */
