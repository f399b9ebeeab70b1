// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "clock.h"
#include "map-owner.h"
#include "recording.h"
#include "system/event-clock.h"
#include "system/perf-map.h"

/* A file's time may lag by a timer tick, and by more if that tick is late. */
#define FILE_TIME_LAG_NS	(20 * NSEC_PER_MSEC)

/* Another process got the pid at @time. */
static void end_life(struct map_owner *owner, __u64 time)
{
	owner->life.until = min(owner->life.until, time - 1);
	owner->written.until = min(owner->written.until, time - FILE_TIME_LAG_NS);
	if (owner->exited)
		owner->written.until = min(owner->written.until, owner->exited);
}

/*
 * The recording's clock stands still during a suspend. So @time is converted by the present
 * offset of the clocks, which can make it too late, but never too early.
 */
static void compare_with_running(const struct mmap3_reader *reader, __u64 time, struct map_owner *owner)
{
	const struct mmap3_event *event = mmap3_reader_event(reader, 0);
	__u64 started;

	if (!owner->alive || !event || !event->attr->use_clockid || !mmap3_recorded_on_this_boot(reader))
		return;
	started = mmap3_process_start_time(owner->use.pid);
	time += clock_ns(CLOCK_REALTIME) - mmap3_sys_event_time(event->attr->clockid);
	if (started > time + PROCESS_START_SLACK_NS)
		end_life(owner, started);
	else if (!owner->exited && !owner->use.reused)
		owner->running_since = started;
}

struct map_owner mmap3_map_owner(const struct mmap3_reader *reader, const struct maker *maker)
{
	struct pid_use use = mmap3_reader_pid_use(reader, maker);
	__u64 previous_end = mmap3_time_of_day(reader, use.previous_end);
	__u64 reused = mmap3_time_of_day(reader, use.reused);
	struct map_owner owner = {
		.use = use,
		.alive = mmap3_time_of_day(reader, maker->time),
		.exited = mmap3_time_of_day(reader, use.exited),
		.life = { mmap3_time_of_day(reader, use.forked), ~0ULL },
		.written = ALL_TIME,
	};

	if (owner.life.since)
		owner.written.since = max(owner.life.since - FILE_TIME_LAG_NS, previous_end + 1);
	/* Without a time of day, the file has to be taken for that of the pid's last process. */
	if (reused)
		end_life(&owner, reused);
	else if (use.reused)
		owner.written.until = 0;
	compare_with_running(reader, maker->time, &owner);
	return owner;
}

/* A copy whose span reaches into another process's life was made without telling the two apart. */
bool mmap3_owns_copy(const struct map_owner *owner, struct span span)
{
	if (owner->use.previous_end && span.since < owner->life.since)
		return false;
	return !owner->use.reused || span.until <= owner->life.until;
}
