// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Any bytes as a recording: read, resolve, list and convert them. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	struct mmap3_reader_opts opts = { .sz = sizeof(opts), .flags = size % 8, .max_queue = 1 };
	int in = file_of(data, size), out = file_of("", 0);
	const struct mmap3_record *rec;
	struct mmap3_reader *r;

	if (!mmap3_reader_open_fd(in, &opts, &r)) {
		const struct mmap3_converter_opts how = {
			.sz = sizeof(how), .flags = size & 8 ? MMAP3_CONVERT_PIPE : 0,
		};
		struct mmap3_converter *c;
		int err = mmap3_converter_new(r, out, &how, &c);
		struct mmap3_lives *lives;

		mmap3_lives_new(r, &lives);
		/* A few compressed bytes can hold any number of records. */
		for (int n = 0; n < 100000 && mmap3_reader_next(r, &rec) > 0; n++) {
			exercise_record(r, rec);
			exercise_lives(lives, rec);
			if (!err)
				err = mmap3_converter_add(c, rec);
		}
		if (!err)
			mmap3_converter_finish(c);
		mmap3_converter_free(c);
		exercise_lives_end(lives);
		exercise_end(r);
	}
	close(in);
	close(out);
	return 0;
}
