// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <sys/mman.h>
#include <unistd.h>

#include "cli/columns.h"
#include "cli/lives.h"
#include "clock.h"
#include "history.h"
#include "table.h"

#define SUMMARY_ROWS	10

/* A narrower terminal does without the addresses and the permissions. */
#define WIDE_ENOUGH	100

struct count {
	__u64 samples, period;
};

/* The samples of @event, the first of its kind: in all, and for each life by its number */
struct counts {
	const struct mmap3_event *event;
	struct count total, *of_life;
	size_t nr, alloc;
	bool has_others;
};

/**
 * struct history
 * @data: the samples that have a data address; @code has the others
 * @shown: one of those two
 * @order: the lives that were asked for, by process and then by birth
 */
struct history {
	const struct history_request *request;
	struct mmap3_reader *reader;
	struct mmap3_lives *lives;
	struct counts data, code, *shown;
	const struct mmap3_life **order;
	size_t nr, alloc;
	__u64 start;
	int width;
};

/* Lives that a summary has on one line. @first is the earliest, and @weight orders the lines. */
struct group {
	const struct mmap3_life *first;
	__u64 nr, weight, samples;
	bool doubtful;
};

struct groups {
	TABLE(struct group) all;
};

static void count_sample(struct history *h, const struct mmap3_record *record, __u32 number)
{
	struct counts *counts = record->sample.addr ? &h->data : &h->code;
	__u64 period = record->sample.period ?: 1;

	if (!counts->event)
		counts->event = record->event;
	counts->has_others |= counts->event != record->event;
	if (counts->event != record->event || (h->request->one_pid && record->pid != h->request->pid))
		return;
	counts->total.samples++;
	counts->total.period += period;
	if (number == LIFE_KERNEL)
		return;
	if (mmap3_extend(&counts->of_life, &counts->nr, &counts->alloc, number + 1, sizeof(*counts->of_life)))
		must(NULL);
	counts->of_life[number].samples++;
	counts->of_life[number].period += period;
}

static struct count count_of(const struct history *h, const struct mmap3_life *life)
{
	return life->number < h->shown->nr ? h->shown->of_life[life->number] : (struct count){};
}

static int by_process(const void *left, const void *right)
{
	const struct mmap3_life *a = *(const struct mmap3_life * const *)left;
	const struct mmap3_life *b = *(const struct mmap3_life * const *)right;

	if (a->pid != b->pid)
		return compare_numbers(a->pid, b->pid);
	return a->born != b->born ? compare_numbers(a->born, b->born) : compare_numbers(a->number, b->number);
}

static int read_history(struct history *h)
{
	const struct mmap3_record *record;
	const struct mmap3_life *life;
	int ret;

	while ((ret = input_next(h->reader, &record)) > 0) {
		__u32 number = lives_follow(h->lives, record);

		note_start(&h->start, record);
		if (record->type == PERF_RECORD_SAMPLE)
			count_sample(h, record, number);
	}
	h->shown = h->data.event ? &h->data : &h->code;
	for (__u32 number = 1; (life = mmap3_lives_get(h->lives, number)); number++) {
		if (h->request->one_pid && life->pid != h->request->pid)
			continue;
		must_grow(&h->order, &h->alloc, h->nr + 1, sizeof(*h->order));
		h->order[h->nr++] = life;
	}
	if (h->nr)
		qsort(h->order, h->nr, sizeof(*h->order), by_process);
	return ret;
}

/* Takes over @text. JSON has no room for it, so it then goes to stderr. */
static void put_note(const struct history *h, char *text)
{
	char *safe = escaped(text);

	if (h->request->json)
		cmd_warn("%s", text);
	else
		put_wrapped(stdout, "# ", safe, h->width);
	free(safe);
	free(text);
}

static void put_notes(const struct history *h)
{
	const struct mmap3_stats *stats = mmap3_reader_stats(h->reader);
	const char *notes[MAX_LIFE_NOTES];
	size_t nr = lives_notes(h->lives, h->reader, notes);

	for (size_t i = 0; i < nr; i++)
		put_note(h, format_string("%s", notes[i]));
	if (h->shown == &h->code && h->code.event)
		put_note(h, format_string("no sample has a data address, so each counts where its code lies: %s",
					  "for those, record with -d -e page-faults"));
	if (h->shown->has_others)
		put_note(h, format_string("only samples of %s are counted: 'report --sort mapping' has the other events",
					  h->shown->event->name));
	if (stats->lost)
		put_note(h, format_string("%llu records were lost: mappings may be missing, and those of that time %s",
					  stats->lost, "are doubtful"));
}

/* The last column, after @used cells */
static void put_name(const struct history *h, const char *name, bool doubtful, int used)
{
	char *safe = escaped(name), *text = format_string("%s%s", safe, doubtful ? " (doubtful)" : "");
	struct columns columns = { .nr = 1, .items[0].cut = CUT_START };

	columns_measure(&columns, 0, text);
	columns_fit(&columns, h->width, used);
	columns_put(&columns, 0, text, stdout);
	putchar('\n');
	free(text);
	free(safe);
}

/* Rounded up, so that "maps --time" finds a mapping at the time of its birth. */
static int put_time(const struct history *h, const char *sign, __u64 time)
{
	__u64 micro = (time - min(time, h->start) + 999) / 1000;
	char text[32];

	snprintf(text, sizeof(text), "%s%llu.%06llu", sign, micro / 1000000, micro % 1000000);
	return printf(" %10s", text);
}

static bool is_wide(const struct history *h)
{
	return !h->width || h->width >= WIDE_ENOUGH;
}

static void put_row(const struct history *h, const struct mmap3_life *life)
{
	int used = printf("%6u", life->number);
	char size[SIZE_TEXT];

	if (is_wide(h))
		used += printf(" %012llx %c%c%c%c", life->addr, life->prot & PROT_READ ? 'r' : '-',
			       life->prot & PROT_WRITE ? 'w' : '-', life->prot & PROT_EXEC ? 'x' : '-',
			       life->flags & MAP_SHARED ? 's' : 'p');
	used += printf(" %5s %-8s", size_text(life->size, size), life_origin(life));
	used += put_time(h, "", life->born);
	if (life->end)
		used += put_time(h, life->no_munmap || life->end == MMAP3_LIFE_UNSEEN ? "<" : "", life->ended);
	else
		used += printf(" %10s", "-");
	used += printf(" %-8s%c %7llu", life_end(life), life_was_left(life) ? '*' : ' ', count_of(h, life).samples);
	put_name(h, life_name(life), life->doubtful, used);
}

static void put_lives(const struct history *h)
{
	for (size_t i = 0; i < h->nr; i++) {
		const struct mmap3_life *life = h->order[i];

		if (!i || life->pid != h->order[i - 1]->pid || life->comm != h->order[i - 1]->comm) {
			printf("\n# pid %d ", (int)life->pid);
			put_text(stdout, life->comm ?: "?");
			printf("\n#   Id%s  Size Origin         Born      Ended End       Samples  Mapping\n",
			       is_wide(h) ? " Address      Prot" : "");
		}
		put_row(h, life);
	}
}

static bool same_name(const struct group *a, const struct group *b)
{
	return !strcmp(a->first->file->path, b->first->file->path);
}

static bool same_leak(const struct group *a, const struct group *b)
{
	return same_name(a, b) && a->first->pid == b->first->pid && a->first->left == b->first->left;
}

static void add_to_group(struct group *group, const struct mmap3_life *life, __u64 weight, __u64 samples)
{
	group->nr++;
	group->weight += weight;
	group->samples += samples;
	group->doubtful |= life->doubtful;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	if (a->weight != b->weight)
		return compare_numbers(b->weight, a->weight);
	return compare_numbers(a->first->number, b->first->number);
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

		put_name(h, life_name(group->first), group->doubtful, put_cells(h, group));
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

static void put_files(const struct history *h)
{
	struct groups groups = {};

	for (size_t i = 0; i < h->nr; i++) {
		const struct group key = { .first = h->order[i] };
		struct count count = count_of(h, key.first);

		if (count.samples)
			add_to_group(must(table_intern(&groups.all, hash_string(0, key.first->file->path), same_name,
						       &key)), key.first, count.period, count.samples);
	}
	if (groups.all.nr) {
		putchar('\n');
		put_note(h, format_string("%s by file: %llu samples", h->shown->event->name, h->shown->total.samples));
	}
	put_groups(h, &groups, "#  Share   Samples  Mappings  File", put_file_cells);
}

/* Programs, libraries and the stack are never unmapped, and what is older than the recording may be long in use. */
static bool may_be_leak(const struct mmap3_life *life)
{
	if (!life_was_left(life) || life->file->build_id_size)
		return false;
	if (life->origin == PERF_MMAP_ORIGIN_OTHER && !strcmp(life->file->path, "//anon"))
		return true;
	return life->origin == PERF_MMAP_ORIGIN_MMAP || life->origin == PERF_MMAP_ORIGIN_MREMAP ||
	       (life->origin != PERF_MMAP_ORIGIN_FORK && !strcmp(life->file->path, "[heap]"));
}

static int put_leak_cells(const struct history *h, const struct group *group)
{
	char total[SIZE_TEXT], each[SIZE_TEXT];

	return printf("%8s %9llu %5s %9llu %7d %8u", size_text(group->weight, total), group->nr,
		      size_text(group->first->left, each), group->samples, (int)group->first->pid,
		      group->first->number);
}

static void put_leaks(const struct history *h)
{
	struct groups groups = {};

	for (size_t i = 0; i < h->nr; i++) {
		const struct group key = { .first = h->order[i] };
		__u64 hash = hash_string(hash_add(key.first->pid, key.first->left), key.first->file->path);

		if (may_be_leak(key.first))
			add_to_group(must(table_intern(&groups.all, hash, same_leak, &key)), key.first, key.first->left,
				     count_of(h, key.first).samples);
	}
	if (groups.all.nr)
		puts("\n# Never unmapped, without programs, libraries and stacks");
	put_groups(h, &groups, "#   Left  Mappings  Each   Samples     Pid First id  Mapping", put_leak_cells);
}

static void put_text_history(const struct history *h)
{
	put_note(h, format_string("%zu mappings. Times are seconds since " SECONDS_FORMAT ", and * is never unmapped.",
				  h->nr, SECONDS(h->start)));
	put_lives(h);
	put_files(h);
	put_leaks(h);
	/* The table is long, and its end is what stays on the screen. */
	putchar('\n');
	put_notes(h);
}

static void put_json_history(const struct history *h)
{
	for (size_t i = 0; i < h->nr; i++) {
		struct count count = count_of(h, h->order[i]);

		putchar('{');
		put_life_json(stdout, h->order[i]);
		printf(",\"samples\":%llu,\"period\":%llu}\n", count.samples, count.period);
	}
	fflush(stdout);
	put_notes(h);
}

int show_history(const struct history_request *request)
{
	struct history h = { .request = request, .width = terminal_width(STDOUT_FILENO) };
	int status;

	h.reader = input_open(request->path, &(struct mmap3_reader_opts){ .until = request->until });
	if (!h.reader)
		return EXIT_FAILURE;
	h.lives = lives_new(h.reader);
	status = input_status(h.reader, request->path, read_history(&h));
	warn_of_late_records(h.reader);
	may_wait_for(NULL, NULL, WAIT_WITHOUT_DEADLINE);

	if (status != EXIT_FAILURE && !h.nr && request->one_pid)
		status = cmd_error("the recording has no mappings of process %u", request->pid);
	else if (status != EXIT_FAILURE && request->json)
		put_json_history(&h);
	else if (status != EXIT_FAILURE)
		put_text_history(&h);

	free(h.order);
	free(h.data.of_life);
	free(h.code.of_life);
	mmap3_lives_free(h.lives);
	mmap3_reader_close(h.reader);
	return status;
}
