/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What "maps --history" and "report" share, so that they number and describe mappings alike. */
#ifndef MMAP3_CMD_CLI_LIVES_H
#define MMAP3_CMD_CLI_LIVES_H

#include "cli.h"

/* Beside the numbers of lives */
#define LIFE_UNMAPPED	0
#define LIFE_KERNEL	UINT32_MAX

struct mmap3_lives *lives_new(struct mmap3_reader *reader);
/*
 * Call this for every record, whatever is filtered out. For a sample it returns the life at its
 * data address or, if it has none, at its code.
 */
__u32 lives_follow(struct mmap3_lives *lives, const struct mmap3_record *record);

/* Its path, or "[anon]"; not escaped */
const char *life_name(const struct mmap3_life *life);
/* Lower-case words, which are "unknown" where the records do not tell */
const char *life_origin(const struct mmap3_life *life);
const char *life_end(const struct mmap3_life *life);
/* Whether the records tell if and when it ended */
bool life_end_is_certain(const struct mmap3_life *life);
/* Whether it is older than its first record */
bool life_is_older(const struct mmap3_life *life);
/* Whether it is known to have had bytes left at its exec or exit, or at the end of the recording */
bool life_was_left(const struct mmap3_life *life);
/* The members of a JSON object, without the braces */
void put_life_json(FILE *out, const struct mmap3_life *life);

/* Sentences on what the recording cannot tell about lives. Returns their number. */
#define MAX_LIFE_NOTES	3
size_t lives_notes(struct mmap3_lives *lives, const struct mmap3_reader *reader, const char *notes[MAX_LIFE_NOTES]);

/* A sentence for the caller to free, on the samples that are @without a data address */
char *address_note(__u64 without, __u64 all);

/* "404K", "3.9M" and so on, in powers of 1,024 */
#define SIZE_TEXT	8
const char *size_text(__u64 bytes, char buf[SIZE_TEXT]);

#endif /* MMAP3_CMD_CLI_LIVES_H */
