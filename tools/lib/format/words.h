/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A cursor over the 8-byte words of a record, for the files that decode records. */
#ifndef MMAP3_FORMAT_WORDS_H
#define MMAP3_FORMAT_WORDS_H

#include "util.h"

union word {
	__u64 value;
	__u32 half[2];
};

/* Reading past @end gives zeros and moves @at on, so one check at the end is enough. */
struct words {
	const union word *base;
	size_t at, end;
};

static inline union word next_word(struct words *w)
{
	return w->at++ < w->end ? w->base[w->at - 1] : (union word){};
}

/* The next @nr words in place, or NULL if the record ends first */
static inline const __u64 *take_words(struct words *w, __u64 nr)
{
	if (w->at > w->end || nr > w->end - w->at)
		return NULL;
	w->at += nr;
	return &w->base[w->at - nr].value;
}

#endif /* MMAP3_FORMAT_WORDS_H */
