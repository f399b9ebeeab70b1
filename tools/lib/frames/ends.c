// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The reasons for which a stack ends early. */
#include <mmap3/frames.h>

#include "util.h"

struct wording {
	const char *name, *label, *reason;
};

static const struct wording ends[] = {
	[MMAP3_END_NONE] = { "whole", "[whole]", "the stack is whole" },
	[MMAP3_END_DEFERRED] = { "deferred", "[deferred callers missing]",
		"the record with the callers in user space was lost, or came after the recording's end" },
	[MMAP3_END_BAD_FRAME_POINTER] = { "bad_frame_pointer", "[broken frame pointer]",
		"the chain of frame pointers leaves the code: record with --call-graph dwarf" },
	[MMAP3_END_CHAIN_LIMIT] = { "chain_limit", "[call chain too long]",
		"the kernel cut the call chain: raise kernel.perf_event_max_stack" },
	[MMAP3_END_SMALL_DUMP] = { "small_dump", "[stack dump too small]",
		"the stack is deeper than its dump: raise SIZE in --call-graph dwarf,SIZE, up to 65528" },
	[MMAP3_END_UNREAD_STACK] = { "unread_stack", "[stack not in memory]",
		"the kernel stopped copying at a page of the stack that was not in memory" },
	[MMAP3_END_OTHER_STACK] = { "other_stack", "[callers on another stack]",
		"the callers are on another stack, as with sigaltstack() or in Go's runtime" },
	[MMAP3_END_NO_DUMP] = { "no_dump", "[no stack dump]",
		"the sample has no stack dump, as during an exec or an exit" },
	[MMAP3_END_DAMAGED_DUMP] = { "damaged_dump", "[damaged stack dump]",
		"the registers or the stack dump do not fit into their sample" },
	[MMAP3_END_OTHER_ARCH] = { "other_arch", "[architecture not unwound]",
		"only 64-bit programs for x86-64 and arm64 are unwound: use -g and frame pointers" },
	[MMAP3_END_NO_FILE] = { "no_file", "[no file to unwind by]",
		"no verified file was found for the last function, and so no unwind table" },
	[MMAP3_END_NO_RULE] = { "no_rule", "[no unwind information]",
		"the last function has no unwind table, and its code does not show where its caller is" },
	[MMAP3_END_DAMAGED_TABLE] = { "damaged_table", "[damaged unwind table]",
		"the unwind table of the last function is damaged, or exceeds a limit" },
	[MMAP3_END_BAD_CALLER] = { "bad_caller", "[caller not in code]",
		"the stack has no return address where the last function should have one" },
};

static const struct wording *wording_of(unsigned int end)
{
	static const struct wording unknown = { "unknown", "[unknown]", "unknown reason" };

	return end < ARRAY_SIZE(ends) ? &ends[end] : &unknown;
}

const char *mmap3_stack_end_name(unsigned int end)
{
	return wording_of(end)->name;
}

const char *mmap3_stack_end_label(unsigned int end)
{
	return wording_of(end)->label;
}

const char *mmap3_stack_end_reason(unsigned int end)
{
	return wording_of(end)->reason;
}
