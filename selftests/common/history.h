/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The identities that a test's files have had, and the bytes that were mapped
 * under each. Every new entry is checked against all earlier ones:
 *
 *  - Equal identities come with equal bytes, unless one is flagged.
 *  - An identity that matches an open file comes with that file's bytes,
 *    unless it is flagged.
 *  - An identity matches the file that was mapped, unless it is AMBIGUOUS.
 *  - A snapshot gives the identity that the live record gave.
 *
 * A broken rule is logged and counted.
 */
#ifndef PERF_MMAP3_HISTORY_H
#define PERF_MMAP3_HISTORY_H

#include "elf_file.h"
#include "identity.h"
#include "listener.h"
#include "snapshot.h"

/* Versions of a file differ in the byte at this offset, and in nothing else. */
#define VERSION_OFFSET	1000
#define VERSION_SIZE	1024

#define HISTORY_MAX	64

struct history_entry {
	struct identity id;
	char version;
};

struct history {
	struct listener l;
	struct snapshot s;
	struct history_entry entries[HISTORY_MAX];
	int nr;
	/* The test has stored through a shared mapping. */
	bool stored;
	int broken_rules;
};

/* Why a history cannot be kept here, or NULL. */
const char *history_missing(void);

/* Listen to the caller. Returns 0 or a negative errno. */
int history_open(struct history *h);

/* Map @fd as text, and add its record. Returns the entry's identity. */
const struct identity *history_add(struct history *h, int fd);

/* Create a file, with the one build ID or with none. Returns a read-only descriptor. */
int version_create(const char *path, char version, bool build_id);

/* Open @path, change it in place and close it. Returns 0 or a negative errno. */
int version_write(const char *path, char version);

/*
 * Write a version of @path and map it, then do so again with another, and
 * store the two identities. Both writes fall into one timer tick, and nothing
 * but the first record looks at the file's times in between.
 * Returns -ETIME if the machine is too slow for that.
 */
int history_rewrite_in_a_tick(struct history *h, const char *path, struct identity ids[2]);

/* Touch both files until their ctimes are equal. Returns as the above. */
int share_ctime(int a, int b);

#endif
