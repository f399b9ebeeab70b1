// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "cfi.h"
#include "fde.h"
#include "names/zstd-sections.h"
#include "rows.h"

/* What a row costs beside the instructions that lead to it */
#define WORK_PER_ROW		256
/* libdw starts again for each row, so one huge function could use up all that its file may. */
#define MAX_WORK_PER_FUNCTION	(MAX_WORK / 4)

static int copy_entries(struct unwind_table *table, struct frame_table entries)
{
	void *bytes;

	if (!entries.view.size)
		return 0;
	bytes = malloc(entries.view.size);
	if (!bytes)
		return -ENOMEM;
	memcpy(bytes, entries.view.bytes, entries.view.size);
	table->entries = entries;
	table->entries.view.bytes = bytes;
	if (mmap3_frame_table_index(&table->entries, &table->functions))
		return -ENOMEM;
	table->spans = calloc(table->functions.nr + 1, sizeof(*table->spans));
	return table->spans ? 0 : -ENOMEM;
}

int mmap3_table_read_eh_frame(struct unwind_table *table, const struct image *image)
{
	return copy_entries(table, mmap3_eh_frame_of(image));
}

int mmap3_table_read_debug_frame(struct unwind_table *table, const struct image *image)
{
	struct frame_table entries = {};
	void *unpacked = NULL;
	GElf_Shdr shdr;
	GElf_Chdr chdr;
	Elf_Scn *scn;
	int err;

	scn = mmap3_image_section(image, ".zdebug_frame", &shdr);
	if (scn)
		elf_compress_gnu(scn, 0, 0);
	else
		scn = mmap3_image_section(image, ".debug_frame", &shdr);
	if (!scn || shdr.sh_type == SHT_NOBITS)
		return 0;

	if (gelf_getchdr(scn, &chdr) && elf_compress(scn, 0, 0) < 0) {
		unpacked = mmap3_zstd_unpack(image, elf_getdata(scn, NULL), chdr.ch_size);
		entries.view = (struct view){ .bytes = unpacked, .size = unpacked ? chdr.ch_size : 0 };
	} else {
		entries.view = view_of(image, elf_getdata(scn, NULL), 0);
	}
	memcpy(entries.ident, image->ehdr.e_ident, sizeof(entries.ident));
	err = copy_entries(table, entries);
	free(unpacked);
	return err;
}

static int add_row(struct unwind_table *table, struct row_span *span, __u64 offset, const struct rule *rule)
{
	if (!rule || mmap3_grow(&table->rows, &table->rows_capacity, table->nr_rows + 1, sizeof(*table->rows)))
		return -ENOMEM;
	table->rows[table->nr_rows++] = (struct row){ offset, rule };
	span->nr++;
	return 0;
}

/* Add rows from the function's start on. After -EBADMSG, @reading has the offset where they end. */
static int add_rows(struct unwind_table *table, struct rule_store *store, const struct range *function,
		    struct cfi_reading *reading)
{
	struct row_span *span = &table->spans[function - table->functions.items];
	__u64 size = function->end - function->start, limit = store->work + MAX_WORK_PER_FUNCTION;
	struct frame_program program;
	struct fde fde;
	int err;

	if (!mmap3_frame_table_program(&table->entries, function->fde, &program) ||
	    !store_spend(store, program.own.size))
		return -EBADMSG;
	err = mmap3_fde_open(&fde, reading->arch, &program, size);
	reading->cfi = fde.cfi;
	while (!err && reading->offset < size) {
		__u64 offset = reading->offset;

		if (store_spend(store, WORK_PER_ROW + fde.work) && store->work < limit && mmap3_cfi_next_row(reading))
			err = add_row(table, span, offset, mmap3_rule_intern(store, &reading->rule));
		else
			err = -EBADMSG;
	}
	mmap3_fde_close(&fde);
	return err;
}

static int derive_rows(struct unwind_table *table, const struct arch *arch, struct rule_store *store,
		       const struct range *function)
{
	struct row_span *span = &table->spans[function - table->functions.items];
	struct cfi_reading reading = { .arch = arch, .signal_frame = function->signal_frame };
	int err;

	span->first = table->nr_rows;
	err = add_rows(table, store, function, &reading);
	if (err == -EBADMSG)
		err = add_row(table, span, reading.offset, mmap3_rule_ending(MMAP3_END_DAMAGED_TABLE));
	if (err)
		span->nr = 0;
	return err;
}

const struct rule *mmap3_table_rule(struct unwind_table *table, const struct arch *arch,
				    struct rule_store *store, const struct range *function, __u64 addr)
{
	const struct row_span *span = &table->spans[function - table->functions.items];
	const struct row *rows;

	if (!span->nr && derive_rows(table, arch, store, function))
		return NULL;
	/* The first row has the offset 0. */
	rows = table->rows + span->first;
	return rows[count_at_most(rows, span->nr, offset, addr - function->start) - 1].rule;
}

void mmap3_table_release(struct unwind_table *table)
{
	free((void *)table->entries.view.bytes);
	free(table->functions.items);
	free(table->spans);
	free(table->rows);
}
