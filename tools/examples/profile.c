// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Record a command, then print where each of its samples lay.
 *
 *	cc profile.c $(pkg-config --cflags --libs libmmap3) -o profile
 *	./profile out.data gzip -k some-file
 */
#include <stdio.h>
#include <string.h>

#include <mmap3/mmap3.h>

static void print_message(void *ctx, enum mmap3_log_level level, const char *message)
{
	fprintf(stderr, "%s\n", message);
}

static int record(const char *path, char **command)
{
	struct mmap3_session_opts opts = {
		.sz = sizeof(opts),
		.output = path,
		.command = command,
		.log = print_message,
	};
	struct mmap3_session *session;
	int err = mmap3_session_open(&opts, &session);

	if (err)
		return err;
	err = mmap3_session_start(session);
	if (!err)
		err = mmap3_session_run(session);
	mmap3_session_close(session);
	return err;
}

/* The first frame of a walk is the code that was running. */
static void print_sample(struct mmap3_walker *walker, const struct mmap3_record *rec)
{
	const struct mmap3_symbol *symbol;
	const struct mmap3_frame *frame;
	const struct mmap3_file *file;

	if (mmap3_walker_start(walker, rec, 0) || mmap3_walker_next(walker, &frame) <= 0)
		return;
	if (!frame->map) {
		printf("%u %#llx is unmapped\n", rec->pid, frame->addr);
		return;
	}
	file = frame->map->file;
	symbol = frame->symbol;

	printf("%u %s+%#llx inode=%llu id=", rec->pid, file->path,
	       frame->addr - frame->map->start + frame->map->pgoff, file->ino);
	for (size_t i = 0; i < file->build_id_size && i < sizeof(file->build_id); i++)
		printf("%02x", file->build_id[i]);
	printf(" %s%s\n", symbol->name ? symbol->name : mmap3_symbol_reason(symbol->status),
	       rec->doubtful ? " (doubtful)" : "");
}

static int print_samples(const char *path)
{
	struct mmap3_symbolizer *symbolizer = NULL;
	struct mmap3_walker *walker = NULL;
	const struct mmap3_record *rec;
	struct mmap3_reader *reader;
	int err = mmap3_reader_open(path, NULL, &reader);

	if (err)
		return err;
	err = mmap3_symbolizer_new(reader, NULL, &symbolizer);
	if (!err)
		err = mmap3_walker_new(reader, symbolizer, &walker);
	if (!err) {
		while ((err = mmap3_reader_next(reader, &rec)) > 0)
			if (rec->type == PERF_RECORD_SAMPLE)
				print_sample(walker, rec);
	}
	mmap3_walker_free(walker);
	mmap3_symbolizer_free(symbolizer);
	mmap3_reader_close(reader);
	return err;
}

int main(int argc, char **argv)
{
	int err;

	if (argc < 3) {
		fprintf(stderr, "usage: %s FILE COMMAND...\n", argv[0]);
		return 2;
	}
	err = record(argv[1], argv + 2);
	if (!err)
		err = print_samples(argv[1]);
	if (err)
		fprintf(stderr, "%s: %s\n", argv[1], strerror(-err));
	return err ? 1 : 0;
}
