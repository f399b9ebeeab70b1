/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What model_test and model_worker agree on. The worker is started as
 *
 *	model_worker SEED OPERATIONS THREADS SHARED_OPERATIONS
 *
 * with the descriptors below. During the last SHARED_OPERATIONS, it also starts
 * processes that share its address space.
 */
#ifndef PERF_MMAP3_MODEL_H
#define PERF_MMAP3_MODEL_H

/*
 * A socket. At a checkpoint, when none of its tasks changes anything, the worker
 * sends the pid to be checked and waits for a byte.
 */
#define MODEL_CHECKPOINT_FD	100

/* File n is elf_memfd(n). */
#define MODEL_FIRST_FILE_FD	101
#define MODEL_FILES		3

#endif
