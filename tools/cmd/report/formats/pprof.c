// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The pprof format. Numbers are those of its profile.proto; IDs are our indices plus 1. */
#include "gzip.h"
#include "protobuf.h"
#include "writers.h"

enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION,
	PROFILE_FUNCTION, PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD, PROFILE_COMMENT, PROFILE_DEFAULT_SAMPLE_TYPE,
};

enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING, LABEL_NUMBER };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };

enum {
	MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE,
	MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS,
};

/* A pprof function has one source file. Code that was inlined from another needs its own. */
struct pprof_function {
	__u32 function, source;
};

/*
 * @top is the outermost message. It has no length field, and so can be written to @out in pieces.
 * @outer, @inner and @packed are scratch space.
 */
struct pprof {
	const struct profile *p;
	FILE *out;
	struct message top, outer, inner, packed;
	__u32 end_locations[UINT8_MAX + 1];

	TABLE(char *) strings;
	TABLE(struct pprof_function) functions;
};

static void drain(struct pprof *pp)
{
	fwrite(pp->top.bytes, 1, pp->top.len, pp->out);
	pp->top.len = 0;
}

static void emit(struct pprof *pp, unsigned int field)
{
	message_nest(&pp->top, field, &pp->outer);
	drain(pp);
}

static bool same_string(char * const *a, char * const *b)
{
	return !strcmp(*a, *b);
}

/* Takes over @text, which must be UTF-8, and returns its place in the string table. */
static __u32 own_string(struct pprof *pp, char *text)
{
	size_t nr = pp->strings.nr;
	__u32 index = intern_index(&pp->strings, hash_string(0, text), same_string, &text);

	if (index == nr)
		message_bytes(&pp->top, PROFILE_STRING, text, strlen(text));
	else
		free(text);
	return index;
}

static __u32 string(struct pprof *pp, const char *text)
{
	return own_string(pp, escaped(text ?: ""));
}

static __u32 emit_type(struct pprof *pp, unsigned int field, const char *type, const char *unit)
{
	message_number(&pp->outer, VALUE_TYPE, string(pp, type));
	message_number(&pp->outer, VALUE_UNIT, string(pp, unit));
	emit(pp, field);
	return string(pp, type);
}

/* If the recording does not tell the time of day, it is taken to have ended when it was written. */
static void emit_times(struct pprof *pp)
{
	const struct profile *p = pp->p;
	const char *offset = mmap3_reader_info(p->reader, "clock_offset");
	__u64 ended = recording_date(p);

	if (!p->times.last)
		return;
	if (offset)
		message_number(&pp->top, PROFILE_TIME, p->times.first + strtoll(offset, NULL, 10));
	else if (ended)
		message_number(&pp->top, PROFILE_TIME, ended - (p->all_times.last - p->times.first));
	message_number(&pp->top, PROFILE_DURATION, p->times.last - p->times.first);
}

static void emit_head(struct pprof *pp)
{
	const struct profile *p = pp->p;
	const struct mmap3_event *event = p->total.event;
	const char *type = event ? event->name : "events", *unit = "count";
	struct message *top = &pp->top;
	__u32 samples, period;

	if (is_clock(event)) {
		type = "cpu";
		unit = "nanoseconds";
	}
	/* The string table must start with the empty string. */
	string(pp, "");
	samples = emit_type(pp, PROFILE_SAMPLE_TYPE, "samples", "count");
	period = emit_type(pp, PROFILE_SAMPLE_TYPE, type, unit);
	message_number(top, PROFILE_DEFAULT_SAMPLE_TYPE, p->opts->by_samples ? samples : period);
	emit_type(pp, PROFILE_PERIOD_TYPE, type, unit);
	message_number(top, PROFILE_PERIOD,
		       p->total.counts.period / (p->total.counts.samples ?: 1));

	emit_times(pp);

	message_number(top, PROFILE_COMMENT, own_string(pp, profile_summary(p)));
	for (size_t i = 0; i < p->nr_notes; i++)
		message_number(top, PROFILE_COMMENT, string(pp, p->notes[i]));
	table_for_each(unresolved, &p->unresolved) {
		char *line = unresolved_line(p, unresolved);

		/* pprof shows a comment that begins with # only when asked. */
		message_number(top, PROFILE_COMMENT,
			       own_string(pp, format_string("# unresolved: %s", line)));
		free(line);
	}
}

static const struct object *object_of(const struct profile *p, const struct frame *frame)
{
	return &p->objects.items[p->functions.items[frame->function].object];
}

static void emit_mapping(struct pprof *pp, const struct frame *frame)
{
	const struct mmap3_map *map = &pp->p->regions.items[frame->region].map;
	const struct object *object = object_of(pp->p, frame);

	message_number(&pp->outer, MAPPING_ID, frame->region + 1);
	message_number(&pp->outer, MAPPING_START, map->start);
	message_number(&pp->outer, MAPPING_LIMIT, map->end);
	message_number(&pp->outer, MAPPING_OFFSET, map->pgoff);
	message_number(&pp->outer, MAPPING_FILE, string(pp, object_path(object)));
	message_number(&pp->outer, MAPPING_BUILD_ID, string(pp, object->build_id));
	/* Set even if we found no names, or pprof would read unverified ones from the path. */
	message_number(&pp->outer, MAPPING_HAS_FUNCTIONS, true);
	emit(pp, PROFILE_MAPPING);
}

static bool is_program(const struct object *object)
{
	return object->file && !object_is_kernel(object) && object_path(object)[0] == '/' &&
	       !strstr(object_name(object), ".so");
}

/* A frame in the program that has the most samples, if there is one. */
static const struct frame *busiest_program(const struct profile *p)
{
	__u64 most = 0, *samples = must(calloc(p->objects.nr + 1, sizeof(*samples)));
	const struct frame *busiest = NULL;

	table_for_each(stack, &p->stacks) {
		const struct frame *leaf = stack_frame(p, stack, 0);
		__u64 *sum = &samples[object_of(p, leaf) - p->objects.items];

		*sum += stack->counts.samples;
		if (*sum > most && is_program(object_of(p, leaf))) {
			most = *sum;
			busiest = leaf;
		}
	}
	free(samples);
	return busiest;
}

/* pprof names the profile after the first mapping. */
static void emit_mappings(struct pprof *pp)
{
	const struct profile *p = pp->p;
	const struct frame *first = busiest_program(p);
	bool *done = must(calloc(p->regions.nr + 1, sizeof(*done)));

	if (first) {
		emit_mapping(pp, first);
		done[first->region] = true;
	}
	table_for_each(frame, &p->frames) {
		if (!done[frame->region] && object_of(p, frame)->file)
			emit_mapping(pp, frame);
		done[frame->region] = true;
	}
	free(done);
}

static bool same_function(const struct pprof_function *a, const struct pprof_function *b)
{
	return a->function == b->function && a->source == b->source;
}

static __u32 function_id(struct pprof *pp, const struct frame *frame)
{
	const struct function *function = &pp->p->functions.items[frame->function];
	struct pprof_function key = { frame->function, string(pp, frame->source) };
	size_t nr = pp->functions.nr;
	__u32 index;

	index = intern_index(&pp->functions, hash_add(key.function, (__u64)key.source << 32),
			     same_function, &key);
	if (index == nr) {
		message_number(&pp->outer, FUNCTION_ID, index + 1);
		message_number(&pp->outer, FUNCTION_NAME,
			       own_string(pp, must(strdup(function->label))));
		message_number(&pp->outer, FUNCTION_SYSTEM_NAME, string(pp, function->raw_name));
		message_number(&pp->outer, FUNCTION_FILE, key.source);
		emit(pp, PROFILE_FUNCTION);
	}
	return index + 1;
}

/* A location has a line for each function at its address, innermost first. Those are emitted before. */
static void emit_location(struct pprof *pp, const struct frame *frame)
{
	__u32 ids[UINT8_MAX + 1];

	for (unsigned int i = 0; i <= frame->nr_inlined; i++)
		ids[i] = function_id(pp, frame_part(pp->p, frame, i));

	message_number(&pp->outer, LOCATION_ID, frame - pp->p->frames.items + 1);
	if (object_of(pp->p, frame)->file)
		message_number(&pp->outer, LOCATION_MAPPING, frame->region + 1);
	message_number(&pp->outer, LOCATION_ADDRESS, frame->addr);
	for (unsigned int i = 0; i <= frame->nr_inlined; i++) {
		message_number(&pp->inner, LINE_FUNCTION, ids[i]);
		message_number(&pp->inner, LINE_NUMBER, frame_part(pp->p, frame, i)->line);
		message_nest(&pp->outer, LOCATION_LINE, &pp->inner);
	}
	emit(pp, PROFILE_LOCATION);
}

/* Each reason for which stacks end early gets a function and a location, after all the others. */
static void emit_ends(struct pprof *pp)
{
	__u32 nr = 0;

	table_for_each(early, &pp->p->early_ends) {
		__u32 function = pp->functions.nr + nr + 1;

		if (pp->end_locations[early->end])
			continue;
		pp->end_locations[early->end] = pp->p->frames.nr + ++nr;
		message_number(&pp->outer, FUNCTION_ID, function);
		message_number(&pp->outer, FUNCTION_NAME, string(pp, mmap3_stack_end_label(early->end)));
		emit(pp, PROFILE_FUNCTION);

		message_number(&pp->inner, LINE_FUNCTION, function);
		message_number(&pp->outer, LOCATION_ID, pp->end_locations[early->end]);
		message_nest(&pp->outer, LOCATION_LINE, &pp->inner);
		emit(pp, PROFILE_LOCATION);
	}
}

static void add_label(struct pprof *pp, const char *key, unsigned int field, __u64 value)
{
	message_number(&pp->inner, LABEL_KEY, string(pp, key));
	message_number(&pp->inner, field, value);
	message_nest(&pp->outer, SAMPLE_LABEL, &pp->inner);
}

static void emit_sample(struct pprof *pp, const struct stack *stack)
{
	for (unsigned int level = 0; level < stack->depth; level++)
		message_varint(&pp->packed, pp->p->chains[stack->first + level] + 1);
	if (stack->end)
		message_varint(&pp->packed, pp->end_locations[stack->end]);
	message_nest(&pp->outer, SAMPLE_LOCATION, &pp->packed);
	message_varint(&pp->packed, stack->counts.samples);
	message_varint(&pp->packed, stack->counts.period);
	message_nest(&pp->outer, SAMPLE_VALUE, &pp->packed);

	add_label(pp, "comm", LABEL_STRING, own_string(pp, stack_comm(stack)));
	add_label(pp, "pid", LABEL_NUMBER, (__s32)stack->pid);
	add_label(pp, "tid", LABEL_NUMBER, (__s32)stack->tid);
	if (stack->doubtful)
		add_label(pp, "doubtful", LABEL_STRING, string(pp, "true"));
	emit(pp, PROFILE_SAMPLE);
}

void write_pprof(const struct profile *p, FILE *out)
{
	struct pprof pp = { .p = p, .out = gzip_open(out) };

	emit_head(&pp);
	emit_mappings(&pp);
	table_for_each(frame, &p->frames)
		emit_location(&pp, frame);
	emit_ends(&pp);
	table_for_each(stack, &p->stacks)
		emit_sample(&pp, stack);
	drain(&pp);
	fclose(pp.out);

	table_for_each(text, &pp.strings)
		free(*text);
	table_free(&pp.strings);
	table_free(&pp.functions);
	free(pp.top.bytes);
	free(pp.outer.bytes);
	free(pp.inner.bytes);
	free(pp.packed.bytes);
}
