/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* All that has been read about one program, library, kernel or JIT, from whatever files. */
#ifndef MMAP3_NAMES_SYMFILE_H
#define MMAP3_NAMES_SYMFILE_H

#include <mmap3/symbols.h>

#include "aliases.h"
#include "debuginfo.h"
#include "symtab.h"

/**
 * struct symfile
 * @functions: where an ELF file's functions begin and end, named or not
 * @unwind: set and freed by the source that has read an ELF file, if stacks are to be unwound
 * @origin: the path from which the symbols were read
 * @segments: an ELF file's executable ones
 * @debug_only: only a debug file was found, so @segments have no valid offsets
 * @stripped: there was no .symtab
 * @complete: there was one with the local functions
 * @by_gold: that linker drops the symbols of the local functions that it folds
 */
struct symfile {
	struct symtab symtab;
	struct aliases aliases;
	struct ranges functions;
	struct debuginfo debuginfo;
	struct unwind_file *unwind;
	char *origin;
	struct build_id id;
	struct segment *segments;
	int nr_segments;
	bool debug_only, stripped, complete, by_gold;
};

/* An empty one, or NULL without memory */
struct symfile *mmap3_symfile_new(const char *origin);
/* Takes NULL. */
void mmap3_symfile_free(struct symfile *symfile);

/*
 * Read the symbols of an ELF file and of its debug file, of which one may be closed.
 * @symfile takes over one for its DWARF if that may be needed, or if @dwarf asks for it.
 */
int mmap3_symfile_read_elf(struct symfile *symfile, struct image *image, struct image *debug,
			   bool dwarf);
/* Whether two ELF files give every offset the same name */
bool mmap3_symfile_equal(const struct symfile *a, const struct symfile *b);

/*
 * Whether a return address is the first byte of a trampoline. The kernel or the C library
 * has then put it on the stack, and the byte before it is no part of a call.
 */
bool mmap3_symfile_is_trampoline(const struct symfile *symfile, __u64 return_addr);

/*
 * Convert *@addr, which lies in @map, to the address that the linker gave the same byte.
 * @pgoff is the file offset at which the mapping starts.
 */
enum mmap3_symbol_status mmap3_symfile_link_address(const struct symfile *symfile,
						    const struct mmap3_map *map, __u64 pgoff,
						    __u64 *addr);

#endif /* MMAP3_NAMES_SYMFILE_H */
