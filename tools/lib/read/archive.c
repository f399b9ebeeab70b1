// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Putting the recording in an archive in the place of the input, and a recording into an archive. */
#include <stdio.h>

#include "archive.h"
#include "base/files.h"
#include "internal.h"

/* So much is read past the end of a tar file in a pipe, so that its writer gets no SIGPIPE. */
#define MAX_PADDING	(1 << 20)

static ssize_t read_piece(void *reader, const void **bytes)
{
	struct mmap3_reader *r = reader;
	struct window *w = &r->stream.plain;
	int ret = mmap3_input_need(r, 1);
	size_t size = window_size(w);

	if (ret <= 0)
		return ret ? -1 : 0;
	*bytes = window_data(w);
	w->pos = w->end;
	return size;
}

static void skip_padding(struct mmap3_reader *r)
{
	__u64 end = r->stream.offset + MAX_PADDING;
	const void *bytes;

	while (!r->stream.seekable && r->stream.offset < end && read_piece(r, &bytes) > 0)
		;
}

static int set_infos(struct mmap3_reader *r)
{
	const struct manifest *manifest = &r->archive->manifest;
	char number[24];
	int err;

	snprintf(number, sizeof(number), "%llu", manifest->version);
	err = mmap3_info_set(r, "archive.version", number);
	if (!err && manifest->name)
		err = mmap3_info_set(r, "archive.name", manifest->name);
	snprintf(number, sizeof(number), "%llu", manifest->recorded_at);
	if (!err && manifest->recorded_at)
		err = mmap3_info_set(r, "archive.recorded_at", number);
	return err;
}

static int switch_to_recording(struct mmap3_reader *r)
{
	int fd = contents_open_named(r->archive, RECORDING_NAME);

	if (fd == -ENOENT)
		fd = contents_open_named(r->archive, FIRST_PART_NAME);
	if (fd == -ENOENT)
		return mmap3_fail(r, -EBADMSG, "the archive has no recording");
	if (fd < 0)
		return fd;
	close_fd(&r->stream.dir);
	mmap3_input_replace(r, fd);
	return set_infos(r);
}

int mmap3_enter_archive(struct mmap3_reader *r)
{
	const struct archive_input input = { read_piece, r };
	char start[SIGNATURE_SIZE], why[UNPACK_ERROR_SIZE];
	size_t size = min(window_size(&r->stream.plain), sizeof(start));
	int err;

	memcpy(start, window_data(&r->stream.plain), size);
	r->archive = calloc(1, sizeof(*r->archive));
	if (!r->archive)
		return -ENOMEM;
	err = mmap3_unpack(r->archive, &input, why);
	if (err == -ENOEXEC && !*why)
		return mmap3_refuse(r, start, size);
	if (err)
		return *why ? mmap3_fail(r, err, "%s", why) : err;
	skip_padding(r);
	return switch_to_recording(r);
}

const struct contents *mmap3_reader_archive(const struct mmap3_reader *r)
{
	return r->archive;
}

bool mmap3_reader_can_be_packed(const struct mmap3_reader *r)
{
	return r->flags == MMAP3_READ_FOR_ARCHIVE && !r->fed && !r->stats.records;
}

/* A part that cannot be opened is left out. The reader meets it later, and says so. */
void mmap3_reader_pack(const struct mmap3_reader *r, struct packer *packer)
{
	unsigned int nr_parts = r->stream.has_parts ? mmap3_input_count_parts(r) : 0;

	mmap3_pack_recording(packer, r->stream.fd, nr_parts ? FIRST_PART_NAME : NULL);
	for (unsigned int i = 0; i < nr_parts; i++) {
		char name[PART_NAME_SIZE];
		int fd = mmap3_input_open_part(r, i, name);

		if (fd >= 0)
			mmap3_pack_recording(packer, fd, name);
		close_fd(&fd);
	}
}
