// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The two tables after the list: the samples by file, and what was never unmapped. */
#include <sys/mman.h>

#include "internal.h"
#include "table.h"

#define SUMMARY_ROWS	10

/**
 * struct group - lives that a summary has on one line
 * @first: the earliest, or NULL for the samples that are in no life
 * @weight: orders the lines
 */
struct group {
	const char *name;
	const struct mmap3_life *first;
	__u64 nr, weight, samples;
	bool doubtful;
};

struct groups {
	TABLE(struct group) all;
};

static __u64 usable(const struct mmap3_life *life)
{
	return life->left - life->reserved;
}

static bool same_name(const struct group *a, const struct group *b)
{
	return !strcmp(a->name, b->name);
}

static bool same_file_in_space(const struct group *a, const struct group *b)
{
	return same_name(a, b) && a->first->space == b->first->space;
}

static bool same_leak(const struct group *a, const struct group *b)
{
	return same_file_in_space(a, b) && usable(a->first) == usable(b->first);
}

static void add_to_group(struct group *group, const struct mmap3_life *life, __u64 weight, __u64 samples)
{
	group->nr += !!life;
	group->weight += weight;
	group->samples += samples;
	group->doubtful |= life && life->doubtful;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	if (a->weight != b->weight)
		return compare_numbers(b->weight, a->weight);
	return a->first && b->first ? compare_numbers(a->first->number, b->first->number) : strcmp(a->name, b->name);
}

/* Sort and print @groups, and free them. */
static void put_groups(const struct history *h, struct groups *groups, const char *heading,
		       int (*put_cells)(const struct history *h, const struct group *group))
{
	table_drop_index(&groups->all);
	if (groups->all.nr) {
		qsort(groups->all.items, groups->all.nr, sizeof(*groups->all.items), heaviest_first);
		puts(heading);
	}
	for (size_t i = 0; i < min(groups->all.nr, (size_t)SUMMARY_ROWS); i++) {
		const struct group *group = &groups->all.items[i];

		history_name(h, group->name, group->doubtful, put_cells(h, group));
	}
	if (groups->all.nr > SUMMARY_ROWS)
		printf("# and %zu more\n", groups->all.nr - SUMMARY_ROWS);
	table_free(&groups->all);
}

static int put_file_cells(const struct history *h, const struct group *group)
{
	return printf("%7.2f%% %9llu %9llu", 100.0 * group->weight / h->shown->total.period, group->samples,
		      group->nr);
}

static void add_samples(struct groups *groups, const char *name, const struct mmap3_life *life, struct count count)
{
	const struct group key = { .name = name, .first = life };

	if (count.samples)
		add_to_group(must(table_intern(&groups->all, hash_string(0, name), same_name, &key)), life, count.period,
			     count.samples);
}

void history_files(const struct history *h)
{
	struct groups groups = {};

	if (!h->shown)
		return;
	for (size_t i = 0; i < h->nr; i++)
		add_samples(&groups, life_name(h->order[i]), h->order[i], count_of(h, h->order[i]->number));
	add_samples(&groups, "[unmapped]", NULL, count_of(h, LIFE_UNMAPPED));
	add_samples(&groups, "[kernel]", NULL, h->shown->in_kernel);
	putchar('\n');
	history_note(h, format_string("%s by file: %llu samples", h->shown->event->name, h->shown->total.samples));
	put_groups(h, &groups, "#  Share   Samples  Mappings  File", put_file_cells);
}

static __u64 hash_in_space(const struct group *key)
{
	return hash_string(key->first->space, key->name);
}

/* Whether @life is a segment of a program or a library. @code has the files that were mapped executable. */
static bool is_segment(const struct groups *code, const struct mmap3_life *life)
{
	const struct group key = { .name = life->name, .first = life };

	return life->file->build_id_size || table_find(&code->all, hash_in_space(&key), same_file_in_space, &key);
}

/* The loader maps a file's .bss right after its data, and behind it. */
static bool is_bss(const struct groups *code, const struct mmap3_life *life, const struct mmap3_life *before)
{
	return before && before->space == life->space && before->addr + before->size == life->addr &&
	       before->prot & PROT_WRITE && !strcmp(life->name, "//anon") && is_segment(code, before);
}

/* What is older than the recording, or is inherited, may have been in use for long. */
static bool is_allocation(const struct mmap3_life *life)
{
	if (!strcmp(life->name, "[heap]"))
		return life->origin != PERF_MMAP_ORIGIN_FORK;
	return life->origin == PERF_MMAP_ORIGIN_MMAP || life->origin == PERF_MMAP_ORIGIN_MREMAP;
}

static int put_leak_cells(const struct history *h, const struct group *group)
{
	char total[SIZE_TEXT], each[SIZE_TEXT];

	return printf("%8s %9llu %5s %9llu %7d %8u", size_text(group->weight, total), group->nr,
		      size_text(usable(group->first), each), group->samples, (int)group->first->pid,
		      group->first->number);
}

void history_leaks(const struct history *h)
{
	struct groups code = {}, leaks = {};
	struct group older = {};
	char size[SIZE_TEXT];

	for (size_t i = 0; i < h->nr; i++) {
		const struct group key = { .name = h->order[i]->name, .first = h->order[i] };

		if (key.first->prot & PROT_EXEC && key.first->file->ino && !(key.first->flags & MAP_SHARED))
			must(table_intern(&code.all, hash_in_space(&key), same_file_in_space, &key));
	}
	for (size_t i = 0; i < h->nr; i++) {
		const struct mmap3_life *life = h->order[i];
		const struct group key = { .name = life_name(life), .first = life };

		if (!life_was_left(life) || !usable(life) || is_segment(&code, life) ||
		    is_bss(&code, life, i ? h->order[i - 1] : NULL))
			continue;
		if (is_allocation(life))
			add_to_group(must(table_intern(&leaks.all, hash_add(hash_in_space(&key), usable(life)), same_leak,
						       &key)), life, usable(life), count_of(h, life->number).samples);
		else if (life_is_older(life) && life->name[0] == '/')
			add_to_group(&older, life, usable(life), 0);
	}
	table_free(&code.all);
	if (leaks.all.nr)
		puts("\n# Never unmapped: leaks, but also heaps, pools and the stacks of threads");
	put_groups(h, &leaks, "#   Left  Mappings  Each   Samples     Pid First id  Mapping", put_leak_cells);
	if (older.nr)
		history_note(h, format_string("%s in %llu mappings were there before this recording and stayed: %s",
					      size_text(older.weight, size), older.nr,
					      "how they came about is unknown, so they are not counted as leaks"));
}
