// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "clock.h"
#include "kind.h"
#include "recording.h"
#include "system/event-clock.h"
#include "system/kernel.h"

/* Whether the reader is fed from the caller's rings. It then reads no file, and names no host. */
static bool is_live(const struct mmap3_reader *reader)
{
	return !mmap3_reader_stats(reader)->bytes_read && !mmap3_reader_info(reader, "hostname");
}

__u64 mmap3_time_of_day(const struct mmap3_reader *reader, __u64 time)
{
	const char *offset = mmap3_reader_info(reader, "clock_offset");
	const struct mmap3_event *event = mmap3_reader_event(reader, 0);

	if (time && offset)
		return time + strtoll(offset, NULL, 10);
	if (time && event && event->attr->use_clockid && is_live(reader))
		return time + clock_ns(CLOCK_REALTIME) - mmap3_sys_event_time(event->attr->clockid);
	return 0;
}

const char *mmap3_recorded_boot_id(const struct mmap3_reader *reader)
{
	return mmap3_reader_info(reader, "boot_id") ?: "";
}

bool mmap3_recorded_on_this_boot(const struct mmap3_reader *reader)
{
	char boot_id[BOOT_ID_SIZE];

	mmap3_sys_boot_id(boot_id);
	return is_live(reader) || (boot_id[0] && !strcmp(boot_id, mmap3_recorded_boot_id(reader)));
}

bool mmap3_recorded_on_this_host(const struct mmap3_reader *reader)
{
	const char *host = mmap3_reader_info(reader, "hostname");
	struct utsname uts;

	return mmap3_recorded_on_this_boot(reader) ||
	       (host && !mmap3_sys_uname(&uts) && !strcmp(host, uts.nodename));
}

bool mmap3_recorded_here(const struct mmap3_reader *reader)
{
	if (*mmap3_recorded_boot_id(reader))
		return mmap3_recorded_on_this_boot(reader);
	return mmap3_recorded_on_this_host(reader);
}

bool mmap3_recorded_stack_dumps(const struct mmap3_reader *reader)
{
	const struct mmap3_event *event;

	for (unsigned int i = 0; (event = mmap3_reader_event(reader, i)); i++)
		if (event->attr->sample_type & PERF_SAMPLE_STACK_USER)
			return true;
	return false;
}

const struct mmap3_file *mmap3_recorded_kernel(const struct mmap3_reader *reader)
{
	const struct mmap3_file *file;

	for (unsigned int i = 0; (file = mmap3_reader_file(reader, i)); i++) {
		if (mmap3_kind_of_code(file) == CODE_KERNEL)
			break;
	}
	return file;
}
