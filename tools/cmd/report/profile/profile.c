// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "profile.h"

static void show_download(void *arg, __u64 done, __u64 total)
{
	progress_show("Asking debuginfod", done, total);
}

static void show_wait(void *arg, const char *what)
{
	cmd_warn("waiting for %s", what);
}

int profile_init(struct profile *p, const struct report_settings *opts, struct mmap3_reader *reader)
{
	struct mmap3_symbolizer_opts symbols = opts->symbols;
	int err;

	p->opts = opts;
	p->reader = reader;
	symbols.downloading = show_download;
	symbols.waiting = show_wait;
	err = mmap3_symbolizer_new(reader, &symbols, &p->symbolizer);
	if (err)
		return err;
	return mmap3_walker_new(reader, p->symbolizer, &p->walker);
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
	while (p->nr_notes)
		free(p->notes[--p->nr_notes]);
	free(p->notes);
	free((char *)p->merged.name);
	free(p->chains);
	free(p->events);
	mmap3_walker_free(p->walker);
	mmap3_symbolizer_free(p->symbolizer);
	mmap3_reader_close(p->reader);
	*p = (struct profile){};
}
