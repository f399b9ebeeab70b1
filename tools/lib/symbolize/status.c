// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The reasons for which an address has no name. */
#include <mmap3/symbols.h>

#include "util.h"

static const struct {
	const char *name, *reason;
} statuses[] = {
	[MMAP3_SYMBOL_OK] = { "ok", "resolved" },
	[MMAP3_SYMBOL_UNMAPPED] = { "unmapped", "the recording has no mapping at this address" },
	[MMAP3_SYMBOL_NOT_FOUND] = { "not_found", "the file was not found" },
	[MMAP3_SYMBOL_UNREADABLE] = { "unreadable", "no permission to read the file" },
	[MMAP3_SYMBOL_OTHER_ID] = { "other_build_id", "the file found has another build ID" },
	[MMAP3_SYMBOL_OTHER_INODE] = { "other_inode", "the file at this path is another inode" },
	[MMAP3_SYMBOL_CHANGED] = { "changed", "the file has changed since it was mapped" },
	[MMAP3_SYMBOL_SHARED_ID] = { "shared_build_id",
		"another file has the same build ID, and this one was not found" },
	[MMAP3_SYMBOL_NO_IDENTITY] = { "no_identity",
		"the recording has nothing to verify a file by (see --trust-paths)" },
	[MMAP3_SYMBOL_NOT_ELF] = { "not_elf", "the file is not ELF" },
	[MMAP3_SYMBOL_NO_LAYOUT] = { "no_layout",
		"only a debug file was found, and it does not tell the offsets" },
	[MMAP3_SYMBOL_STRIPPED] = { "stripped",
		"the file is stripped, and no debug file was found" },
	[MMAP3_SYMBOL_GAP] = { "no_symbol", "no symbol covers the address" },
	[MMAP3_SYMBOL_NO_PERF_MAP] = { "no_perf_map",
		"not a file, and there is no /tmp/perf-PID.map" },
	[MMAP3_SYMBOL_BAD_PERF_MAP] = { "bad_perf_map",
		"the perf map file has no line 'START SIZE name', in hex and ASCII or UTF-8" },
	[MMAP3_SYMBOL_STALE_PERF_MAP] = { "stale_perf_map",
		"the perf map file is older than the mapping, or is that of another process with this pid" },
	[MMAP3_SYMBOL_REUSED] = { "reused_address",
		"the perf map file gives the address several names" },
	[MMAP3_SYMBOL_OTHER_KERNEL] = { "other_kernel",
		"no symbols of the recorded kernel were found" },
	[MMAP3_SYMBOL_HIDDEN] = { "kernel_hidden",
		"kernel addresses are hidden (kernel.kptr_restrict)" },
	[MMAP3_SYMBOL_UNPROVEN] = { "unproven",
		"it has no build ID, and its inode and times are no proof here (see --trust-files)" },
	[MMAP3_SYMBOL_UNVERIFIED] = { "unverified",
		"a file of this name was found, but no build ID to verify it by (see --trust-paths)" },
	[MMAP3_SYMBOL_STALLED] = { "stalled", "a file system or a server did not answer" },
	[MMAP3_SYMBOL_NO_JITDUMP] = { "no_jitdump",
		"the process's jit-PID.dump was not found, or is another run's" },
	[MMAP3_SYMBOL_BAD_JITDUMP] = { "bad_jitdump", "the jitdump file is damaged" },
	[MMAP3_SYMBOL_CUT_JITDUMP] = { "cut_jitdump",
		"the jitdump file ends too early: report once its process has exited, or see --trust-paths" },
	[MMAP3_SYMBOL_JITDUMP_CLOCK] = { "jitdump_clock",
		"the jitdump file and the recording have different clocks (perf record needs -k mono)" },
	[MMAP3_SYMBOL_NOT_ARCHIVED] = { "not_archived", "the archive has nothing for this mapping" },
};

const char *mmap3_symbol_reason(unsigned int status)
{
	return status < ARRAY_SIZE(statuses) ? statuses[status].reason : "unknown reason";
}

const char *mmap3_symbol_status_name(unsigned int status)
{
	return status < ARRAY_SIZE(statuses) ? statuses[status].name : "unknown";
}
