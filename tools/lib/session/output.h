/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What output.c has for the flight recorder, which writes one regular file after another. */
#ifndef MMAP3_SESSION_OUTPUT_H
#define MMAP3_SESSION_OUTPUT_H

#include "internal.h"

/**
 * struct output_file - the present file
 * @path: FILE, with its symbolic links followed
 * @name: the name that the file was given: @path, or a hidden one if that was taken
 * @fd: -1 once it is finished
 * @failed: nothing more is written
 * @in_place: it is finished, and was then whole and had @name
 */
struct output_file {
	const char *path, *name;
	struct mmap3_writer *writer;
	int fd;
	bool failed, in_place;
};

/* Whether @path is standard output, or exists and is no regular file */
bool mmap3_output_is_special(const char *path);
struct output_file mmap3_output_file(const struct mmap3_session *s);
/* Append whole records of any kind. */
int mmap3_output_pack(struct mmap3_session *s, const void *records, size_t size);
/* Close the present file if it is open, and create another, which needs a header and a commit. */
int mmap3_output_open_next(struct mmap3_session *s);
/* Name that file FILE. If FILE exists, it is somebody else's, and the file keeps its hidden name. */
int mmap3_output_commit_next(struct mmap3_session *s);
/* Whether the file has been moved, deleted or truncated, and its folder can take another */
bool mmap3_output_needs_replacing(const struct mmap3_session *s);

#endif /* MMAP3_SESSION_OUTPUT_H */
