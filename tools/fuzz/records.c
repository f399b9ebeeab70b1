// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Any bytes as a sample layout and a caller's records, with no file format in the way. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	struct mmap3_reader_opts opts = { .sz = sizeof(opts) };
	const struct mmap3_record *rec;
	struct mmap3_lives *lives;
	struct mmap3_reader *r;

	if (size < 8)
		return 0;
	attr.sample_type = data[0] | data[1] << 8 | data[2] << 16;
	attr.read_format = data[3];
	attr.sample_regs_user = (__u64)data[7] << 1;
	attr.branch_sample_type = data[6] << 16;
	attr.sample_id_all = data[4] & 1;
	attr.inherit_thread = !!(data[4] & 2);
	if (data[4] & 4)
		perf_attr_set_bit(&attr, PERF_ATTR_BIT_MMAP_ON_FORK);
	if (data[4] & 8)
		perf_attr_set_bit(&attr, PERF_ATTR_BIT_EXACT_FORK);
	opts.flags = data[5] % 8;
	if (mmap3_reader_new(&opts, &r))
		abort();
	for (__u64 id = 1; id <= 1U + data[6] % 2; id++)
		mmap3_reader_add_event(r, &attr, NULL, &id, 1);

	mmap3_reader_feed(r, data + 8, size - 8);
	mmap3_reader_flush(r);
	mmap3_lives_new(r, &lives);
	while (mmap3_reader_next(r, &rec) > 0) {
		exercise_record(r, rec);
		exercise_lives(lives, rec);
	}
	exercise_lives_end(lives);
	exercise_end(r);
	return 0;
}
