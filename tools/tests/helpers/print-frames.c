// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Usage: print-frames names|lines|stacks RECORDING
 *
 * Prints a line for each frame. With "names" it has the mangled names with tabs between, or
 * "(STATUS)". With "lines" it has FILE:LINE or "-", and inlined frames are included.
 *
 * With "stacks" each sample has a line "TID TIME". Each of its frames then has a tab and these,
 * with tabs between: the address, the offset in the file, the path, "inlined" or "-", and the
 * mangled name or "-". A stack that ends early has a last line with a tab and the reason.
 */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include <mmap3/mmap3.h>

static void print_address(const struct mmap3_frame *frame)
{
	const struct mmap3_map *map = frame->map;

	if (frame->end)
		printf("\t%s\n", mmap3_stack_end_name(frame->end));
	else
		printf("\t%llx\t%llx\t%s\t%s\t%s\n", frame->addr, map ? frame->addr - map->start + map->pgoff : 0,
		       map ? map->file->path : "-", frame->inlined ? "inlined" : "-", frame->symbol->raw_name ?: "-");
}

static void print_line(const struct mmap3_frame *frame)
{
	const struct mmap3_symbol *symbol = frame->symbol;

	if (symbol->source)
		printf("%s:%u\n", basename(symbol->source), symbol->line);
	else
		puts("-");
}

static void print_names(const struct mmap3_frame *frame)
{
	const struct mmap3_symbol *symbol = frame->symbol;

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
	void (*print)(const struct mmap3_frame *frame) = print_names;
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
	} else if (!strcmp(argv[1], "stacks")) {
		opts.flags |= MMAP3_SYMBOLS_INLINED;
		print = print_address;
	}
	if (mmap3_symbolizer_new(reader, &opts, &symbolizer) ||
	    mmap3_walker_new(reader, symbolizer, &walker))
		errx(1, "out of memory");
	while (mmap3_reader_next(reader, &record) > 0) {
		if (mmap3_walker_start(walker, record, 0))
			continue;
		if (print == print_address)
			printf("%d %llu\n", record->tid, record->time);
		while (mmap3_walker_next(walker, &frame) > 0)
			print(frame);
	}
	return 0;
}
