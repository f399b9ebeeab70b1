/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The source for generated code whose process writes a jitdump. It goes by the sample's time. */
#ifndef MMAP3_SYMBOLIZE_JITDUMP_SOURCE_H
#define MMAP3_SYMBOLIZE_JITDUMP_SOURCE_H

#include "source.h"
#include "unwind/rule.h"

/* @recent is a direct-mapped cache of lookups, which is allocated with the first file. */
struct jitdump_source {
	TABLE(struct loaded_jitdump *) dumps;
	struct recent_answer *recent;
};

/* Returns 1 with a result, 0 if the process has no jitdump, or -ENOMEM. *@version identifies the result. */
int mmap3_jitdump_source_lookup(struct jitdump_source *source, struct finder *finder, const struct query *query,
				struct source_result *result, __u64 *version);
/* Set *@rule to the one that the function's instructions give, or to NULL if they are unknown. */
int mmap3_jitdump_source_rule(struct jitdump_source *source, struct finder *finder, const struct query *query,
			      const struct arch *arch, const struct rule **rule);
void mmap3_jitdump_source_release(struct jitdump_source *source);

#endif /* MMAP3_SYMBOLIZE_JITDUMP_SOURCE_H */
