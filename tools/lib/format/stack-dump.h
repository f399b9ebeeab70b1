/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The part of a sample that follows its call chain, as far as the user's registers and stack. */
#ifndef MMAP3_FORMAT_STACK_DUMP_H
#define MMAP3_FORMAT_STACK_DUMP_H

#include "layout.h"
#include "words.h"

/* @w is past the call chain. Returns false if the fields do not fit into the record. */
bool mmap3_decode_stack_dump(struct words w, const struct record_layout *layout,
			     struct mmap3_sample *sample);

#endif /* MMAP3_FORMAT_STACK_DUMP_H */
