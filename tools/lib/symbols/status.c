// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The reasons for which an address has no name. */
#include <mmap3/symbols.h>

#include "util.h"

#define STATUS(id, name, reason)	[MMAP3_SYMBOL_##id] = { name, reason }

static const struct {
	const char *name, *reason;
} statuses[] = {
	STATUS(OK, "ok", "resolved"),
	STATUS(UNMAPPED, "unmapped", "the recording has no mapping at this address"),
	STATUS(NOT_FOUND, "not_found", "the file was not found"),
	STATUS(UNREADABLE, "unreadable", "no permission to read the file"),
	STATUS(OTHER_ID, "other_build_id", "the file found has another build ID"),
	STATUS(OTHER_INODE, "other_inode", "the file at this path is another inode"),
	STATUS(CHANGED, "changed", "the file has changed since it was mapped"),
	STATUS(SHARED_ID, "shared_build_id",
	       "another file has the same build ID, and this one was not found"),
	STATUS(NO_IDENTITY, "no_identity", "the recording has nothing to verify a file by"),
	STATUS(NOT_ELF, "not_elf", "the file is not ELF"),
	STATUS(NO_LAYOUT, "no_layout",
	       "only a debug file was found, and it does not tell the offsets"),
	STATUS(STRIPPED, "stripped", "the file is stripped, and no debug file was found"),
	STATUS(GAP, "no_symbol", "no symbol covers the address"),
	STATUS(NO_PERF_MAP, "no_perf_map", "not a file, and there is no /tmp/perf-PID.map"),
	STATUS(BAD_PERF_MAP, "bad_perf_map",
	       "the perf map file has no line 'START SIZE name', in hex and ASCII or UTF-8"),
	STATUS(STALE_PERF_MAP, "stale_perf_map", "the perf map file is older than the mapping"),
	STATUS(REUSED, "reused_address", "the perf map file gives the address several names"),
	STATUS(OTHER_KERNEL, "other_kernel", "no symbols of the recorded kernel were found"),
	STATUS(HIDDEN, "kernel_hidden", "kernel addresses are hidden (kernel.kptr_restrict)"),
};

const char *mmap3_symbol_reason(unsigned int status)
{
	return status < ARRAY_SIZE(statuses) ? statuses[status].reason : "unknown reason";
}

const char *mmap3_symbol_status_name(unsigned int status)
{
	return status < ARRAY_SIZE(statuses) ? statuses[status].name : "unknown";
}
