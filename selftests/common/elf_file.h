/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERF_MMAP3_ELF_FILE_H
#define PERF_MMAP3_ELF_FILE_H

#include <stdbool.h>
#include <sys/types.h>

#include "record.h"

struct build_id {
	/* 0 for a file without one. */
	size_t size;
	__u8 bytes[512];
};

/* @size bytes, none of them zero. Different seeds give different IDs. */
struct build_id build_id_make(size_t size, unsigned int seed);

/* Whether MMAP3 @rec has the state, size and bytes for @id. Logs a mismatch. */
bool build_id_matches(const struct record *rec, const struct build_id *id);

/* The same, where the kernel is also allowed to say UNAVAILABLE. */
bool build_id_not_wrong(const struct record *rec, const struct build_id *id);

/* Zeroed, this is a small ELF64 shared object without an ID. */
struct elf_spec {
	struct build_id id;
	bool elf32;
	/* ET_EXEC in place of ET_DYN. */
	bool exec;
	/* Where the notes lie; by default behind the program headers. */
	off_t note_offset;
	/* The file's least size. What is not written is a hole. */
	off_t size;
	/* Notes of other types and owners that precede the ID in its segment. */
	unsigned int other_notes;
	/* PT_NOTE segments without an ID that precede the ID's. */
	unsigned int other_segments;
	/* Align the notes to 8 bytes, not 4. */
	bool align8;
	/* Turn the ID's PT_NOTE into PT_NULL. */
	bool uncovered;
};

/* Replace the contents of @fd. The result can be mapped, not executed. */
int elf_write(int fd, const struct elf_spec *spec);

/* Write a new file and return a read-only descriptor, or a negative errno. */
int elf_create(const char *path, const struct elf_spec *spec);

/* A new memfd with a 20-byte ID made from @seed, or a negative errno. */
int elf_memfd(unsigned int seed);

/*
 * Replace the contents of @fd with program @source, which has the caller's
 * word size. Its notes give way to @id, which lies @gap bytes past its end.
 */
int elf_copy_program(int fd, const char *source, const struct build_id *id, off_t gap);

/* The ID that libelf finds through a PT_NOTE. -EOPNOTSUPP if built without libelf. */
int elf_oracle(int fd, struct build_id *id);

#endif
