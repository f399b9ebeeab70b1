/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What other folders may ask of a reader about archives. */
#ifndef MMAP3_READ_ARCHIVE_H
#define MMAP3_READ_ARCHIVE_H

#include "archive/contents.h"
#include "archive/packer.h"

/* The archive that the recording is from, or NULL */
const struct contents *mmap3_reader_archive(const struct mmap3_reader *r);

/* Whether it was opened for that, and has not been used yet */
bool mmap3_reader_can_be_packed(const struct mmap3_reader *r);
/* Add the recording's bytes as they are. */
void mmap3_reader_pack(const struct mmap3_reader *r, struct packer *packer);

#endif /* MMAP3_READ_ARCHIVE_H */
