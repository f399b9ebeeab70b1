// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Print the stack of each sample of a recording, with its inlined functions.
 *
 *	cc stacks.c $(pkg-config --cflags --libs libmmap3) -o stacks
 *	./stacks mmap3.data
 */
#include <stdio.h>

#include <mmap3/mmap3.h>

int main(int argc, char **argv)
{
	struct mmap3_symbolizer_opts opts = { .sz = sizeof(opts), .flags = MMAP3_SYMBOLS_INLINED };
	struct mmap3_symbolizer *symbolizer;
	const struct mmap3_record *record;
	const struct mmap3_frame *frame;
	struct mmap3_walker *walker;
	struct mmap3_reader *reader;
	int ret;

	if (argc != 2 || mmap3_reader_open(argv[1], NULL, &reader) ||
	    mmap3_symbolizer_new(reader, &opts, &symbolizer) ||
	    mmap3_walker_new(reader, symbolizer, &walker))
		return 1;
	while ((ret = mmap3_reader_next(reader, &record)) > 0) {
		if (mmap3_walker_start(walker, record, 0))
			continue;	/* It is no sample. */
		printf("%u at %llu:\n", record->tid, record->time);
		while (mmap3_walker_next(walker, &frame) > 0)
			printf("\t%llx %s%s\n", frame->addr,
			       frame->symbol->name ?: mmap3_symbol_reason(frame->symbol->status),
			       frame->inlined ? " (inlined)" : "");
	}
	return ret < 0;
}
