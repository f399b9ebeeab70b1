/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Where functions begin and end, from the unwinding tables that even a stripped file keeps. */
#ifndef MMAP3_NAMES_EH_FRAME_H
#define MMAP3_NAMES_EH_FRAME_H

#include "image.h"
#include "ranges.h"

/* Add the range of each FDE in .eh_frame to @functions, and sort them. Fails only with -ENOMEM. */
int mmap3_eh_frame_read(const struct image *image, struct ranges *functions);

#endif /* MMAP3_NAMES_EH_FRAME_H */
