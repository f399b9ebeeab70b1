/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What may distort a report's figures, beyond the lost, doubtful and unresolved samples. */
#ifndef MMAP3_CMD_REPORT_PROFILE_NOTES_H
#define MMAP3_CMD_REPORT_PROFILE_NOTES_H

#include "profile.h"

/* Fill in @p->notes, once the profile is resolved. */
void profile_add_notes(struct profile *p);

#endif /* MMAP3_CMD_REPORT_PROFILE_NOTES_H */
