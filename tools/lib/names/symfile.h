/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* All that has been read about one program, library, kernel or JIT, from whatever files. */
#ifndef MMAP3_NAMES_SYMFILE_H
#define MMAP3_NAMES_SYMFILE_H

#include <mmap3/symbols.h>

#include "debuginfo.h"
#include "symtab.h"

/**
 * struct symfile
 * @origin: the path from which the symbols were read
 * @segments: an ELF file's executable ones
 * @debug_only: only a debug file was found, so @segments have no valid offsets
 * @stripped: there was no full symbol table
 */
struct symfile {
	struct symtab symtab;
	struct debuginfo debuginfo;
	char *origin;
	struct build_id id;
	struct segment *segments;
	int nr_segments;
	bool debug_only, stripped;
};

/* An empty one, or NULL without memory */
struct symfile *mmap3_symfile_new(const char *origin);
/* Takes NULL. */
void mmap3_symfile_free(struct symfile *symfile);

/*
 * Read the symbols of an ELF file and of its debug file, of which one may be closed.
 * With @dwarf, @symfile may take over the Elf handle of either.
 */
int mmap3_symfile_read_elf(struct symfile *symfile, struct image *image, struct image *debug,
			   bool dwarf);

/*
 * Convert *@addr, which lies in @map, to the address that the linker gave the same byte.
 * @pgoff is the file offset at which the mapping starts.
 */
enum mmap3_symbol_status mmap3_symfile_link_address(const struct symfile *symfile,
						    const struct mmap3_map *map, __u64 pgoff,
						    __u64 *addr);

#endif /* MMAP3_NAMES_SYMFILE_H */
