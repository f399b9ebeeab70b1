// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The feature sections that we use, and the facts that they give. */
#include <stdio.h>

#include "features.h"
#include "internal.h"

int mmap3_info_set(struct mmap3_reader *r, const char *key, const char *value)
{
	for (struct info *info = r->infos; info < r->infos + MAX_INFOS; info++) {
		if (info->key && strcmp(info->key, key))
			continue;
		info->key = mmap3_string_intern(&r->machine.names, key);
		info->value = mmap3_string_intern(&r->machine.names, value);
		return info->key && info->value ? 0 : -ENOMEM;
	}
	return 0;
}

const char *mmap3_reader_info(const struct mmap3_reader *r, const char *key)
{
	for (size_t i = 0; i < MAX_INFOS && r->infos[i].key; i++)
		if (!strcmp(r->infos[i].key, key))
			return r->infos[i].value;
	return NULL;
}

/* Once a read has gone past the end, @at is NULL and all later reads fail. */
struct cursor {
	const char *at;
	size_t left;
};

static const void *get(struct cursor *c, __u64 size)
{
	const char *at = c->at;

	if (!at || size > c->left) {
		c->at = NULL;
		return NULL;
	}
	c->at += size;
	c->left -= size;
	return at;
}

static __u32 get_u32(struct cursor *c)
{
	const void *at = get(c, 4);
	__u32 value = 0;

	if (at)
		memcpy(&value, at, sizeof(value));
	return value;
}

static const char *get_string(struct cursor *c)
{
	__u32 size = get_u32(c);
	const char *s = get(c, size);

	if (s && string_at(s, size, 0))
		return s;
	c->at = NULL;
	return NULL;
}

static int parse_cmdline(struct mmap3_reader *r, struct cursor *c)
{
	/* The line fits: in the section, each word has a length and a NUL in place of the space. */
	char *line = calloc(1, c->left + 1), *end = line;
	const char *word;
	int err;

	if (!line)
		return -ENOMEM;
	for (__u32 n = get_u32(c); n && (word = get_string(c)); n--)
		end = stpcpy(stpcpy(end, end == line ? "" : " "), word);
	err = mmap3_info_set(r, "cmdline", line);
	free(line);
	return err;
}

static int parse_event_desc(struct mmap3_reader *r, struct cursor *c)
{
	__u32 nr = get_u32(c), attr_size = get_u32(c);
	int err = 0;

	for (__u32 i = 0; i < nr && i < r->nr_events && !err; i++) {
		const char *name;
		__u32 nr_ids;

		get(c, attr_size);
		nr_ids = get_u32(c);
		name = get_string(c);
		if (!get(c, nr_ids * 8ULL))
			break;
		err = mmap3_event_rename(r, r->events[i], name);
	}
	return err;
}

static int parse_clock(struct mmap3_reader *r, struct cursor *c)
{
	const void *at = get(c, sizeof(struct clock_data));
	struct clock_data data;
	char text[24];

	if (!at)
		return 0;
	memcpy(&data, at, sizeof(data));
	snprintf(text, sizeof(text), "%lld", (__s64)(data.wall_ns - data.clock_ns));
	return mmap3_info_set(r, "clock_offset", text);
}

int mmap3_build_id_add(struct mmap3_reader *r, const void *record, size_t size)
{
	struct build_id_fields fields;

	if (!mmap3_decode_build_id(record, size, &fields)) {
		mmap3_malformed(r, RECORD_BUILD_ID);
		return 0;
	}
	return mmap3_files_add_id(&r->machine.files, &fields);
}

static int parse_build_ids(struct mmap3_reader *r, struct cursor *c)
{
	struct perf_event_header header;
	int err = 0;

	while (!err && c->left >= sizeof(header)) {
		const void *record;

		memcpy(&header, c->at, sizeof(header));
		record = get(c, header.size < sizeof(header) ? ~0ULL : header.size);
		if (!record)
			break;
		err = mmap3_build_id_add(r, record, header.size);
	}
	return err;
}

static int parse(struct mmap3_reader *r, unsigned int feature, struct cursor *c)
{
	const char *value;

	switch (feature) {
	case FEATURE_BUILD_ID:
		return parse_build_ids(r, c);
	case FEATURE_CMDLINE:
		return parse_cmdline(r, c);
	case FEATURE_EVENT_DESC:
		return parse_event_desc(r, c);
	case FEATURE_CLOCK_DATA:
		return parse_clock(r, c);
	case FEATURE_DIR_FORMAT:
		/* Version 0 is that of --kcore, whose records are all in "data". */
		r->stream.has_parts = get_u32(c);
		if (!r->stream.has_parts || (r->stream.dir >= 0 && r->stream.seekable) || r->archive)
			return 0;
		return mmap3_fail(r, -ENOTSUP, "this is one part of what 'perf record --threads' wrote: %s",
				  "name its directory");
	}
	value = feature_key(feature) ? get_string(c) : NULL;
	return value ? mmap3_info_set(r, feature_key(feature), value) : 0;
}

int mmap3_feature_parse(struct mmap3_reader *r, unsigned int feature, const void *data, size_t size)
{
	struct cursor c = { data, size };
	int err = size ? parse(r, feature, &c) : 0;

	if (!c.at)
		mmap3_damage(r, "damaged: feature section %u is malformed", feature);
	return err;
}

int mmap3_feature_load(struct mmap3_reader *r, unsigned int feature, const void **data,
		       size_t *size)
{
	struct feature_blob *blob = &r->features[feature];

	if (!blob->present || blob->section.size > MAX_FEATURE_SIZE)
		return 0;
	if (!blob->data) {
		int err;

		blob->data = malloc(blob->section.size + 1);
		if (!blob->data)
			return -ENOMEM;
		err = mmap3_input_pread(r, blob->data, blob->section.size, blob->section.offset);
		blob->present = !err;
		if (err)
			return err;
	}
	*data = blob->data;
	*size = blob->section.size;
	return 1;
}

void mmap3_features_free(struct mmap3_reader *r)
{
	for (size_t i = 0; i < NR_FEATURES; i++)
		free(r->features[i].data);
}
