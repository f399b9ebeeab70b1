// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "profile.h"

static int start_symbolizer(struct profile *p)
{
	int err = mmap3_symbolizer_new(p->reader, &p->opts->symbols, &p->symbolizer);

	if (err)
		return err;
	return mmap3_walker_new(p->reader, p->symbolizer, &p->walker);
}

static void stop_symbolizer(struct profile *p)
{
	mmap3_walker_free(p->walker);
	mmap3_symbolizer_free(p->symbolizer);
	p->walker = NULL;
	p->symbolizer = NULL;
}

int profile_init(struct profile *p, const struct report_settings *opts, struct mmap3_reader *reader)
{
	p->opts = opts;
	p->reader = reader;
	if (opts->lives)
		p->lives = lives_new(reader);
	return start_symbolizer(p);
}

static bool same_build_id(const struct mmap3_file * const *a, const struct mmap3_file * const *b)
{
	return !memcmp((*a)->build_id, (*b)->build_id, sizeof((*a)->build_id));
}

static bool has_repeated_build_id(const struct mmap3_reader *reader)
{
	TABLE(const struct mmap3_file *) seen = {};
	const struct mmap3_file *file;
	size_t nr = 0;

	for (unsigned int i = 0; nr == seen.nr && (file = mmap3_reader_file(reader, i)); i++) {
		if (!file->build_id_size)
			continue;
		intern_index(&seen, hash_bytes(0, file->build_id, sizeof(file->build_id)), same_build_id, &file);
		nr++;
	}
	table_free(&seen);
	return nr != seen.nr;
}

/*
 * To unwind, the symbolizer had to choose files before it knew of all that share their build
 * IDs. If any do, it starts again, so that the names are as safe as without stack dumps.
 */
int profile_review_files(struct profile *p)
{
	bool unwound = false;

	for (size_t i = 0; i < p->nr_events; i++)
		unwound |= p->events[i].event->attr->sample_type & PERF_SAMPLE_STACK_USER;
	if (!unwound || p->opts->self_only || !has_repeated_build_id(p->reader))
		return 0;
	stop_symbolizer(p);
	return start_symbolizer(p);
}

void profile_release(struct profile *p)
{
	/* The watchdog may have been given a path that belongs to the reader. */
	may_wait_for(NULL, NULL, WAIT_WITHOUT_DEADLINE);
	table_for_each(object, &p->objects)
		free(object->build_id);
	table_for_each(function, &p->functions)
		free(function->label);
	table_free(&p->regions);
	table_free(&p->frames);
	table_free(&p->stacks);
	table_free(&p->objects);
	table_free(&p->functions);
	table_free(&p->unresolved);
	table_free(&p->early_ends);
	free(p->inlined);
	while (p->nr_notes)
		free(p->notes[--p->nr_notes]);
	free(p->notes);
	free((char *)p->merged.name);
	free(p->chains);
	free(p->timeline);
	free(p->focus[CALLERS]);
	free(p->focus[CALLEES]);
	mmap3_lives_free(p->lives);
	threads_release(&p->threads);
	free(p->events);
	stop_symbolizer(p);
	mmap3_reader_close(p->reader);
	*p = (struct profile){};
}
