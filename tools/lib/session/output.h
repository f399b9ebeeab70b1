/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What output.c has for the flight recorder, which writes one regular file after another. */
#ifndef MMAP3_SESSION_OUTPUT_H
#define MMAP3_SESSION_OUTPUT_H

#include "internal.h"

/* The present file. @fd is -1 once it is finished. After it has @failed, nothing more is written. */
struct output_file {
	const char *path;
	struct mmap3_writer *writer;
	int fd;
	bool failed;
};

/* Whether @path is a regular file, or would become one */
bool mmap3_output_is_file(const char *path);
struct output_file mmap3_output_file(const struct mmap3_session *s);
/* Append whole records of any kind. */
int mmap3_output_pack(struct mmap3_session *s, const void *records, size_t size);
/* After mmap3_output_finish(): create another file, which needs a header and a commit. */
int mmap3_output_open_next(struct mmap3_session *s);

#endif /* MMAP3_SESSION_OUTPUT_H */
