/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A source of symbols serves one kind of code. Given an address, it finds the right file
 * with find/, reads it with names/, and remembers the result. symbolizer.c chooses the
 * source, and looks the address up in the symbols that the source returns.
 *
 * Each source has a state that starts zeroed, a function to look up, which fails only with
 * -ENOMEM, and one to release it. The symbols belong to the source.
 */
#ifndef MMAP3_SYMBOLIZE_SOURCE_H
#define MMAP3_SYMBOLIZE_SOURCE_H

#include "find/finder.h"
#include "names/symfile.h"

/**
 * struct query - an address to name
 * @pid: the process, or MMAP3_KERNEL
 * @map: the mapping that contains @addr; NULL is allowed only in calls to the symbolizer
 * @time: of the sample, or 0 for any time while @map existed
 * @return_address: @addr is one less than a return address
 */
struct query {
	__u32 pid;
	const struct mmap3_map *map;
	__u64 addr, time;
	bool return_address;
};

/**
 * struct source_result
 * @symfile: the symbols, or NULL if none were found
 * @addr: the queried address, converted to the addresses of @symfile
 * @status: MMAP3_SYMBOL_OK, or why there is no @symfile or no @addr
 * @unverified: @symfile was taken for its path alone
 * @stalled: it may lack names, because a debug file was out of reach
 * @stored: the number of the search for an ELF file in the archive that is being written, or 0
 */
struct source_result {
	struct symfile *symfile;
	__u64 addr;
	enum mmap3_symbol_status status;
	bool unverified, stalled;
	__u32 stored;
};

#endif /* MMAP3_SYMBOLIZE_SOURCE_H */
