// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The text of "perf script". The widths and blanks are perf's, since other tools parse them. */
#include "clock.h"
#include "writers.h"

/* @paths and @events have the escaped name of each object and event. */
struct script {
	const struct profile *p;
	const struct script_settings *opts;
	char **paths, **events;
	int event_width;
	FILE *out;
};

static bool shows(const struct script *s, enum script_field field)
{
	return s->opts->fields & 1U << field;
}

static void put_header(const struct script *s)
{
	static const char * const facts[][2] = {
		{ "hostname", "hostname" }, { "osrelease", "os release" }, { "version", "perf version" },
		{ "arch", "arch" }, { "cmdline", "cmdline" },
	};
	const struct profile *p = s->p;

	fputs("# ========\n", s->out);
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		const char *value = mmap3_reader_info(p->reader, facts[i][0]);

		if (!value)
			continue;
		fprintf(s->out, "# %s : ", facts[i][1]);
		put_text(s->out, value);
		putc('\n', s->out);
	}
	for (size_t i = 0; i < p->nr_events; i++)
		fprintf(s->out, "# event : name = %s\n", s->events[i]);
	fprintf(s->out, "# time of first sample : " SECONDS_FORMAT "\n", SECONDS(p->all_times.first));
	fprintf(s->out, "# time of last sample : " SECONDS_FORMAT "\n", SECONDS(p->all_times.last));
	fputs("# ========\n#\n", s->out);
}

static void put_thread(const struct script *s, const struct stack *stack, bool has_chain)
{
	if (shows(s, FIELD_COMM)) {
		char *comm = stack->comm && *stack->comm ? escaped(stack->comm) : format_string(":%d", (int)stack->tid);

		fprintf(s->out, "%*s ", has_chain ? 0 : 16, comm);
		free(comm);
	}
	if (shows(s, FIELD_PID) && shows(s, FIELD_TID))
		fprintf(s->out, "%7d/%-7d ", (int)stack->pid, (int)stack->tid);
	else if (shows(s, FIELD_PID) || shows(s, FIELD_TID))
		fprintf(s->out, "%7d ", (int)(shows(s, FIELD_PID) ? stack->pid : stack->tid));
}

static void put_event(const struct script *s, const struct moment *moment)
{
	__u64 time = moment->time - (s->opts->relative_times ? min(s->p->times.first, moment->time) : 0);
	bool has_time = shows(s, FIELD_TIME) && moment->time;

	if (shows(s, FIELD_CPU) && moment->cpu != UINT16_MAX)
		fprintf(s->out, "[%03u] ", moment->cpu);
	if (has_time && s->opts->nanoseconds)
		fprintf(s->out, "%5llu.%09llu: ", SECONDS(time));
	else if (has_time)
		fprintf(s->out, "%5llu.%06llu: ", time / NSEC_PER_SEC, time % NSEC_PER_SEC / 1000);
	if (shows(s, FIELD_PERIOD))
		fprintf(s->out, "%10llu ", moment->period);
	if (shows(s, FIELD_EVENT))
		fprintf(s->out, "%*s: ", s->event_width, s->events[moment->event]);
	if (shows(s, FIELD_ADDR))
		fprintf(s->out, "%16llx", moment->addr);
}

/* perf calls generated code by the name of its map file, and tools colour it by that. */
static void put_file(const struct script *s, const struct frame *frame, const struct function *function)
{
	const struct region *region = &s->p->regions.items[frame->region];

	if (region->map.file && !strcmp(region->map.file->path, "//anon"))
		fprintf(s->out, " (/tmp/perf-%d.map)", (int)region->pid);
	else
		fprintf(s->out, " (%s)", function->inlined ? "inlined" : s->paths[function->object]);
}

/* @part is a function at @frame's address. @mark follows its name. */
static void put_function(const struct script *s, const struct frame *frame, const struct frame *part, const char *mark)
{
	const struct function *function = &s->p->functions.items[part->function];

	fprintf(s->out, "%16llx", frame->addr + frame->return_address);
	if (shows(s, FIELD_SYM)) {
		fprintf(s->out, " %s%s", function->name ? function->label : "[unknown]", mark);
		if (shows(s, FIELD_SYMOFF) && function->name)
			fprintf(s->out, "+0x%x", frame->offset + frame->return_address);
	}
	if (shows(s, FIELD_DSO))
		put_file(s, frame, function);
	if (shows(s, FIELD_SRCLINE) && part->source) {
		fputs("\n  ", s->out);
		put_text(s->out, basename(part->source));
		fprintf(s->out, ":%u", part->line);
	}
	putc('\n', s->out);
}

/* A frame that is no function, as the flame graph has it too */
static void put_remark(const struct script *s, const char *label)
{
	if (shows(s, FIELD_SYM))
		fprintf(s->out, "\t%16x %s%s\n", 0, label, shows(s, FIELD_DSO) ? " ([unknown])" : "");
}

static void put_chain(const struct script *s, const struct stack *stack)
{
	__u64 room = s->opts->max_stack;

	putc('\n', s->out);
	for (unsigned int level = 0; level < stack->depth; level++) {
		const struct frame *frame = stack_frame(s->p, stack, level);

		for (unsigned int part = 0; part <= frame->nr_inlined && room; part++, room--) {
			putc('\t', s->out);
			put_function(s, frame, frame_part(s->p, frame, part), "");
		}
	}
	if (stack->end && room)
		put_remark(s, mmap3_stack_end_label(stack->end));
	if (stack->doubtful)
		put_remark(s, "[doubtful]");
	putc('\n', s->out);
}

static void put_sample(const struct script *s, const struct moment *moment)
{
	const struct profile *p = s->p;
	const struct stack *stack = &p->stacks.items[moment->stack];
	const struct frame *leaf = stack_frame(p, stack, 0);
	__u64 sample_type = mmap3_reader_event(p->reader, moment->event)->attr->sample_type;
	bool has_chain = sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER) && !p->opts->self_only &&
			 shows(s, FIELD_IP);

	put_thread(s, stack, has_chain);
	put_event(s, moment);
	if (has_chain) {
		put_chain(s, stack);
	} else if (shows(s, FIELD_IP)) {
		putc(' ', s->out);
		put_function(s, leaf, leaf, stack->doubtful ? " [doubtful]" : "");
	} else {
		putc('\n', s->out);
	}
}

static void name_things(struct script *s)
{
	const struct profile *p = s->p;

	s->paths = must(calloc(p->objects.nr + 1, sizeof(*s->paths)));
	s->events = must(calloc(p->nr_events + 1, sizeof(*s->events)));
	for (size_t i = 0; i < p->objects.nr; i++)
		s->paths[i] = escaped(object_path(&p->objects.items[i]));
	for (size_t i = 0; i < p->nr_events; i++) {
		const struct mmap3_event *event = mmap3_reader_event(p->reader, i);

		s->events[i] = escaped(event->name);
		if (event->attr->type != PERF_TYPE_SOFTWARE || event->attr->config != PERF_COUNT_SW_DUMMY)
			s->event_width = max(s->event_width, (int)strlen(s->events[i]));
	}
}

static void free_strings(char **strings)
{
	for (char **string = strings; *string; string++)
		free(*string);
	free(strings);
}

void write_script(const struct profile *p, FILE *out)
{
	struct script s = { .p = p, .opts = &p->opts->script, .out = out };
	struct stat st;
	/* A pipe may lead to a pager, which has the terminal. */
	bool progress = !fstat(fileno(out), &st) && S_ISREG(st.st_mode);

	name_things(&s);
	if (s.opts->header)
		put_header(&s);
	for (size_t i = 0; i < p->nr_timeline && !ferror(out); i++) {
		if (progress && !(i % 1024))
			progress_show("Writing", i, p->nr_timeline);
		put_sample(&s, &p->timeline[i]);
	}
	progress_clear();
	free_strings(s.paths);
	free_strings(s.events);
}
