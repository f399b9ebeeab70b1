/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What other folders may ask a reader, beyond its public functions. */
#ifndef MMAP3_READ_LOOKUP_H
#define MMAP3_READ_LOOKUP_H

#include <mmap3/reader.h>

/* Whether @record is the one that the reader handed out last, and not a copy */
bool mmap3_reader_is_at(const struct mmap3_reader *r, const struct mmap3_record *record);

#endif /* MMAP3_READ_LOOKUP_H */
