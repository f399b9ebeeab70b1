/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The source for generated code: the perf map file of its process. */
#ifndef MMAP3_SYMBOLIZE_JIT_SOURCE_H
#define MMAP3_SYMBOLIZE_JIT_SOURCE_H

#include "source.h"

/* @modified is a time of day. */
struct perf_map {
	struct symfile *symfile;
	__u64 modified;
};

/* @last is the result for the process and the time of mapping that were asked for last. */
struct jit_source {
	TABLE(struct perf_map) by_path;
	struct source_result last;
	__u64 last_map_time;
	__u32 last_pid;
	bool has_last;
};

int mmap3_jit_source_lookup(struct jit_source *source, struct finder *finder,
			    const struct query *query, struct source_result *result);
void mmap3_jit_source_release(struct jit_source *source);

#endif /* MMAP3_SYMBOLIZE_JIT_SOURCE_H */
