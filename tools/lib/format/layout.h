/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the files that decode records need to know of an event. */
#ifndef MMAP3_FORMAT_LAYOUT_H
#define MMAP3_FORMAT_LAYOUT_H

#include "perf-data.h"

/**
 * struct record_layout - where the records of one event keep their optional fields
 * @period: of a sample that gives none
 * @id_word: the place of the event ID in a sample, in 8-byte words from its start
 * @tid_word: that of the pid and tid
 * @time_word: that of the time
 * @id_back: the place of the event ID in other records, in words from their end
 * @time_back: that of the time
 * @trailer: the size of the struct sample_id that ends those records
 * @nr_user_regs: how many registers a sample has, if it has any
 *
 * A place is 0 if the records lack the field.
 */
struct record_layout {
	__u64 sample_type, read_format, branch_type, period;
	unsigned int id_word, tid_word, time_word;
	unsigned int id_back, time_back;
	unsigned int trailer, nr_user_regs;
};

#endif /* MMAP3_FORMAT_LAYOUT_H */
