// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * What a recording says of its events and its machine. Each fact is written
 * twice: as a feature section for perf, and as a note. The sections are at the end
 * of a file, so only the notes are there if the recorder is killed.
 */
#include <stdio.h>

#include "clock.h"
#include "internal.h"
#include "system/cpus.h"
#include "system/event-clock.h"
#include "system/kernel.h"
#include "system/process.h"

static void put_u32(struct bytes *b, __u32 value)
{
	bytes_add(b, &value, sizeof(value));
}

/* In a feature section, a string has its size before it and is padded to 64 bytes. */
static void put_string(struct bytes *b, const char *s)
{
	size_t len = strlen(s), size = ALIGN(len + 1, 64);

	put_u32(b, size);
	bytes_add(b, s, len);
	bytes_add(b, NULL, size - len);
}

int mmap3_writer_set_feature(struct mmap3_writer *w, unsigned int feature, const void *data,
			     size_t size)
{
	if ((w->begun && w->pipe) || feature >= NR_FEATURES)
		return -EINVAL;
	w->features[feature].size = 0;
	bytes_add(&w->features[feature], data, size);
	return w->features[feature].failed ? -ENOMEM : 0;
}

/* If perf has a feature section for the fact, set that. */
static void set_as_feature(struct mmap3_writer *w, const char *key, const char *value)
{
	if (!strcmp(key, "cmdline")) {
		/* It is a list of words, and gets the whole line as its only word. */
		w->features[FEATURE_CMDLINE].size = 0;
		put_u32(&w->features[FEATURE_CMDLINE], 1);
		put_string(&w->features[FEATURE_CMDLINE], value);
		return;
	}
	for (unsigned int i = FEATURE_HOSTNAME; feature_key(i); i++) {
		if (strcmp(key, feature_key(i)))
			continue;
		w->features[i].size = 0;
		put_string(&w->features[i], value);
	}
}

int mmap3_writer_set_info(struct mmap3_writer *w, const char *key, const char *value)
{
	const struct mmap3_note note = { .kind = MMAP3_NOTE_INFO, .key = key, .value = value };

	if (w->begun)
		return -EINVAL;
	if (!w->plain)
		mmap3_encode_note(&w->infos, 0, &note);
	set_as_feature(w, key, value);
	return w->infos.failed ? -ENOMEM : 0;
}

static void set_number(struct mmap3_writer *w, const char *key, __s64 value)
{
	char text[24];

	snprintf(text, sizeof(text), "%lld", value);
	mmap3_writer_set_info(w, key, text);
}

static void describe_clock(struct mmap3_writer *w)
{
	const struct perf_event_attr *attr = first_attr(w);
	struct timespec resolution;
	struct clock_data data;
	__u64 ns;

	if (!attr->use_clockid || w->events[0].attr.size < PERF_ATTR_SIZE_VER3 ||
	    clock_getres(attr->clockid, &resolution))
		return;

	data = (struct clock_data){ .version = 1, .clockid = attr->clockid };
	data.clock_ns = mmap3_sys_event_time(attr->clockid);
	data.wall_ns = clock_ns(CLOCK_REALTIME);
	ns = timespec_ns(resolution);
	mmap3_writer_set_feature(w, FEATURE_CLOCKID, &ns, sizeof(ns));
	mmap3_writer_set_feature(w, FEATURE_CLOCK_DATA, &data, sizeof(data));
	w->clock_offset = data.wall_ns - data.clock_ns;
	set_number(w, "clock_offset", w->clock_offset);
}

__u64 mmap3_writer_clock_offset(const struct mmap3_writer *w)
{
	return w->clock_offset;
}

static void describe_machine(struct mmap3_writer *w)
{
	char boot_id[BOOT_ID_SIZE];
	struct utsname uts;
	__u32 cpus[2];

	mmap3_writer_set_info(w, "version", "mmap3 " MMAP3_VERSION);
	mmap3_sys_count_cpus(&cpus[0], &cpus[1]);
	mmap3_writer_set_feature(w, FEATURE_NRCPUS, cpus, sizeof(cpus));
	if (!mmap3_sys_uname(&uts)) {
		mmap3_writer_set_info(w, "hostname", uts.nodename);
		mmap3_writer_set_info(w, "osrelease", uts.release);
		mmap3_writer_set_info(w, "arch", uts.machine);
	}
	mmap3_sys_boot_id(boot_id);
	if (*boot_id)
		mmap3_writer_set_info(w, "boot_id", boot_id);
	if (mmap3_proc_in_nested_namespace())
		mmap3_writer_set_info(w, "pid_namespace", "nested");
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

		bytes_add(desc, e->attr.data, e->attr.size);
		put_u32(desc, e->ids.size / 8);
		put_string(desc, e->name);
		bytes_add(desc, e->ids.data, e->ids.size);

		snprintf(key, sizeof(key), "event.%zu", i);
		mmap3_writer_set_info(w, key, e->name);
	}
}

int mmap3_writer_describe(struct mmap3_writer *w)
{
	struct bytes from_caller = w->infos;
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
	bytes_add(&w->infos, from_caller.data, from_caller.size);
	free(from_caller.data);

	failed = from_caller.failed || w->infos.failed;
	for (size_t i = 0; i < NR_FEATURES; i++)
		failed |= w->features[i].failed;
	return failed ? -ENOMEM : 0;
}
