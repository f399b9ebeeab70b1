// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Any bytes as a jitdump file. Each lookup is compared with a search through all entries. */
#include "lookups.h"
#include "names/jitdump.h"
#include "unwind/bare.h"

static void check_entry(const struct timeline *timeline, const struct timeline_query *query)
{
	const struct timeline_entry *latest = NULL;

	for (const struct timeline_entry *e = timeline->entries; e < timeline->entries + timeline->nr; e++)
		if (e->start <= query->addr && query->addr < e->end && e->time <= query->time &&
		    (!e->owner || e->owner == query->owner) && (!latest || e->time >= latest->time))
			latest = e;
	if (mmap3_timeline_find(timeline, query).entry != latest)
		abort();
}

static void check_code(const struct jitdump *dump, const struct jit_function *function)
{
	const struct arch *arch = arch_of_machine(dump->machine);
	struct code_position position = {
		.code = { .size = function->size }, .end = function->size, .start_known = true,
	};
	struct bare_rules rules = {};
	struct rule_store store = {};

	if (!arch || function->bytes == NO_BYTES)
		return;
	position.code.bytes = (const __u8 *)dump->code.data + function->bytes;
	for (; position.offset <= min(function->size, 16ULL); position.offset++) {
		position.after_call = position.offset % 3 == 1;
		sink = !mmap3_bare_rule(&rules, arch, &store, &position, true);
	}
	table_free(&rules.known);
	mmap3_rule_store_release(&store);
}

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	int fd = file_of(data, size);
	struct jitdump dump = {};
	struct symtab tab = {};

	if (!mmap3_jitdump_read(&dump, &tab, fd, true)) {
		check_lookups(&tab);
		for (size_t i = 0; i < dump.timeline.nr; i++) {
			const struct timeline_entry *e = &dump.timeline.entries[i];

			check_entry(&dump.timeline, &(struct timeline_query){ e->start, e->time, ~0ULL, e->owner });
			check_entry(&dump.timeline, &(struct timeline_query){ e->end - 1, ~0ULL, ~0ULL, 0 });
			if (e->item != NO_ITEM && dump.functions[e->item].size != e->end - e->start)
				abort();
		}
		for (size_t i = 0; i < min(dump.nr_functions, (size_t)4); i++)
			check_code(&dump, &dump.functions[i]);
	}
	mmap3_jitdump_release(&dump);
	mmap3_symtab_release(&tab);
	close(fd);
	return 0;
}
