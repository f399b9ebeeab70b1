/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The entries of an unwind table: of .eh_frame, which even a stripped file keeps, or of
 * .debug_frame. An FDE describes one function, and a CIE has what several FDEs share.
 */
#ifndef MMAP3_NAMES_EH_FRAME_H
#define MMAP3_NAMES_EH_FRAME_H

#include "ranges.h"
#include "view.h"

/* @ident is that of the ELF header. @is_eh: it is .eh_frame, and not .debug_frame. */
struct frame_table {
	struct view view;
	unsigned char ident[EI_NIDENT];
	bool is_eh;
};

/* The instructions that describe one function: first the @initial ones of its CIE, then its @own. */
struct frame_program {
	struct view initial, own;
	__u64 code_factor, return_column;
	__s64 data_factor;
};

/* The .eh_frame of @image, which may be empty. It lives as long as the image. */
struct frame_table mmap3_eh_frame_of(const struct image *image);
/* Add the range of each FDE to @functions, and sort them. Fails only with -ENOMEM. */
int mmap3_frame_table_index(const struct frame_table *table, struct ranges *functions);
/* Returns false if the FDE at that offset is damaged. */
bool mmap3_frame_table_program(const struct frame_table *table, __u32 fde, struct frame_program *program);

#endif /* MMAP3_NAMES_EH_FRAME_H */
