// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "clock.h"
#include "filter.h"
#include "size.h"

/* The kernel cuts a thread's name to this length. */
#define MAX_COMM	15

static bool *matches(struct filter *filter)
{
	const struct report_settings *opts = filter->opts;

	if (!filter->matched)
		filter->matched = must(calloc(opts->pids.nr + opts->tids.nr + strlen(opts->comms ?: "") + 1,
					      sizeof(bool)));
	return filter->matched;
}

static bool id_wanted(const struct id_list *list, __u32 id, bool *matched)
{
	bool wanted = !list->nr;

	for (size_t i = 0; i < list->nr; i++) {
		matched[i] |= list->ids[i] == id;
		wanted |= list->ids[i] == id;
	}
	return wanted;
}

/* A name may itself have commas and blanks in it, so the list is not cut into pieces. */
static bool begins_with_name(const char *list, const char *comm)
{
	size_t len = strlen(comm);

	if (strncmp(list, comm, len))
		return false;
	list += len + strspn(list + len, BLANKS);
	return !*list || *list == ',' || len == MAX_COMM;
}

static const char *next_name(const char *list)
{
	list = strchr(list, ',');
	return list ? list + 1 : NULL;
}

static void note_other(struct filter *filter, const char *comm)
{
	for (size_t i = 0; i < filter->nr_others; i++)
		if (filter->others[i] == comm)
			return;
	if (filter->nr_others < MAX_NAMES_SHOWN)
		filter->others[filter->nr_others++] = comm;
}

static bool comm_wanted(struct filter *filter, const char *comm, bool *matched)
{
	if (!filter->opts->comms || !comm)
		return !filter->opts->comms;
	if (comm == filter->comm)
		return filter->comm_wanted;

	filter->comm = comm;
	filter->comm_wanted = false;
	for (const char *name = filter->opts->comms; name; name = next_name(name), matched++) {
		bool same = begins_with_name(name, comm) || begins_with_name(name + strspn(name, BLANKS), comm);

		*matched |= same;
		filter->comm_wanted |= same;
	}
	if (!filter->comm_wanted)
		note_other(filter, comm);
	return filter->comm_wanted;
}

/* Each list is looked at, whatever the others say, so that it is known what matches at all. */
bool filter_wants(struct filter *filter, const struct profile *p, const struct mmap3_record *sample)
{
	const struct report_settings *opts = filter->opts;
	bool *matched = matches(filter);
	bool wanted = opts->times.needs_end || time_is_selected(&opts->times, p->start, p->all_times, sample->time);

	wanted &= id_wanted(&opts->pids, sample->pid, matched);
	wanted &= id_wanted(&opts->tids, sample->tid, matched + opts->pids.nr);
	wanted &= comm_wanted(filter, sample->comm, matched + opts->pids.nr + opts->tids.nr);
	return wanted;
}

/* Each of these returns whether it has warned. */
static bool explain_ids(const char *key, const struct id_list *list, const bool *matched)
{
	bool warned = false;

	for (size_t i = 0; i < list->nr; i++) {
		if (!matched[i])
			cmd_warn("--%s: no sample has the %s %u; --sort %s lists them", key, key,
				 list->ids[i], key);
		warned |= !matched[i];
	}
	return warned;
}

static bool explain_comms(const struct filter *filter, const bool *matched)
{
	char others[MAX_NAMES_SHOWN * (MAX_COMM + 2) + 1] = "";
	bool warned = false;

	for (size_t i = 0; i < filter->nr_others; i++)
		sprintf(others + strlen(others), "%s%.*s", i ? ", " : "", MAX_COMM, filter->others[i]);
	for (const char *name = filter->opts->comms; name; name = next_name(name), matched++) {
		if (!*matched)
			cmd_warn("--comms: no sample has the name '%.*s'%s%s", (int)strcspn(name, ","), name,
				 *others ? "; some have " : "", others);
		warned |= !*matched;
	}
	return warned;
}

void filter_explain(struct filter *filter, const struct profile *p)
{
	const struct report_settings *opts = filter->opts;
	const bool *matched = matches(filter);
	bool warned = false;

	if (!p->filtered)
		return;
	warned |= explain_ids("pid", &opts->pids, matched);
	warned |= explain_ids("tid", &opts->tids, matched + opts->pids.nr);
	warned |= explain_comms(filter, matched + opts->pids.nr + opts->tids.nr);
	if (p->stacks.nr)
		return;
	if (opts->times.nr)
		cmd_warn("--time: no sample is selected; the recording has samples from " SECONDS_FORMAT
			 " to " SECONDS_FORMAT ", or +%.3f to +%.3f", SECONDS(p->all_times.first),
			 SECONDS(p->all_times.last), (double)(p->all_times.first - p->start) / NSEC_PER_SEC,
			 (double)(p->all_times.last - p->start) / NSEC_PER_SEC);
	else if (!warned)
		cmd_warn("no sample matches all of --pid, --tid and --comms at once");
}

void filter_release(struct filter *filter)
{
	free(filter->matched);
}
