// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* What encode.c builds, decode.c reads back, with every combination of sample_id fields. */
#include "format/decode.h"
#include "format/encode.h"
#include "script.h"

static const __u64 id_fields[] = {
	PERF_SAMPLE_TID, PERF_SAMPLE_TIME, PERF_SAMPLE_ID, PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU,
	PERF_SAMPLE_IDENTIFIER,
};

static const struct mmap3_record records[] = {
	{ .type = PERF_RECORD_MMAP, .pid = 1, .tid = 2,
	  .mmap = { .addr = 3, .len = 4, .pgoff = 5, .prot = PROT_READ | PROT_EXEC,
		    .file.path = "/seven7" } },
	{ .type = PERF_RECORD_MMAP2, .pid = 1, .tid = 2,
	  .mmap = { .addr = 3, .len = 4, .pgoff = 5, .prot = 6, .flags = 7,
		    .file = { .path = "/eight88", .maj = 8, .min = 9, .ino = 10,
			      .ino_generation = 11 } } },
	{ .type = PERF_RECORD_MMAP2, .pid = 1, .tid = 2,
	  .mmap.file = { .path = "/", .build_id = { 1, 2, 3 }, .build_id_size = 3 } },
	{ .type = PERF_RECORD_COMM, .pid = 1, .tid = 2, .comm = "name" },
	{ .type = PERF_RECORD_FORK, .pid = 1, .tid = 2, .task = { 3, 4 } },
	{ .type = PERF_RECORD_LOST, .lost = 5 },
};

static bool same_mapping(const struct mmap3_mmap *a, const struct mmap3_mmap *b)
{
	const struct mmap3_file *x = &a->file, *y = &b->file;

	return a->addr == b->addr && a->len == b->len && a->pgoff == b->pgoff &&
	       a->prot == b->prot && a->flags == b->flags && !strcmp(x->path, y->path) &&
	       x->maj == y->maj && x->min == y->min && x->ino == y->ino &&
	       x->ino_generation == y->ino_generation && x->build_id_size == y->build_id_size &&
	       !memcmp(x->build_id, y->build_id, sizeof(x->build_id));
}

static bool same_body(const struct mmap3_record *a, const struct mmap3_record *b)
{
	if (a->type == PERF_RECORD_LOST)
		return a->lost == b->lost;
	if (a->pid != b->pid || a->tid != b->tid)
		return false;
	if (a->type == PERF_RECORD_COMM)
		return !strcmp(a->comm, b->comm);
	if (a->type == PERF_RECORD_FORK)
		return a->task.ppid == b->task.ppid && a->task.ptid == b->task.ptid;
	return same_mapping(&a->mmap, &b->mmap);
}

static bool survives(const struct mmap3_record *rec, __u64 fields)
{
	const struct perf_event_attr attr = { .sample_type = fields, .sample_id_all = 1 };
	const struct sample_id id = { fields, .time = 20, .id = 21, .pid = 1, .tid = 2, .cpu = 22 };
	const struct perf_event_header *header;
	struct record_layout layout;
	struct mmap3_record back;
	struct bytes out = {};
	bool same;

	mmap3_layout_init(&layout, &attr);
	mmap3_encode(&out, rec, &id);
	header = (void *)out.data;
	same = header->size == out.size && !(out.size % 8) && mmap3_decode(header, &layout, &back) &&
	       back.type == rec->type && same_body(rec, &back) &&
	       back.time == (fields & PERF_SAMPLE_TIME ? 20 : 0) &&
	       back.cpu == (fields & PERF_SAMPLE_CPU ? 22 : MMAP3_UNKNOWN) &&
	       peek_event_id(header, &layout) ==
		       (fields & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER) ? 21 : 0);
	free(out.data);
	return same;
}

static void test_record(const struct mmap3_record *rec)
{
	int wrong = 0;

	for (unsigned int choice = 0; choice < 1U << ARRAY_SIZE(id_fields); choice++) {
		__u64 fields = 0;

		for (size_t i = 0; i < ARRAY_SIZE(id_fields); i++)
			fields |= choice >> i & 1 ? id_fields[i] : 0;
		wrong += !survives(rec, fields);
	}
	tap_is(wrong, 0, mmap3_record_name(rec->type));
}

static void test_note(const char *name, struct mmap3_note note)
{
	const struct mmap3_note *back;
	struct mmap3_record rec;
	struct bytes out = {};

	mmap3_encode_note(&out, 9, &note);
	tap_require(mmap3_decode((void *)out.data, NULL, &rec));
	back = mmap3_record_note(&rec);
	tap_ok(back && rec.time == 9 && back->kind == note.kind && back->pid == note.pid &&
	       back->out_flags == note.out_flags && back->until == note.until &&
	       back->count == note.count && !strcmp(back->key ?: "", note.key ?: "") &&
	       !strcmp(back->value ?: "", note.value ?: ""), "%s", name);

	out.data[sizeof(struct perf_event_header)] ^= 1;
	tap_ok(mmap3_decode((void *)out.data, NULL, &rec) && !mmap3_record_note(&rec),
	       "without the magic number it is perf's record");
	free(out.data);
}

int main(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(records); i++)
		test_record(&records[i]);
	test_note("a fact", (struct mmap3_note){ MMAP3_NOTE_INFO, .key = "k", .value = "v" });
	test_note("a loss", (struct mmap3_note){ MMAP3_NOTE_LOSS, .until = 10, .count = 11 });
	test_note("a snapshot", (struct mmap3_note){ MMAP3_NOTE_SNAPSHOT_END, -1, .out_flags = 1 });
	return tap_done();
}
