/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Which record changes what. The reader calls this for each record, in time order. */
#ifndef MMAP3_SPACE_APPLY_H
#define MMAP3_SPACE_APPLY_H

#include "machine.h"

/* Update the machine, and add to @rec what only the machine knows, such as a sample's comm. */
static inline int apply_record(struct machine *m, struct mmap3_record *rec)
{
	switch (rec->type) {
	case PERF_RECORD_SAMPLE:
		return mmap3_machine_sample(m, rec);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_MMAP3:
		return mmap3_machine_mmap(m, rec);
	case PERF_RECORD_MUNMAP:
		return mmap3_machine_munmap(m, rec);
	case PERF_RECORD_KSYMBOL:
		return mmap3_machine_ksymbol(m, rec);
	case PERF_RECORD_COMM:
		return mmap3_machine_comm(m, rec);
	case PERF_RECORD_FORK:
		return mmap3_machine_fork(m, rec);
	case PERF_RECORD_EXIT:
		return mmap3_machine_exit(m, rec);
	case RECORD_NOTE:
		return mmap3_record_note(rec) ? mmap3_machine_note(m, &rec->note, rec->time) : 0;
	default:
		return 0;
	}
}

#endif /* MMAP3_SPACE_APPLY_H */
