/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The distinct addresses that a recording's samples have, with their callers. */
#ifndef MMAP3_ARCHIVER_ADDRESSES_H
#define MMAP3_ARCHIVER_ADDRESSES_H

#include <mmap3/frames.h>

#include "table.h"

struct sampled_mapping {
	struct mmap3_map map;
	__u32 pid;
};

/**
 * struct sampled_address - the first sample at a place
 * @mapping: an index into the mappings
 * @scope: with @offset and @version, the place. It is a file's index or, for generated code,
 *	whose names differ from one process to the next, a mapping's with the highest bit set.
 */
struct sampled_address {
	__u64 scope, offset, version;
	__u64 addr, time;
	__u32 mapping;
	bool return_address;
};

/* @symbolizer unwinds stack dumps. Each of @mappings has at least one of @sampled. */
struct addresses {
	struct mmap3_reader *reader;
	struct mmap3_symbolizer *symbolizer;
	struct mmap3_walker *walker;

	TABLE(struct sampled_mapping) mappings;
	TABLE(struct sampled_address) sampled;
};

/* @addresses starts zeroed, and is to be released also after a failure. */
int mmap3_addresses_init(struct addresses *addresses, struct mmap3_reader *reader,
			 const struct mmap3_symbolizer_opts *opts);
int mmap3_addresses_add(struct addresses *addresses, const struct mmap3_record *record);
/* Free what adding needs, and leave @sampled as a plain array in the order of its mappings. */
void mmap3_addresses_finish(struct addresses *addresses);
void mmap3_addresses_release(struct addresses *addresses);

#endif /* MMAP3_ARCHIVER_ADDRESSES_H */
