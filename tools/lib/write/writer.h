/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Writes perf.data, in file or pipe mode; docs/format.md has the layout.
 *
 * The order is new, add_event for every event, begin, anything else, finish,
 * free. Output is buffered until flush, reserve or finish. The first write
 * error sticks: every later call returns it.
 */
#ifndef MMAP3_WRITE_WRITER_H
#define MMAP3_WRITE_WRITER_H

#include <sys/types.h>

#include "format/encode.h"

struct mmap3_writer;

/* Pipe mode, which is also chosen when @fd cannot seek or appends. */
#define MMAP3_WRITE_PIPE	(1U << 0)
/* Add no notes, and describe no machine: the records are from elsewhere. */
#define MMAP3_WRITE_PLAIN	(1U << 1)

/* @fd stays the caller's. */
int mmap3_writer_new(int fd, unsigned int flags, struct mmap3_writer **writer);
/* A writer whose sink gets only records. Its header goes into files, by mmap3_writer_begin_like(). */
int mmap3_writer_new_headless(struct mmap3_writer **writer);
void mmap3_writer_free(struct mmap3_writer *w);

/* Write through @sink, which writes all or fails. Its offset is -1 in pipe mode. */
void mmap3_writer_set_sink(struct mmap3_writer *w,
			   int (*sink)(void *ctx, const void *buf, size_t size, off_t offset),
			   void *ctx);

/* Stores attr->size bytes. Several events need PERF_SAMPLE_IDENTIFIER and all their IDs. */
int mmap3_writer_add_event(struct mmap3_writer *w, const struct perf_event_attr *attr,
			   const char *name, const __u64 *ids, size_t nr_ids);

/*
 * Before begin: a fact for mmap3_reader_info(). "hostname", "osrelease",
 * "arch", "version", "boot_id" and the clock are filled in; "cmdline" is the caller's.
 */
int mmap3_writer_set_info(struct mmap3_writer *w, const char *key, const char *value);

/* A feature section. After begin, only a file can take one: a pipe gives -EINVAL. */
int mmap3_writer_set_feature(struct mmap3_writer *w, unsigned int feature, const void *data,
			     size_t size);

/* Before begin: the zstd level for mmap3_writer_compress() */
int mmap3_writer_set_compression(struct mmap3_writer *w, int level);

/* Write the header. From here on the file is readable, however the writer dies. */
int mmap3_writer_begin(struct mmap3_writer *w);

/*
 * In place of add_event and begin: write the header of @model, which has begun and must outlive
 * @w. The finished file has all the build IDs that @model has by then.
 */
int mmap3_writer_begin_like(struct mmap3_writer *w, const struct mmap3_writer *model);
/* Append a record for each build ID that the model has so far. */
int mmap3_writer_repeat_build_ids(struct mmap3_writer *w);

/* Append records that are encoded already. */
int mmap3_writer_write(struct mmap3_writer *w, const void *records, size_t size);
/* The same, compressed. If @bytes end within a record, the next call must bring its rest. */
int mmap3_writer_compress(struct mmap3_writer *w, const void *bytes, size_t size);
/* Append whole records. With a level of compression, those of the kernel's types are compressed. */
int mmap3_writer_pack(struct mmap3_writer *w, const void *records, size_t size);
/* Append a record of a type that mmap3_encode() knows. */
int mmap3_writer_add_record(struct mmap3_writer *w, const struct mmap3_record *rec,
			    const struct sample_id *id);
int mmap3_writer_flush(struct mmap3_writer *w);
/* The first write error, or 0 */
int mmap3_writer_error(const struct mmap3_writer *w);

/*
 * Flush, and leave the next @size bytes for the caller to write at *@offset.
 * In pipe mode that is -1, and the caller's write must complete before the next
 * call to the writer.
 */
int mmap3_writer_reserve(struct mmap3_writer *w, size_t size, off_t *offset);

/* FINISHED_ROUND: nothing to come is older than the newest record of the round before. */
int mmap3_writer_end_round(struct mmap3_writer *w);

/* The build ID of "[kernel.kallsyms]", a module or "[vdso]". At most 20 bytes are kept. */
int mmap3_writer_build_id(struct mmap3_writer *w, const char *path, bool kernel, const void *id,
			  size_t size);

/*
 * An MMAP of the kernel or a module, or the KSYMBOL of a BPF program. What was there from the
 * start has the @time 0. As in perf, the kernel itself is "[kernel.kallsyms]_text" with the
 * address of _text as its offset.
 */
int mmap3_writer_kernel_map(struct mmap3_writer *w, __u32 type, __u64 time,
			    const struct mmap3_mmap *mmap);

/* A fact for mmap3_reader_info() that is known only after begin */
int mmap3_writer_add_info(struct mmap3_writer *w, const char *key, const char *value);

/* Times are on the events' clock. @count more records were dropped between the two. */
int mmap3_writer_loss(struct mmap3_writer *w, __u64 since, __u64 until, __u64 count);

/* Around a snapshot's records: @time is read before its first ioctl, and after its last. */
int mmap3_writer_snapshot_begin(struct mmap3_writer *w, __u64 time, pid_t pid);
int mmap3_writer_snapshot_end(struct mmap3_writer *w, __u64 time, pid_t pid, __u32 out_flags);

/* Mark the recording complete. Leave it out if a reserved range was not written. */
int mmap3_writer_finish(struct mmap3_writer *w);

/* After begin: the "clock_offset" that the header states */
__u64 mmap3_writer_clock_offset(const struct mmap3_writer *w);

/* The bytes written or reserved so far. */
__u64 mmap3_writer_size(const struct mmap3_writer *w);

#endif /* MMAP3_WRITE_WRITER_H */
