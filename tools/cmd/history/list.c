// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The table that has a row for each life. */

#include "cli/columns.h"
#include "internal.h"

/* A narrower terminal does without the addresses and the permissions. */
#define WIDE_ENOUGH	100

void history_note(const struct history *h, char *text)
{
	char *safe = escaped(text);

	if (h->request->json)
		cmd_warn("%s", text);
	else
		put_wrapped(stdout, "# ", safe, h->width);
	free(safe);
	free(text);
}

void history_name(const struct history *h, const char *name, bool doubtful, int used)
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
	char size[SIZE_TEXT], prot[PROT_TEXT_SIZE];

	if (is_wide(h))
		used += printf(" %012llx %s", life->addr, prot_text(life->prot, life->flags, prot));
	used += printf(" %5s %-8s", size_text(life->size, size), life_origin(life));
	used += put_time(h, life_is_older(life) || life->born < h->start ? "<" : "", life->born);
	if (life->end)
		used += put_time(h, life_end_is_certain(life) ? "" : "<", life->ended);
	else
		used += printf(" %10s", "-");
	used += printf(" %-8s%c %7llu", life_end(life), life_was_left(life) ? '*' : ' ', count_of(h, life->number).samples);
	history_name(h, life_name(life), life->doubtful, used);
}

void history_list(const struct history *h)
{
	for (size_t i = 0; i < h->nr; i++) {
		const struct mmap3_life *life = h->order[i];

		if (!i || life->pid != h->order[i - 1]->pid || life->space != h->order[i - 1]->space) {
			printf("\n# pid %d ", (int)life->pid);
			put_text(stdout, life->comm ?: "?");
			printf("\n#   Id%s  Size Origin         Born      Ended End       Samples  Mapping\n",
			       is_wide(h) ? " Address      Prot" : "");
		}
		put_row(h, life);
	}
}
