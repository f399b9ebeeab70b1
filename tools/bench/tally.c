// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Counts what records hold, so that a peer's output can be compared with ours. */
#include "probe.h"

struct mmap2_record {
	struct perf_event_header header;
	__u32	pid, tid;
	__u64	addr, len, pgoff;
	__u8	build_id_size, reserved[3];
	__u8	build_id[20];
	__u32	prot, flags;
	char	name[];
};

/* Anonymous memory and the special mappings do not count. */
void tally_mapping(struct tally *tally, const char *name, const __u8 *id, size_t id_size)
{
	if (name[0] != '/' || name[1] == '/')
		return;

	tally->mappings++;
	tally->ids += id_size > 0;
	for (size_t i = 0; i < id_size; i++)
		tally->id_sum += id[i] * (i + 1);
}

static void tally_mmap2(struct tally *tally, const struct mmap2_record *rec)
{
	bool has_id = rec->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID;

	tally_mapping(tally, rec->name, rec->build_id, has_id ? rec->build_id_size : 0);
}

static void tally_mmap3(struct tally *tally, const struct perf_mmap3_record *rec)
{
	const char *name = (const char *)(rec + 1);
	const struct perf_file_id *file_id = (const void *)name + (strlen(name) + 8) / 8 * 8;

	if (rec->origin == PERF_MMAP_ORIGIN_FORK) {
		tally->inherited++;
		return;
	}

	tally_mapping(tally, name, rec->build_id, rec->build_id_size);
	if (rec->file_id_words && (file_id->flags & PERF_FILE_ID_UNSTABLE))
		tally->unstable++;
}

void tally_record(struct tally *tally, const struct perf_event_header *header)
{
	switch (header->type) {
	case PERF_RECORD_MMAP2:
		tally_mmap2(tally, (const void *)header);
		break;
	case PERF_RECORD_MMAP3:
		tally_mmap3(tally, (const void *)header);
		break;
	case PERF_RECORD_MUNMAP:
		tally->unmaps++;
		break;
	case PERF_RECORD_FORK:
		tally->forks++;
		break;
	}
}

void tally_print(const struct tally *tally)
{
	fact("mappings", tally->mappings);
	fact("ids", tally->ids);
	fact("id_sum", tally->id_sum);
	fact("unstable", tally->unstable);
	fact("inherited", tally->inherited);
	fact("unmaps", tally->unmaps);
	fact("forks", tally->forks);
}
