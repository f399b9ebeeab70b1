// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Any bytes as a recording: read, resolve, list and convert them. */
#include <sys/mman.h>
#include <unistd.h>

#include "convert.h"
#include "exercise.h"

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	struct mmap3_reader_opts opts = { .sz = sizeof(opts), .flags = size % 8, .max_queue = 1 };
	int in = memfd_create("in", 0), out = memfd_create("out", 0);
	const struct mmap3_record *rec;
	struct mmap3_reader *r;
	struct converter c;

	if (pwrite(in, data, size, 0) != (ssize_t)size)
		abort();
	if (!mmap3_reader_open_fd(in, &opts, &r)) {
		int err = mmap3_convert_begin(&c, r, out, size & 8);

		/* A few compressed bytes can hold any number of records. */
		for (int n = 0; n < 100000 && mmap3_reader_next(r, &rec) > 0; n++) {
			exercise_record(r, rec);
			err = err ?: mmap3_convert_record(&c, rec);
		}
		mmap3_convert_end(&c, err);
		exercise_end(r);
	}
	close(in);
	close(out);
	return 0;
}
