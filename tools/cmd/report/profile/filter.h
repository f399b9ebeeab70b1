/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Which samples the options select, and telling the user when one of them selects none. */
#ifndef MMAP3_CMD_REPORT_PROFILE_FILTER_H
#define MMAP3_CMD_REPORT_PROFILE_FILTER_H

#include "profile.h"

#define MAX_NAMES_SHOWN	12

/**
 * struct filter - set @opts, and zero the rest
 * @matched: for each pid, then each tid, then each name: whether some sample has it
 * @comm: the name of the last sample, and @comm_wanted whether it is selected
 * @others: some of the names that are not selected
 */
struct filter {
	const struct report_settings *opts;
	bool *matched;
	const char *comm;
	bool comm_wanted;
	const char *others[MAX_NAMES_SHOWN];
	size_t nr_others;
};

static inline bool filter_is_active(const struct report_settings *opts)
{
	return opts->pids.nr || opts->tids.nr || opts->comms || opts->times.nr;
}

/* Times that depend on the last sample are left to timeline_finish(). */
bool filter_wants(struct filter *filter, const struct profile *p, const struct mmap3_record *sample);
/* After the last sample: warn of each value that no sample has. */
void filter_explain(struct filter *filter, const struct profile *p);
void filter_release(struct filter *filter);

#endif /* MMAP3_CMD_REPORT_PROFILE_FILTER_H */
