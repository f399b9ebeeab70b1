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

static void print_sample(struct mmap3_reader *reader, struct mmap3_symbolizer *symbolizer,
			 const struct mmap3_record *rec)
{
	bool user = (rec->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	struct mmap3_location at = { .sz = sizeof(at) };
	struct mmap3_symbol symbol = { .sz = sizeof(symbol) };
	__u32 pid = user ? rec->pid : MMAP3_KERNEL;

	if (mmap3_reader_resolve(reader, pid, rec->time, rec->sample.ip, &at)) {
		printf("%u %#llx is unmapped\n", rec->pid, rec->sample.ip);
		return;
	}
	mmap3_symbolize(symbolizer, pid, at.map, rec->sample.ip, &symbol);

	printf("%u %s+%#llx inode=%llu id=", rec->pid, at.file->path, at.offset, at.file->ino);
	for (size_t i = 0; i < at.file->build_id_size && i < sizeof(at.file->build_id); i++)
		printf("%02x", at.file->build_id[i]);
	printf(" %s%s\n", symbol.name ? symbol.name : mmap3_symbol_reason(symbol.status),
	       rec->doubtful ? " (doubtful)" : "");
}

static int print_samples(const char *path)
{
	struct mmap3_symbolizer *symbolizer;
	const struct mmap3_record *rec;
	struct mmap3_reader *reader;
	int err = mmap3_reader_open(path, NULL, &reader);

	if (err)
		return err;
	err = mmap3_symbolizer_new(reader, NULL, &symbolizer);
	if (!err) {
		while ((err = mmap3_reader_next(reader, &rec)) > 0)
			if (rec->type == PERF_RECORD_SAMPLE)
				print_sample(reader, symbolizer, rec);
		mmap3_symbolizer_free(symbolizer);
	}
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
