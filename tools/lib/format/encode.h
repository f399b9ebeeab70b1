/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Building records. No other code lays one out. Each function appends whole
 * records, padded to 8 bytes, to @out, whose @failed tells of a lack of memory.
 */
#ifndef MMAP3_FORMAT_ENCODE_H
#define MMAP3_FORMAT_ENCODE_H

#include "base/bytes.h"
#include "perf-data.h"

/* The struct sample_id that ends a kernel record. @fields has the PERF_SAMPLE_* to write. */
struct sample_id {
	__u64 fields;
	__u64 time, id;
	__u32 pid, tid, cpu;
};

/* The sample_id that @attr's records have, with every value zero */
static inline struct sample_id empty_sample_id(const struct perf_event_attr *attr)
{
	return (struct sample_id){ .fields = attr->sample_id_all ? attr->sample_type : 0 };
}

/*
 * The inverse of mmap3_decode(), for the records that we make up: MMAP, MMAP2,
 * MMAP3, KSYMBOL for BPF, COMM, FORK, EXIT and LOST. An MMAP2 has the build ID if the
 * file has one.
 */
void mmap3_encode(struct bytes *out, const struct mmap3_record *rec, const struct sample_id *id);
void mmap3_encode_note(struct bytes *out, __u64 time, const struct mmap3_note *note);

/* This record has no body, so it needs no buffer. */
extern const struct perf_event_header mmap3_finished_round;

/* A copy of a record of at most MAX_RECORD_SIZE bytes, with another misc field */
void mmap3_encode_copy(struct bytes *out, const struct perf_event_header *header, __u16 misc);

/* A copy of the first @size bytes of a record, or of all if it is shorter */
void mmap3_encode_head(struct bytes *out, const struct perf_event_header *header, size_t size);

/* The decoded MMAP3 record @rec as an MMAP2, with @file's build ID if it has one */
void mmap3_encode_as_mmap2(struct bytes *out, const struct mmap3_record *rec,
			   const struct mmap3_file *file);

/* RECORD_BUILD_ID, which is also an entry of FEATURE_BUILD_ID. It keeps 20 bytes of @id. */
void mmap3_encode_build_id(struct bytes *out, const char *path, bool kernel, const void *id,
			   size_t size);

/* The RECORD_COMPRESSED records that carry one whole zstd frame */
void mmap3_encode_compressed(struct bytes *out, const void *frame, size_t size);

/* RECORD_ATTR, which describes an event in pipe mode. -E2BIG if it would be too large. */
int mmap3_encode_attr(struct bytes *out, const void *attr, size_t attr_size, const void *ids,
		      size_t ids_size);

/* The records that carry a feature section in pipe mode. One that is too large is left out. */
void mmap3_encode_feature(struct bytes *out, unsigned int feature, const void *data, size_t size);

#endif /* MMAP3_FORMAT_ENCODE_H */
