// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * What a recording says of its events and its machine. Each fact is written
 * twice: as a feature for perf, and as a note, which outlives a killed recorder.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "internal.h"

static void put_u32(struct bytes *b, __u32 value)
{
	mmap3_bytes_add(b, &value, sizeof(value));
}

static void put_string(struct bytes *b, const char *s)
{
	size_t len = strlen(s), size = ALIGN(len + 1, 64);

	put_u32(b, size);
	mmap3_bytes_add(b, s, len);
	mmap3_bytes_add(b, NULL, size - len);
}

int mmap3_writer_set_feature(struct mmap3_writer *w, unsigned int feature, const void *data,
			     size_t size)
{
	if (w->begun || feature >= NR_FEATURES)
		return -EINVAL;
	w->features[feature].size = 0;
	mmap3_bytes_add(&w->features[feature], data, size);
	return w->features[feature].failed ? -ENOMEM : 0;
}

int mmap3_writer_set_info(struct mmap3_writer *w, const char *key, const char *value)
{
	struct note note = new_note(NOTE_INFO, 0);

	if (w->begun)
		return -EINVAL;
	if (!w->plain)
		mmap3_bytes_record(&w->infos, &note, sizeof(note), key, value, 0);

	for (unsigned int i = FEATURE_HOSTNAME; i <= FEATURE_CMDLINE; i++) {
		if (strcmp(key, i == FEATURE_CMDLINE ? "cmdline" : feature_key(i) ?: ""))
			continue;
		w->features[i].size = 0;
		if (i == FEATURE_CMDLINE)
			put_u32(&w->features[i], 1);
		put_string(&w->features[i], value);
	}
	return w->infos.failed ? -ENOMEM : 0;
}

static void set_number(struct mmap3_writer *w, const char *key, __s64 value)
{
	char text[24];

	snprintf(text, sizeof(text), "%lld", value);
	mmap3_writer_set_info(w, key, text);
}

static __u64 to_ns(struct timespec ts)
{
	return ts.tv_sec * 1000000000ULL + ts.tv_nsec;
}

static void describe_clock(struct mmap3_writer *w)
{
	const struct perf_event_attr *attr = (void *)w->events[0].attr.data;
	struct timespec wall, now, resolution;
	struct clock_data data;
	__u64 ns;

	if (!attr->use_clockid || w->events[0].attr.size < PERF_ATTR_SIZE_VER3 ||
	    clock_getres(attr->clockid, &resolution) || clock_gettime(CLOCK_REALTIME, &wall) ||
	    clock_gettime(attr->clockid, &now))
		return;

	data = (struct clock_data){ 1, attr->clockid, to_ns(wall), to_ns(now) };
	ns = to_ns(resolution);
	mmap3_writer_set_feature(w, FEATURE_CLOCKID, &ns, sizeof(ns));
	mmap3_writer_set_feature(w, FEATURE_CLOCK_DATA, &data, sizeof(data));
	set_number(w, "clock_offset", data.wall_ns - data.clock_ns);
}

static void describe_machine(struct mmap3_writer *w)
{
	__u32 cpus[2] = { sysconf(_SC_NPROCESSORS_CONF), sysconf(_SC_NPROCESSORS_ONLN) };
	int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
	char boot_id[37] = "";
	struct utsname uts;

	mmap3_writer_set_info(w, "version", "mmap3 " MMAP3_VERSION);
	mmap3_writer_set_feature(w, FEATURE_NRCPUS, cpus, sizeof(cpus));
	if (!uname(&uts)) {
		mmap3_writer_set_info(w, "hostname", uts.nodename);
		mmap3_writer_set_info(w, "osrelease", uts.release);
		mmap3_writer_set_info(w, "arch", uts.machine);
	}
	if (fd < 0)
		return;
	if (read(fd, boot_id, sizeof(boot_id) - 1) > 0)
		mmap3_writer_set_info(w, "boot_id", boot_id);
	close(fd);
}

void mmap3_writer_put_attr(const struct mmap3_writer *w, struct bytes *b, size_t index)
{
	const struct bytes *attr = &w->events[index].attr;

	mmap3_bytes_add(b, attr->data, offsetof(struct perf_event_attr, size));
	put_u32(b, w->attr_size);
	mmap3_bytes_add(b, attr->data + 8, attr->size - 8);
	mmap3_bytes_add(b, NULL, w->attr_size - attr->size);
}

static void describe_events(struct mmap3_writer *w)
{
	struct bytes *desc = &w->features[FEATURE_EVENT_DESC];

	desc->size = 0;
	put_u32(desc, w->nr_events);
	put_u32(desc, w->attr_size);
	for (size_t i = 0; i < w->nr_events; i++) {
		const struct writer_event *e = &w->events[i];
		char key[32];

		mmap3_writer_put_attr(w, desc, i);
		put_u32(desc, e->ids.size / 8);
		put_string(desc, e->name);
		mmap3_bytes_add(desc, e->ids.data, e->ids.size);

		snprintf(key, sizeof(key), "event.%zu", i);
		mmap3_writer_set_info(w, key, e->name);
	}
}

int mmap3_writer_describe(struct mmap3_writer *w)
{
	struct bytes callers = w->infos;
	bool failed;

	/* The versions come first: a reader must know them to trust the rest. */
	w->infos = (struct bytes){};
	set_number(w, "format", FORMAT_VERSION);
	set_number(w, "abi", PERF_MMAP3_ABI_REVISION);
	describe_events(w);
	if (!w->plain) {
		describe_machine(w);
		describe_clock(w);
	}
	mmap3_bytes_add(&w->infos, callers.data, callers.size);
	free(callers.data);

	failed = callers.failed || w->infos.failed;
	for (size_t i = 0; i < NR_FEATURES; i++)
		failed |= w->features[i].failed;
	return failed ? -ENOMEM : 0;
}
