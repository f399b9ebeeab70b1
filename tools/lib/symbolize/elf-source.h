/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The source for programs, libraries and the vDSO. */
#ifndef MMAP3_SYMBOLIZE_ELF_SOURCE_H
#define MMAP3_SYMBOLIZE_ELF_SOURCE_H

#include "find/archived.h"
#include "source.h"

/* Identifies an open ELF file, so that its symbols are read only once. */
struct image_key {
	struct file_identity identity;
	bool with_debug;
};

struct loaded_image {
	struct image_key key;
	struct symfile *symfile;
};

/* The result of the search with this @number in an archive. The ELF file is at @base in the mapped one. */
struct recalled_search {
	__u64 number, base;
	struct source_result found;
};

/* @files is indexed by &mmap3_file.index. @symfiles owns the symbols, and has no two equal ones. */
struct elf_source {
	struct file_results *files;
	size_t nr_files, files_capacity;

	TABLE(struct recalled_search) recalled;
	TABLE(struct loaded_image) images;
	TABLE(struct symfile *) symfiles;
};

int mmap3_elf_source_lookup(struct elf_source *source, struct finder *finder,
			    const struct query *query, struct source_result *result);
/*
 * Set *@version to a number that is equal for the mappings of a file that get the same symbols.
 * It is 0 if the mapped file itself is not found, so that they have to come by build ID.
 */
int mmap3_elf_source_version(struct elf_source *source, struct finder *finder,
			     const struct query *query, __u64 *version);
void mmap3_elf_source_release(struct elf_source *source);

#endif /* MMAP3_SYMBOLIZE_ELF_SOURCE_H */
