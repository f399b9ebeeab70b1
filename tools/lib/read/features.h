/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The raw feature sections of a recording, for copying them to another. */
#ifndef MMAP3_READ_FEATURES_H
#define MMAP3_READ_FEATURES_H

#include <mmap3/reader.h>

/* Returns 1 with the section, which stays the reader's, 0 if there is none, or an error. */
int mmap3_feature_load(struct mmap3_reader *r, unsigned int feature, const void **data,
		       size_t *size);

#endif /* MMAP3_READ_FEATURES_H */
