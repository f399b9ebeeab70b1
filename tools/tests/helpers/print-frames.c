// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Usage: print-frames names|lines RECORDING
 *
 * Prints a line for each frame. With "names" it has the mangled names with tabs between, or
 * "(STATUS)". With "lines" it has FILE:LINE or "-", and inlined frames are included.
 */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include <mmap3/mmap3.h>

static void print_line(const struct mmap3_symbol *symbol)
{
	if (symbol->source)
		printf("%s:%u\n", basename(symbol->source), symbol->line);
	else
		puts("-");
}

static void print_names(const struct mmap3_symbol *symbol)
{
	if (symbol->name)
		fputs(symbol->name, stdout);
	else
		printf("(%s)", mmap3_symbol_status_name(symbol->status));
	for (__u32 i = 0; i < symbol->nr_aliases; i++)
		printf("\t%s", symbol->aliases[i]);
	putchar('\n');
}

int main(int argc, char **argv)
{
	struct mmap3_symbolizer_opts opts = { .sz = sizeof(opts), .flags = MMAP3_SYMBOLS_MANGLED };
	void (*print)(const struct mmap3_symbol *symbol) = print_names;
	struct mmap3_symbolizer *symbolizer;
	const struct mmap3_record *record;
	const struct mmap3_frame *frame;
	struct mmap3_walker *walker;
	struct mmap3_reader *reader;

	if (argc != 3 || mmap3_reader_open(argv[2], NULL, &reader))
		errx(1, "cannot open the recording");
	if (!strcmp(argv[1], "lines")) {
		opts.flags = MMAP3_SYMBOLS_INLINED;
		print = print_line;
	}
	if (mmap3_symbolizer_new(reader, &opts, &symbolizer) ||
	    mmap3_walker_new(reader, symbolizer, &walker))
		errx(1, "out of memory");
	while (mmap3_reader_next(reader, &record) > 0) {
		if (mmap3_walker_start(walker, record, 0))
			continue;
		while (mmap3_walker_next(walker, &frame) > 0)
			print(frame->symbol);
	}
	return 0;
}
