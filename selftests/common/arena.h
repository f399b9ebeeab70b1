/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A fixture for tests that change a few pages and expect an exact list of
 * records. A test lists what an event that hears everything would get; each
 * variant expects the part of that list which its event selects.
 */
#ifndef PERF_MMAP3_ARENA_H
#define PERF_MMAP3_ARENA_H

#include "test.h"

#define ARENA_PAGES	32

/* The fixture's two ELF files, and what stands for other kinds of memory. */
enum { FILE_A, FILE_B, ANON, OTHER_FILE };

/* Ranges and offsets are in pages. */
struct want {
	__u32 type;
	unsigned int page, nr;
	/* The origin or the reason. */
	unsigned int why;
	/* For a MUNMAP, what the range had. */
	unsigned int prot;
	unsigned int file, pgoff;
};

#define MAPPED(page, nr, origin, prot, file, pgoff) \
	{ RECORD_MMAP3, page, nr, ORIGIN_##origin, prot, file, pgoff }
#define GONE(page, nr, reason, prot) \
	{ RECORD_MUNMAP, page, nr, REASON_##reason, prot }

FIXTURE(arena) {
	struct listener l;
	unsigned int what;
	char *base;
	int files[3];
};

FIXTURE_VARIANT(arena) {
	unsigned int what;
};

FIXTURE_VARIANT_ADD(arena, text) { EV_TEXT | EV_MUNMAP };
FIXTURE_VARIANT_ADD(arena, all) { EV_ALL | EV_MUNMAP };
FIXTURE_VARIANT_ADD(arena, no_munmap) { EV_TEXT };

FIXTURE_SETUP(arena)
{
	REQUIRE_EVENT(variant->what);
	self->what = variant->what;
	self->files[FILE_A] = elf_memfd(FILE_A);
	self->files[FILE_B] = elf_memfd(FILE_B);
	self->files[ANON] = -1;
	ASSERT_LE(0, self->files[FILE_A]);
	ASSERT_LE(0, self->files[FILE_B]);
	ASSERT_EQ(0, listener_start(&self->l, variant->what, 0));
	self->base = find_hole(ARENA_PAGES);
	ASSERT_NE(MAP_FAILED, self->base);
	ASSERT_LE(0, listener_read(&self->l));
}

FIXTURE_TEARDOWN(arena)
{
	listener_close(&self->l);
}

static inline bool want_selected(const struct want *w, unsigned int what)
{
	if (w->type == RECORD_MUNMAP &&
	    (!(what & EV_MUNMAP) || (w->why == REASON_NOEXEC && (what & EV_DATA))))
		return false;
	return (w->prot & PROT_EXEC) || (what & EV_DATA);
}

static inline bool want_met(FIXTURE_DATA(arena) * const self, const struct want *w,
			    const struct record *rec)
{
	struct build_id id = build_id_make(ID_SIZE_MAX, w->file);

	if (rec->type != w->type || rec->pid != getpid() || rec->tid != gettid())
		return false;
	/* Neighbours may go in one record or in several. */
	if (w->type == RECORD_MUNMAP)
		return rec->reason == w->why;

	if (rec->addr != addr_of(self->base) + pages(w->page) || rec->len != pages(w->nr) ||
	    rec->origin != w->why || rec->prot != w->prot)
		return false;
	if (w->file == ANON)
		return rec->id_state == ID_NONE;
	if (rec->pgoff != pages(w->pgoff))
		return false;
	/* The files are in memory, so no origin needs I/O for the ID of their text. */
	return w->file == OTHER_FILE ||
	       (same_inode(rec, self->files[w->file]) &&
		(w->prot & PROT_EXEC ? build_id_matches(rec, &id) : build_id_not_wrong(rec, &id)));
}

/* Whether the records that cover @page are those wanted, in that order. */
static inline bool page_history_is(FIXTURE_DATA(arena) * const self, unsigned int page,
				   const struct want *w)
{
	const struct record *rec = self->l.records, *end = rec + self->l.nr;
	__u64 addr = addr_of(self->base) + pages(page);

	for (;; w++, rec++) {
		while (w->type && (page - w->page >= w->nr || !want_selected(w, self->what)))
			w++;
		while (rec < end && addr - rec->addr >= rec->len)
			rec++;
		if (!w->type || rec == end)
			return !w->type && rec == end;
		if (!want_met(self, w, rec))
			return false;
	}
}

static inline bool records_are(FIXTURE_DATA(arena) * const self, const struct want *wants)
{
	__u64 base = addr_of(self->base);
	bool ok = listener_read(&self->l) >= 0;

	for (int i = 0; ok && i < self->l.nr; i++) {
		const struct record *rec = &self->l.records[i];

		ok = rec->addr >= base && rec->addr + rec->len <= base + pages(ARENA_PAGES);
	}
	for (unsigned int page = 0; ok && page < ARENA_PAGES; page++)
		ok = page_history_is(self, page, wants);

	if (!ok) {
		fprintf(stderr, "# Unexpected records, with page 0 at %llx:\n", base);
		listener_print(&self->l);
	}
	return ok;
}

#define PAGE(page)	(self->base + pages(page))

/* The records since the last check are these. */
#define EXPECT_RECORDS(...) do {				\
	const struct want wants[] = { __VA_ARGS__, {} };	\
								\
	EXPECT_TRUE(records_are(self, wants));			\
} while (0)

#define EXPECT_NO_RECORDS()	EXPECT_RECORDS({})

/* Map privately, over whatever is there. */
#define MAP(page, nr, prot, file, pgoff) \
	map_pages(PAGE(page), nr, prot, self->files[file], pgoff)

/* The same as a test's starting point: the records are dropped. */
#define GIVEN(...) do {						\
	ASSERT_NE(MAP_FAILED, MAP(__VA_ARGS__));		\
	ASSERT_LE(0, listener_read(&self->l));			\
} while (0)

static inline bool is_mapped(void *addr)
{
	return !msync(addr, pages(1), MS_ASYNC);
}

#endif
