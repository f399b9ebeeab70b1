/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The state of the final pass, which final-pass.c makes and account.c sums up. */
#ifndef MMAP3_CAPTURE_PASS_H
#define MMAP3_CAPTURE_PASS_H

#include <mmap3/frames.h>

#include "internal.h"

/**
 * struct sampled_file - what has been done about a file
 * @handled: the times of mapping for which it was copied, or could not be
 * @time: with @pid, identifies the mapping in which it was last sampled
 * @err: why a copy has failed, or 0
 * @has_debug_file: that was copied too
 * @has_perf_map: one was copied for it, or a jitdump, so that it probably holds generated code
 */
struct sampled_file {
	struct span handled;
	__u64 time;
	__u32 pid;
	int err;
	bool sampled, has_debug_file, has_perf_map;
};

/* The file with this index has code that the process at this index in &pass.jit_processes may have made. */
struct jit_file {
	__u32 file, process;
};

/* @err is the result of copying it. */
struct sampled_jitdump {
	const struct mmap3_file *file;
	int err;
};

/* The time of day at which a process last mapped a file at an address */
struct last_mapping {
	__u64 start, time;
	__u32 pid, file;
};

/**
 * struct pass
 * @files: indexed by &mmap3_file.index
 * @last_mappings: only those of files that need a copy for each mapping
 * @jit_processes: those whose perf map files are copied once all records are read
 * @dumped: the pids of the processes that have had a stack dump since their fork or exec
 * @kernel: the one whose symbols were copied, with the result @kernel_err
 */
struct pass {
	struct copier *copier;
	struct outcome *outcome;
	struct mmap3_reader *reader;
	struct mmap3_walker *walker;
	struct sampled_file *files;
	size_t nr_files, files_capacity;
	const struct mmap3_file *kernel;
	int kernel_err;

	TABLE(struct last_mapping) last_mappings;
	TABLE(struct jit_process) jit_processes;
	TABLE(struct jit_file) jit_files;
	TABLE(struct sampled_jitdump) jitdumps;
	TABLE(__u32) dumped;
};

/* After the cache has been trimmed: count what it has kept, and note what it has not. */
void mmap3_pass_account(struct pass *pass);

#endif /* MMAP3_CAPTURE_PASS_H */
