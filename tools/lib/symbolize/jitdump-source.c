// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "clock.h"
#include "find/jitdump.h"
#include "find/recording.h"
#include "jitdump-source.h"
#include "names/jitdump.h"
#include "read/lookup.h"
#include "unwind/bare.h"

#define RECENT_BITS	12

/* The times of files are coarse, and the time of day may have been adjusted. */
#define CLOCK_SLACK_NS	(2 * NSEC_PER_SEC)

/* @use identifies it. Unless @status is OK, nothing in it is used. */
struct loaded_jitdump {
	struct jitdump_use use;
	struct jitdump dump;
	struct symfile *symfile;
	struct rule_store store;
	struct bare_rules rules;
	enum mmap3_symbol_status status;
	bool unverified;
};

/* It holds from the time in @query up to that in @answer. */
struct recent_answer {
	const struct loaded_jitdump *loaded;
	struct timeline_query query;
	struct timeline_answer answer;
};

/* @function is set if @status is OK. @offset is that of the address in it. */
struct found_code {
	struct loaded_jitdump *loaded;
	const struct jit_function *function;
	__u64 offset;
	enum mmap3_symbol_status status;
	bool unverified;
};

/* A runtime in a time namespace has another clock. Its times then fall outside its life. */
static enum mmap3_symbol_status check_times(const struct finder *finder, const struct loaded_jitdump *loaded,
					    __u64 written_by)
{
	const struct perf_event_attr *attr = mmap3_reader_event(finder->reader, 0)->attr;
	const struct jitdump *dump = &loaded->dump;

	if (dump->cpu_clock || !attr->use_clockid || attr->clockid != CLOCK_MONOTONIC)
		return MMAP3_SYMBOL_JITDUMP_CLOCK;
	if (!dump->timeline.nr)
		return MMAP3_SYMBOL_OK;
	if (dump->first_time + CLOCK_SLACK_NS < loaded->use.started ||
	    (written_by && mmap3_time_of_day(finder->reader, dump->last_time) > written_by + CLOCK_SLACK_NS))
		return MMAP3_SYMBOL_JITDUMP_CLOCK;
	return MMAP3_SYMBOL_OK;
}

static int read_dump(struct finder *finder, struct loaded_jitdump *loaded)
{
	const struct jitdump_use *use = &loaded->use;
	struct found_jitdump found;
	int err = -ENOMEM;

	mmap3_find_jitdump(finder, use->file, use->pid, use->since, &found);
	loaded->status = finder->reach.stalled ? MMAP3_SYMBOL_STALLED : MMAP3_SYMBOL_NO_JITDUMP;
	if (found.fd < 0)
		return 0;
	loaded->unverified = found.unverified;
	loaded->symfile = mmap3_symfile_new(found.path);
	if (loaded->symfile)
		err = mmap3_jitdump_read(&loaded->dump, &loaded->symfile->symtab, found.fd,
					 mmap3_recorded_stack_dumps(finder->reader));
	close(found.fd);
	if (!err)
		loaded->status = check_times(finder, loaded, found.written_by);
	return err;
}

static bool has_use(struct loaded_jitdump * const *loaded, const struct jitdump_use *use)
{
	return (*loaded)->use.file == use->file && (*loaded)->use.pid == use->pid && (*loaded)->use.since == use->since;
}

/* NULL without memory */
static struct loaded_jitdump *load(struct jitdump_source *source, struct finder *finder,
				   const struct jitdump_use *use)
{
	__u64 hash = hash_add(hash_add(use->pid, use->since), (uintptr_t)use->file);
	struct loaded_jitdump *loaded, **known = table_find(&source->dumps, hash, has_use, use);

	if (known)
		return *known;
	if (!source->recent)
		source->recent = calloc(1 << RECENT_BITS, sizeof(*source->recent));
	loaded = calloc(1, sizeof(*loaded));
	if (!loaded || !source->recent || !table_add(&source->dumps, hash, &loaded)) {
		free(loaded);
		return NULL;
	}
	loaded->use = *use;
	return read_dump(finder, loaded) ? NULL : loaded;
}

static struct timeline_answer ask(struct jitdump_source *source, const struct loaded_jitdump *loaded,
				  const struct timeline_query *query)
{
	struct recent_answer *recent = &source->recent[hash_add(query->owner, query->addr) >> (64 - RECENT_BITS)];

	if (recent->loaded != loaded || recent->query.addr != query->addr || recent->query.owner != query->owner ||
	    recent->query.inherited_at != query->inherited_at || query->time < recent->query.time ||
	    query->time >= recent->answer.until)
		*recent = (struct recent_answer){ loaded, *query, mmap3_timeline_find(&loaded->dump.timeline, query) };
	return recent->answer;
}

/* Without a time, an address has a name only if nothing else has ever been there. */
static struct timeline_answer ask_for_any_time(const struct timeline *timeline, struct timeline_query query)
{
	struct timeline_answer last = mmap3_timeline_find(timeline, &query), before;

	if (!last.entry)
		return last;
	query.time = last.entry->time - 1;
	before = mmap3_timeline_find(timeline, &query);
	if (before.entry || before.gave_up)
		return (struct timeline_answer){ .gave_up = true };
	return last;
}

/*
 * What a file lacks at its end may have replaced any function. That is assumed only of a
 * runtime that is seen to reuse addresses, or else a running one would never have names.
 */
static void search_dump(struct jitdump_source *source, const struct finder *finder,
			const struct timeline_query *query, struct found_code *found)
{
	const struct jitdump *dump = &found->loaded->dump;
	bool past_end = (dump->cut || dump->damaged) && min(query->time, query->inherited_at) > dump->last_time;
	struct timeline_answer answer = query->time == ~0ULL ? ask_for_any_time(&dump->timeline, *query) :
							       ask(source, found->loaded, query);
	bool has_function = answer.entry && answer.entry->item != NO_ITEM;
	bool unproven = past_end && dump->timeline.overlaps;

	if (has_function && (!unproven || finder_has(finder, MMAP3_SYMBOLS_TRUST_PATHS))) {
		found->function = &dump->functions[answer.entry->item];
		found->offset = query->addr - answer.entry->start;
		found->unverified = unproven || found->loaded->unverified;
	} else if (past_end) {
		found->status = dump->cut ? MMAP3_SYMBOL_CUT_JITDUMP : MMAP3_SYMBOL_BAD_JITDUMP;
	} else {
		found->status = answer.gave_up ? MMAP3_SYMBOL_REUSED : MMAP3_SYMBOL_GAP;
	}
}

/* A file that only lacks the address passes the question on. Returns the number of files, or an error. */
static int find_code(struct jitdump_source *source, struct finder *finder, const struct query *query,
		     struct found_code *found)
{
	struct jitdump_link links[MAX_JITDUMPS];
	size_t nr = mmap3_reader_jitdumps(finder->reader, query->pid, query->map, query->time, links);

	*found = (struct found_code){ .status = MMAP3_SYMBOL_GAP };
	for (size_t i = 0; i < nr && found->status == MMAP3_SYMBOL_GAP; i++) {
		const struct timeline_query question = {
			query->addr, query->time ?: ~0ULL, links[i].inherited_at, query->pid,
		};

		*found = (struct found_code){ .loaded = load(source, finder, &links[i].use) };
		if (!found->loaded)
			return -ENOMEM;
		found->status = found->loaded->status;
		/* A later process with that pid has written the file anew. */
		if (!found->status && found->loaded->dump.first_time > links[i].use.until)
			found->status = MMAP3_SYMBOL_NO_JITDUMP;
		if (!found->status)
			search_dump(source, finder, &question, found);
	}
	return nr;
}

int mmap3_jitdump_source_lookup(struct jitdump_source *source, struct finder *finder, const struct query *query,
				struct source_result *result, __u64 *version)
{
	struct found_code found;
	int ret = find_code(source, finder, query, &found);

	*version = 0;
	if (ret <= 0)
		return ret;
	*result = (struct source_result){ .status = found.status, .unverified = found.unverified };
	if (found.function) {
		result->symfile = found.loaded->symfile;
		result->addr = found.function->symbol + found.offset;
		*version = hash_add(hash_add(found.unverified, (uintptr_t)found.loaded), result->addr);
	} else {
		*version = found.status;
	}
	return 1;
}

int mmap3_jitdump_source_rule(struct jitdump_source *source, struct finder *finder, const struct query *query,
			      const struct arch *arch, const struct rule **rule)
{
	struct code_position position;
	struct loaded_jitdump *loaded;
	struct found_code found;
	int ret = find_code(source, finder, query, &found);

	*rule = NULL;
	loaded = found.loaded;
	if (ret <= 0 || !found.function || found.function->bytes == NO_BYTES || loaded->dump.machine != arch->machine)
		return min(ret, 0);
	position = (struct code_position){
		.code = { .bytes = (__u8 *)loaded->dump.code.data + found.function->bytes, .size = found.function->size },
		.offset = found.offset + query->return_address,
		.end = found.function->size,
		.start_known = true,
		.after_call = query->return_address,
	};
	*rule = mmap3_bare_rule(&loaded->rules, arch, &loaded->store, &position, true);
	return *rule ? 0 : -ENOMEM;
}

void mmap3_jitdump_source_release(struct jitdump_source *source)
{
	table_for_each(item, &source->dumps) {
		struct loaded_jitdump *loaded = *item;

		mmap3_jitdump_release(&loaded->dump);
		mmap3_symfile_free(loaded->symfile);
		mmap3_rule_store_release(&loaded->store);
		table_free(&loaded->rules.known);
		free(loaded);
	}
	table_free(&source->dumps);
	free(source->recent);
}
