/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the frame walker and the archiver ask of a symbolizer. */
#ifndef MMAP3_SYMBOLIZE_SYMBOLIZER_H
#define MMAP3_SYMBOLIZE_SYMBOLIZER_H

#include "source.h"
#include "unwind/rule.h"

#define MAX_SYMBOLS_AT_ADDRESS	(MAX_INLINED_CALLS + 1)

/*
 * Fill in the functions at an address, innermost first, and return their number or -ENOMEM.
 * The last is the one that the code was compiled into, or says why there is no name. If a
 * return address is that of a trampoline, @query is changed to that address itself.
 */
int mmap3_symbolize_all(struct mmap3_symbolizer *s, struct query *query,
			struct mmap3_symbol symbols[MAX_SYMBOLS_AT_ADDRESS]);

/*
 * Set *@rule to the way to the caller, for an address that has a mapping in user space. Returns
 * 1 if it holds wherever and whenever that mapping has the address, 0 if not, or -ENOMEM.
 */
int mmap3_symbolizer_rule(struct mmap3_symbolizer *s, const struct query *query, const struct arch *arch,
			  const struct rule **rule);

/* From now on, each file that is found goes into an archive. */
void mmap3_symbolizer_pack_into(struct mmap3_symbolizer *s, struct packer *packer);
/* Find all that an address needs. *@lack is set to a phrase that says what is missing, or to NULL. */
int mmap3_symbolizer_gather(struct mmap3_symbolizer *s, struct query *query, const char **lack);

#endif /* MMAP3_SYMBOLIZE_SYMBOLIZER_H */
