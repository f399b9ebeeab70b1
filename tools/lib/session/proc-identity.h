/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The build ID and the generation of a file that /proc lists, which a snapshot has to add. */
#ifndef MMAP3_SESSION_PROC_IDENTITY_H
#define MMAP3_SESSION_PROC_IDENTITY_H

#include <mmap3/reader.h>

#include "system/maps.h"
#include "system/reach.h"
#include "table.h"

/* @maj, @min and @ino are those of stat(). @build_id_size is 0 if the ID does not fit a record. */
struct known_inode {
	__u32 maj, min;
	__u64 ino;
	__u32 generation;
	__u8 build_id_size;
	__u8 build_id[20];
};

/* The files that have been read, so that each is read once. It starts with only @reach set. */
struct known_inodes {
	struct reach *reach;

	TABLE(struct known_inode) table;
};

/*
 * Fill in the build ID and the generation of @file, which thread @tid has at @mapping.
 * They stay zero if the file cannot be opened. Fails only with -ENOMEM.
 */
int mmap3_identify_mapped(struct known_inodes *known, pid_t tid, const struct proc_mapping *mapping,
			  struct mmap3_file *file);

#endif /* MMAP3_SESSION_PROC_IDENTITY_H */
