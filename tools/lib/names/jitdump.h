/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * jit-PID.dump, in which a JIT compiler logs each function that it generates or moves, with
 * the time and the code. The format is in perf's jitdump-specification.txt.
 */
#ifndef MMAP3_NAMES_JITDUMP_H
#define MMAP3_NAMES_JITDUMP_H

#include "base/bytes.h"
#include "symtab.h"
#include "timeline.h"

#define JITDUMP_HEADER_SIZE	40

/* As the @bytes of a function */
#define NO_BYTES		(~0ULL)

/*
 * Functions share addresses, so each has a range of its own in a symbol table, from @symbol on.
 * @bytes is the offset of its instructions among those that were read.
 */
struct jit_function {
	__u64 symbol, size, bytes;
};

/**
 * struct jitdump - zero it before reading
 * @timeline: the item of each of its entries is an index into @functions
 * @pid: what the runtime takes for its own
 * @first_time: with @last_time, those of the intact records; both are 0 without any
 * @cpu_clock: the times are the CPU's cycles
 * @cut: the file ends within a record, or where a buffer would
 * @damaged: it goes on with something that is no record
 */
struct jitdump {
	struct timeline timeline;
	struct jit_function *functions;
	size_t nr_functions, functions_capacity;
	struct bytes code;
	__u64 first_time, last_time;
	__u32 pid, machine;
	bool cpu_clock, cut, damaged;
};

/* Read the intact beginning, with the names going into @tab. Fails only with -ENOMEM. */
int mmap3_jitdump_read(struct jitdump *dump, struct symtab *tab, int fd, bool with_code);
void mmap3_jitdump_release(struct jitdump *dump);

#endif /* MMAP3_NAMES_JITDUMP_H */
