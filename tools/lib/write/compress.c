// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Appending records in compressed form. Each slice becomes a zstd frame of its own, which
 * zstd reads in place. Readers join what the frames hold, so a record may span two of them.
 */
#include "format/walk.h"
#include "internal.h"

#define SLICE_SIZE	(512 << 10)

/*
 * perf unpacks a slice behind the record that the last one has cut. Version 6.1 needs twice
 * that room to go on to the padding which follows a frame.
 */
#define ROOM_TO_UNPACK	(2 * (SLICE_SIZE + UINT16_MAX + 1))

int mmap3_writer_set_compression(struct mmap3_writer *w, int level)
{
	const struct compression_data data = {
		.type = COMPRESSION_TYPE_ZSTD, .level = level, .max_unpacked = ROOM_TO_UNPACK,
	};

	if (w->begun || w->zstd)
		return -EINVAL;
	w->level = level;
	w->zstd = ZSTD_createCCtx();
	w->frame = malloc(ZSTD_compressBound(SLICE_SIZE));
	if (!w->zstd || !w->frame)
		return -ENOMEM;
	return mmap3_writer_set_feature(w, FEATURE_COMPRESSED, &data, sizeof(data));
}

int mmap3_writer_compress(struct mmap3_writer *w, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size && !w->error; done += SLICE_SIZE) {
		size_t packed = ZSTD_compressCCtx(w->zstd, w->frame, ZSTD_compressBound(SLICE_SIZE),
						  (const char *)bytes + done,
						  min(size - done, (size_t)SLICE_SIZE), w->level);

		/* There is room for the worst case, so only an allocation can have failed. */
		if (ZSTD_isError(packed))
			w->error = -ENOMEM;
		else
			mmap3_encode_compressed(&w->out, w->frame, packed);
		mmap3_writer_appended(w);
	}
	return w->error;
}

/* perf expects only the kernel's records inside a compressed one. */
int mmap3_writer_pack(struct mmap3_writer *w, const void *records, size_t size)
{
	const char *run = records;

	if (!w->zstd)
		return mmap3_writer_write_through(w, records, size);
	for_each_record(header, records, size) {
		if (header->type < RECORD_USER_START)
			continue;
		mmap3_writer_compress(w, run, (const char *)header - run);
		mmap3_writer_write(w, header, header->size);
		run = (const char *)header + header->size;
	}
	return size ? mmap3_writer_compress(w, run, (const char *)records + size - run) : w->error;
}
