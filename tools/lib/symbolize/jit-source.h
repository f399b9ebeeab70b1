/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The source for generated code: the perf map file of its process, or of the one that made it. */
#ifndef MMAP3_SYMBOLIZE_JIT_SOURCE_H
#define MMAP3_SYMBOLIZE_JIT_SOURCE_H

#include "read/lookup.h"
#include "source.h"

/*
 * @modified is a time of day. @later is the file in /tmp for a cached copy, and valid once
 * @later_known. While an archive is written, @fd stays open until the file proves to be a right
 * one, and becomes @member.
 */
struct perf_map {
	struct symfile *symfile, *later;
	bool later_known;
	__u64 modified;
	__u32 member;
	int fd;
};

/**
 * struct process_maps - the perf map files of one process
 * @first: the one that is nearest in time to the recording; NULL if there is none
 * @later: what the process has written since that was copied, or NULL
 * @settled: @first has all that was written when the recording ended, so @later only fills gaps
 * @status: why @first is missing or useless
 */
struct process_maps {
	struct symfile *first, *later;
	enum mmap3_symbol_status status;
	bool unverified, settled;
};

/* @makers has the files for the mapping that was asked about last, which @last identifies. */
struct jit_source {
	TABLE(struct perf_map) by_path;
	struct process_maps makers[MAX_MAKERS];
	size_t nr_makers;
	struct {
		__u64 pid, origin, map_time, time;
	} last;
};

int mmap3_jit_source_lookup(struct jit_source *source, struct finder *finder,
			    const struct query *query, struct source_result *result);
/* A number that is equal for the mappings whose equal addresses get equal names */
__u64 mmap3_jit_source_version(const struct finder *finder, const struct query *query);
void mmap3_jit_source_release(struct jit_source *source);

#endif /* MMAP3_SYMBOLIZE_JIT_SOURCE_H */
