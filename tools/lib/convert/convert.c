// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Which records and features unpatched perf gets, and in what form. */
#include <mmap3/convert.h>

#include "base/sized.h"
#include "read/features.h"
#include "write/writer.h"

/* The output is in time order already. Rounds only limit how much perf queues. */
#define ROUND_RECORDS	16384

/* The size in Linux 6.1. No later field changes the layout of the records that we read. */
#define OLD_ATTR_SIZE	128

/**
 * struct mmap3_converter
 * @encoded: the record that is being converted
 * @nr_records: how many the caller has added
 * @reported_lost: the sum of the LOST records among them
 * @sample_times: the first and the last, which "perf report --time" needs for percentages
 */
struct mmap3_converter {
	struct mmap3_reader *reader;
	struct mmap3_writer *writer;
	struct mmap3_conversion_stats stats;
	struct bytes encoded;
	__u64 nr_records, reported_lost, sample_times[2];
};

static int add_event(struct mmap3_converter *c, const struct mmap3_event *event)
{
	union {
		struct perf_event_attr attr;
		char bytes[OLD_ATTR_SIZE];
	} u = {};

	memcpy(u.bytes, event->attr, sizeof(u.bytes));
	u.attr.size = sizeof(u.bytes);
	u.attr.mmap2 |= perf_attr_test_bit(&u.attr, PERF_ATTR_BIT_MMAP3);
	perf_attr_clear_bit(&u.attr, PERF_ATTR_BIT_MMAP3);
	perf_attr_clear_bit(&u.attr, PERF_ATTR_BIT_MUNMAP);
	perf_attr_clear_bit(&u.attr, PERF_ATTR_BIT_MMAP_ON_FORK);
	perf_attr_clear_bit(&u.attr, PERF_ATTR_BIT_PERCPU_OUTPUT);
	perf_attr_clear_bit(&u.attr, PERF_ATTR_BIT_MMAP3_FILE_ID);
	perf_attr_clear_bit(&u.attr, PERF_ATTR_BIT_EXACT_FORK);
	return mmap3_writer_add_event(c->writer, &u.attr, event->name, event->ids, event->nr_ids);
}

static int copy_feature(struct mmap3_converter *c, unsigned int feature)
{
	const char *key = feature_key(feature);
	const void *data;
	size_t size;
	int ret;

	/* These describe how the input was stored. */
	if (feature == FEATURE_EVENT_DESC || feature == FEATURE_AUXTRACE ||
	    feature == FEATURE_DIR_FORMAT || feature == FEATURE_COMPRESSED)
		return 0;
	ret = mmap3_feature_load(c->reader, feature, &data, &size);
	if (ret > 0)
		return mmap3_writer_set_feature(c->writer, feature, data, size);
	/* An unfinished recording has no feature sections, but its notes have the same facts. */
	if (!ret && key && mmap3_reader_info(c->reader, key))
		return mmap3_writer_set_info(c->writer, key, mmap3_reader_info(c->reader, key));
	return ret;
}

static int write_header(struct mmap3_converter *c, int fd, bool pipe)
{
	const struct mmap3_event *event;
	int err;

	err = mmap3_writer_new(fd, MMAP3_WRITE_PLAIN | (pipe ? MMAP3_WRITE_PIPE : 0), &c->writer);
	for (unsigned int i = 0; !err && (event = mmap3_reader_event(c->reader, i)); i++)
		err = add_event(c, event);
	for (unsigned int i = 1; !err && i < FEATURE_NOT_PORTABLE; i++)
		err = copy_feature(c, i);
	if (err)
		return err;
	return mmap3_writer_begin(c->writer);
}

int mmap3_converter_new(struct mmap3_reader *reader, int fd,
			const struct mmap3_converter_opts *user_opts,
			struct mmap3_converter **converter)
{
	struct mmap3_converter_opts opts;
	struct mmap3_converter *c;
	int err = copy_sized_in(&opts, sizeof(opts), user_opts);

	*converter = NULL;
	if (err)
		return err;
	if (opts.flags & ~(__u64)MMAP3_CONVERT_PIPE)
		return -EINVAL;
	c = calloc(1, sizeof(*c));
	if (!c)
		return -ENOMEM;

	c->reader = reader;
	err = write_header(c, fd, opts.flags & MMAP3_CONVERT_PIPE);
	if (err) {
		mmap3_converter_free(c);
		return err;
	}
	*converter = c;
	return 0;
}

/*
 * MMAP2 has room for one identity. The build ID goes into each record, since
 * the header's table is keyed by path and two files can have had the same one.
 */
static void convert_mmap3(struct mmap3_converter *c, const struct mmap3_record *rec)
{
	const struct mmap3_map *map = mmap3_reader_find(c->reader, rec->pid, rec->mmap.addr);
	const struct mmap3_file *file = &rec->mmap.file;

	/* The address space may know an ID that this record could not give. */
	if (map && rec->mmap.len && file->build_id_state == PERF_BUILD_ID_UNAVAILABLE)
		file = map->file;
	mmap3_encode_as_mmap2(&c->encoded, rec, file);
}

/* The copy is padded: perf 7.3 refuses a size that is not a multiple of 8, as older ones wrote. */
static void copy_record(struct mmap3_converter *c, const struct mmap3_record *rec)
{
	__u16 misc = rec->misc;

	if (rec->type == PERF_RECORD_FORK)
		misc &= ~PERF_RECORD_MISC_FORK_SHARED_VM;
	if (rec->header->size > MAX_RECORD_SIZE)
		c->stats.dropped++;
	else
		mmap3_encode_copy(&c->encoded, rec->header, misc);
}

static void convert_record(struct mmap3_converter *c, const struct mmap3_record *rec)
{
	switch (rec->type) {
	case PERF_RECORD_MMAP3:
		convert_mmap3(c, rec);
		break;
	case PERF_RECORD_LOST:
		c->reported_lost += rec->lost;
		copy_record(c, rec);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_COMM ... MMAP3_RECORD_CALLCHAIN_DEFERRED:
	case RECORD_BUILD_ID:
	case RECORD_ID_INDEX:
	case RECORD_THREAD_MAP ... RECORD_TIME_CONV:
		copy_record(c, rec);
		break;
	case PERF_RECORD_MUNMAP:
	case RECORD_ATTR ... RECORD_TRACING_DATA:
	case RECORD_FINISHED_ROUND:
	case RECORD_FEATURE ... RECORD_COMPRESSED2:
		/* perf has no use for these, or the writer produces its own. */
		break;
	default:
		c->stats.dropped++;
		break;
	}
}

int mmap3_converter_add(struct mmap3_converter *c, const struct mmap3_record *record)
{
	if (++c->nr_records % ROUND_RECORDS == 0)
		mmap3_writer_end_round(c->writer);

	if (record->type == PERF_RECORD_SAMPLE && record->time) {
		c->sample_times[0] = min(c->sample_times[0] ?: record->time, record->time);
		c->sample_times[1] = max(c->sample_times[1], record->time);
	}
	c->encoded.size = 0;
	convert_record(c, record);
	if (c->encoded.failed)
		return -ENOMEM;
	return mmap3_writer_write(c->writer, c->encoded.data, c->encoded.size);
}

/* perf skips notes, so add a LOST record for the losses that only notes have reported. */
static int report_losses(struct mmap3_converter *c)
{
	const struct mmap3_event *event = mmap3_reader_event(c->reader, 0);
	const struct sample_id id = empty_sample_id(event->attr);
	const struct mmap3_record rec = {
		.type = PERF_RECORD_LOST,
		.id = event->nr_ids ? event->ids[0] : 0,
		.lost = mmap3_reader_stats(c->reader)->lost - c->reported_lost,
	};

	return rec.lost ? mmap3_writer_add_record(c->writer, &rec, &id) : 0;
}

int mmap3_converter_finish(struct mmap3_converter *c)
{
	int err = report_losses(c);

	if (err)
		return err;
	/* A pipe has sent its features already, and does without this one. */
	if (c->sample_times[0] && mmap3_writer_set_feature(c->writer, FEATURE_SAMPLE_TIME, c->sample_times,
							   sizeof(c->sample_times)) == -ENOMEM)
		return -ENOMEM;
	return mmap3_writer_finish(c->writer);
}

const struct mmap3_conversion_stats *mmap3_converter_stats(const struct mmap3_converter *c)
{
	return &c->stats;
}

void mmap3_converter_free(struct mmap3_converter *c)
{
	if (!c)
		return;
	mmap3_writer_free(c->writer);
	free(c->encoded.data);
	free(c);
}
