// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Prints FILE:LINE, or "-", for each frame of a recording, inlined ones included. */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include <mmap3/mmap3.h>

static void print_frames(struct mmap3_walker *walker)
{
	const struct mmap3_frame *frame;

	while (mmap3_walker_next(walker, &frame) > 0) {
		if (frame->symbol->source)
			printf("%s:%u\n", basename(frame->symbol->source), frame->symbol->line);
		else
			puts("-");
	}
}

int main(int argc, char **argv)
{
	struct mmap3_symbolizer_opts opts = { .sz = sizeof(opts), .flags = MMAP3_SYMBOLS_INLINED };
	struct mmap3_symbolizer *symbolizer;
	const struct mmap3_record *record;
	struct mmap3_walker *walker;
	struct mmap3_reader *reader;

	if (argc != 2 || mmap3_reader_open(argv[1], NULL, &reader))
		errx(1, "cannot open the recording");
	if (mmap3_symbolizer_new(reader, &opts, &symbolizer) ||
	    mmap3_walker_new(reader, symbolizer, &walker))
		errx(1, "out of memory");
	while (mmap3_reader_next(reader, &record) > 0)
		if (!mmap3_walker_start(walker, record, 0))
			print_frames(walker);
	return 0;
}
