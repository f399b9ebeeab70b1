/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Functions, source lines and inlined calls, from DWARF. Addresses are the linker's. */
#ifndef MMAP3_NAMES_DEBUGINFO_H
#define MMAP3_NAMES_DEBUGINFO_H

#include <elfutils/libdw.h>

#include "image.h"
#include "scopes.h"
#include "zstd-sections.h"

/* A name in the DWARF data, and its demangled form or NULL */
struct demangled_name {
	const char *raw;
	char *plain;
};

/*
 * A zeroed one has no data, and answers no question. Its strings live until it is released.
 * The descriptors of @image and of its @supplement from dwz, if any, stay open until the data
 * is loaded. @has_ada is as in a symbol table. @is_split is set once a .dwo file was wanted.
 */
struct debuginfo {
	struct image image, supplement;
	struct unpacked_sections unpacked;
	Dwarf *dwarf, *supplement_dwarf;
	struct scopes scopes;
	bool has_ada, lacks_supplement, is_split;

	TABLE(struct demangled_name) names;
};

/* @file is NULL and @line is 0 if the place is unknown. */
struct source_line {
	const char *file;
	__u32 line;
};

/* A function whose code was inlined, and the place in its caller where that happened */
struct inlined_call {
	const char *raw_name;
	struct source_line call_site;
};

/* Code that is nested deeper than this is attributed to the last of these calls. */
#define MAX_INLINED_CALLS	64
#define MAX_FOLDED		64

/* If @info has no file yet and @image has DWARF, take over @image. Returns whether it did. */
bool mmap3_debuginfo_adopt(struct debuginfo *info, struct image *image, __u64 code_start);
/* Read the data, unless that has been done. The questions below have no answer before. */
void mmap3_debuginfo_load(struct debuginfo *info);
void mmap3_debuginfo_release(struct debuginfo *info);

/* The symbol of the function at @addr, or NULL. Sets *@start to where that part of it begins. */
const char *mmap3_debuginfo_function(struct debuginfo *info, __u64 addr, __u64 *start);
/* Fill in the distinct symbols of all functions that start at @start. Returns their number. */
size_t mmap3_debuginfo_folded(struct debuginfo *info, __u64 start, const char *names[MAX_FOLDED]);
struct source_line mmap3_debuginfo_line(struct debuginfo *info, __u64 addr);
/* Fill in the calls that were inlined at @addr, outermost first. Returns their number. */
size_t mmap3_debuginfo_inlined(struct debuginfo *info, __u64 addr, struct inlined_call calls[MAX_INLINED_CALLS]);
/* The name for people of a function or an inlined call, or NULL without memory */
const char *mmap3_debuginfo_demangle(struct debuginfo *info, const char *raw_name);

#endif /* MMAP3_NAMES_DEBUGINFO_H */
