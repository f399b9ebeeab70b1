// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>

#include "firefox-stacks.h"

#define RESOURCE_LIBRARY	1
#define GUID_DIGITS		32

/*
 * The rows of the tables have no padding, and are equal if their bytes are. @name and @source
 * are strings, but for a function's @source, which is a row. Each library has one resource.
 */
struct lib_row {
	__u32 name, path, build_id;
};

/* @function tells apart those of one name. A row has one source file, so a function may have several. */
struct func_row {
	__u32 function, name, lib, source;
};

struct symbol_row {
	__u64 address;
	__u32 lib, name;
};

/* Frames have no address. So the profiler cannot name them anew, and the frames of one line are one row. */
struct frame_row {
	__u32 func, symbol, line, inline_depth, category, subcategory;
};

struct stack_row {
	__u32 prefix, frame;
};

/* The rows of one &struct frame, outermost first, are in &firefox_stacks.parts from @first on. */
struct frame_parts {
	__u32 first;
	bool known;
};

/**
 * struct firefox_stacks
 * @of_frame: for each of &profile.frames
 * @of_stack: the row for each of &profile.stacks
 * @last_status: the highest reason for which a frame has no name
 */
struct firefox_stacks {
	struct firefox *ff;

	TABLE(struct lib_row) libs;
	TABLE(__u32) sources;
	TABLE(struct func_row) funcs;
	TABLE(struct symbol_row) symbols;
	TABLE(struct frame_row) frames;
	TABLE(struct stack_row) stacks;
	struct frame_parts *of_frame;
	__u32 *parts, *of_stack;
	size_t nr_parts, alloc_parts;
	__u32 last_status;
};

#define same_row(a, b)		(!memcmp(a, b, sizeof(*(a))))
#define intern_row(table, row)	intern_index(table, hash_bytes(0, row, sizeof(*(row))), same_row, row)

static __u32 lib_of(struct firefox_stacks *s, const struct object *object)
{
	struct lib_row row;

	if (!object->file)
		return NO_INDEX;
	row.name = firefox_string(s->ff, object_name(object));
	row.path = firefox_string(s->ff, object_path(object));
	row.build_id = firefox_string(s->ff, object->build_id);
	return intern_row(&s->libs, &row);
}

static __u32 source_of(struct firefox_stacks *s, const struct frame *part)
{
	__u32 name;

	if (!part->source)
		return NO_INDEX;
	name = firefox_string(s->ff, part->source);
	return intern_row(&s->sources, &name);
}

/* Code that has a name although it is in no file has it from a perf map or a jitdump. */
static bool is_generated(const struct object *object)
{
	static const char * const memory[] = { "//anon", "/memfd:", "/dev/zero", "/anon_hugepage", "/SYSV", "[" };

	if (object->file->flags & MMAP3_FILE_INJECTED)
		return true;
	if (*object->build_id || !strcmp(object->file->path, "[vdso]"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(memory); i++)
		if (starts_with(object->file->path, memory[i]))
			return true;
	return false;
}

static enum category category_of(const struct function *function, const struct object *object)
{
	if (!function->name)
		return CATEGORY_UNRESOLVED;
	if (object_is_kernel(object))
		return CATEGORY_KERNEL;
	return is_generated(object) ? CATEGORY_JIT : CATEGORY_USER;
}

/* The profiler marks a frame as inlined only if it has the symbol that it was inlined into. */
static __u32 symbol_of(struct firefox_stacks *s, const struct frame *frame)
{
	const struct function *function = &s->ff->p->functions.items[frame->function];
	struct symbol_row row;

	if (!frame->nr_inlined)
		return NO_INDEX;
	row.address = function->where <= UINT32_MAX ? function->where : 0;
	row.lib = lib_of(s, &s->ff->p->objects.items[function->object]);
	row.name = firefox_own_string(s->ff, must(strdup(function->label)));
	return intern_row(&s->symbols, &row);
}

static __u32 add_part(struct firefox_stacks *s, const struct frame *frame, unsigned int inline_depth)
{
	const struct profile *p = s->ff->p;
	const struct frame *part = frame_part(p, frame, frame->nr_inlined - inline_depth);
	const struct function *function = &p->functions.items[part->function];
	const struct object *object = &p->objects.items[function->object];
	struct func_row func = { .function = part->function };
	struct frame_row row = {
		.line = part->source && part->line ? part->line : NO_INDEX,
		.inline_depth = inline_depth,
		.category = category_of(function, object),
		.subcategory = function->name ? 0 : function->status,
	};

	func.name = firefox_own_string(s->ff, must(strdup(function->label)));
	func.lib = lib_of(s, object);
	func.source = source_of(s, part);
	row.func = intern_row(&s->funcs, &func);
	row.symbol = inline_depth ? symbol_of(s, frame) : NO_INDEX;
	s->last_status = max(s->last_status, row.subcategory);
	return intern_row(&s->frames, &row);
}

static const __u32 *parts_of(struct firefox_stacks *s, const struct frame *frame)
{
	struct frame_parts *parts = &s->of_frame[frame - s->ff->p->frames.items];

	if (!parts->known) {
		*parts = (struct frame_parts){ s->nr_parts, true };
		must_grow(&s->parts, &s->alloc_parts, s->nr_parts + frame->nr_inlined + 1, sizeof(*s->parts));
		for (unsigned int depth = 0; depth <= frame->nr_inlined; depth++)
			s->parts[s->nr_parts++] = add_part(s, frame, depth);
	}
	return &s->parts[parts->first];
}

static __u32 add_call(struct firefox_stacks *s, __u32 prefix, __u32 frame)
{
	const struct stack_row row = { prefix, frame };

	return intern_index(&s->stacks, (__u64)prefix << 32 | frame, same_row, &row);
}

/* A frame that is no function, as the flame graph has it too */
static __u32 add_remark(struct firefox_stacks *s, __u32 prefix, const char *label)
{
	const struct func_row func = { NO_INDEX, firefox_string(s->ff, label), NO_INDEX, NO_INDEX };
	struct frame_row row = { .symbol = NO_INDEX, .line = NO_INDEX, .category = CATEGORY_OTHER };

	row.func = intern_row(&s->funcs, &func);
	return add_call(s, prefix, intern_row(&s->frames, &row));
}

static __u32 add_stack(struct firefox_stacks *s, const struct stack *stack)
{
	__u32 row = NO_INDEX;

	if (stack->doubtful)
		row = add_remark(s, row, "[doubtful]");
	if (stack->end)
		row = add_remark(s, row, mmap3_stack_end_label(stack->end));
	for (unsigned int level = stack->depth; level--;) {
		const struct frame *frame = stack_frame(s->ff->p, stack, level);
		const __u32 *parts = parts_of(s, frame);

		for (unsigned int depth = 0; depth <= frame->nr_inlined; depth++)
			row = add_call(s, row, parts[depth]);
	}
	return row;
}

struct firefox_stacks *firefox_stacks_new(struct firefox *ff)
{
	struct firefox_stacks *s = must(calloc(1, sizeof(*s)));
	const struct profile *p = ff->p;

	s->ff = ff;
	s->of_frame = must(calloc(p->frames.nr + 1, sizeof(*s->of_frame)));
	s->of_stack = must(calloc(p->stacks.nr + 1, sizeof(*s->of_stack)));
	table_for_each(stack, &p->stacks) {
		show_counting(p, stack);
		s->of_stack[stack - p->stacks.items] = add_stack(s, stack);
	}
	progress_clear();
	return s;
}

void firefox_stacks_free(struct firefox_stacks *s)
{
	table_free(&s->libs);
	table_free(&s->sources);
	table_free(&s->funcs);
	table_free(&s->symbols);
	table_free(&s->frames);
	table_free(&s->stacks);
	free(s->of_frame);
	free(s->parts);
	free(s->of_stack);
	free(s);
}

__u32 firefox_stack_row(const struct firefox_stacks *s, __u32 stack)
{
	return s->of_stack[stack];
}

/* The subcategory of a frame without a name is the reason for that. */
void firefox_put_categories(const struct firefox_stacks *s)
{
	static const char * const names_and_colors[NR_CATEGORIES][2] = {
		[CATEGORY_OTHER] = { "Other", "grey" },
		[CATEGORY_USER] = { "User", "yellow" },
		[CATEGORY_KERNEL] = { "Kernel", "orange" },
		[CATEGORY_JIT] = { "JIT", "green" },
		[CATEGORY_UNRESOLVED] = { "Unresolved", "red" },
		[CATEGORY_MAPPING] = { "Mappings", "blue" },
	};
	FILE *out = s->ff->out;

	for_each_cell(out, "categories", i, NR_CATEGORIES) {
		fprintf(out, "{\"name\":\"%s\",\"color\":\"%s\"", names_and_colors[i][0], names_and_colors[i][1]);
		for_each_cell(out, "subcategories", status, i == CATEGORY_UNRESOLVED ? s->last_status + 1 : 1)
			put_json(out, status ? mmap3_symbol_reason(status) : "Other");
		putc('}', out);
	}
}

/* Breakpad reads the first 16 bytes of a build ID as a little-endian GUID, and appends an age of 0. */
static void put_breakpad_id(FILE *out, const char *build_id)
{
	static const __u8 byte_order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	char id[GUID_DIGITS + 2] = "";
	size_t len = strlen(build_id);

	for (size_t i = 0; len && i < GUID_DIGITS; i++) {
		size_t from = 2 * byte_order[i / 2] + i % 2;

		id[i] = from < len ? toupper(build_id[from]) : '0';
	}
	id[GUID_DIGITS] = '0';
	put_text_member(out, "breakpadId", id);
}

static void put_libs(const struct firefox_stacks *s)
{
	const char *arch = mmap3_reader_info(s->ff->p->reader, "arch");
	char * const *strings = s->ff->strings.items;
	FILE *out = s->ff->out;

	for_each_cell(out, "libs", i, s->libs.nr) {
		const struct lib_row *lib = &s->libs.items[i];
		const char *build_id = strings[lib->build_id];

		fputs("{\"arch\":", out);
		put_json(out, arch ?: "");
		put_text_member(out, "name", strings[lib->name]);
		put_text_member(out, "path", strings[lib->path]);
		put_text_member(out, "debugName", strings[lib->name]);
		put_text_member(out, "debugPath", strings[lib->path]);
		put_breakpad_id(out, build_id);
		put_text_member(out, "codeId", *build_id ? build_id : NULL);
		putc('}', out);
	}
}

static void put_members(FILE *out, const char *name, const void *rows, size_t nr, size_t size, size_t offset)
{
	for_each_cell(out, name, i, nr)
		put_index(out, *(const __u32 *)((const char *)rows + i * size + offset));
}

/* A column with one @member, which is a __u32, of each row in @table */
#define put_column(out, name, table, member)					\
	put_members(out, name, (table)->items, (table)->nr, sizeof(*(table)->items),	\
		    offsetof(typeof(*(table)->items), member))

static void put_stack_table(const struct firefox_stacks *s, FILE *out)
{
	fprintf(out, "\"stackTable\":{\"length\":%zu", s->stacks.nr);
	put_column(out, "prefix", &s->stacks, prefix);
	put_column(out, "frame", &s->stacks, frame);
	putc('}', out);
}

static void put_frame_table(const struct firefox_stacks *s, FILE *out)
{
	begin_columns(out, "frameTable", s->frames.nr);
	put_column(out, "func", &s->frames, func);
	put_column(out, "nativeSymbol", &s->frames, symbol);
	put_column(out, "line", &s->frames, line);
	put_column(out, "inlineDepth", &s->frames, inline_depth);
	put_column(out, "category", &s->frames, category);
	put_column(out, "subcategory", &s->frames, subcategory);
	put_constant_column(out, "address", s->frames.nr, "-1");
	put_constant_column(out, "innerWindowID", s->frames.nr, "0");
	put_constant_column(out, "column", s->frames.nr, "null");
	putc('}', out);
}

static void put_func_table(const struct firefox_stacks *s, FILE *out)
{
	begin_columns(out, "funcTable", s->funcs.nr);
	put_column(out, "name", &s->funcs, name);
	put_column(out, "source", &s->funcs, source);
	/* This column has -1 where the others have null. */
	for_each_cell(out, "resource", i, s->funcs.nr)
		fprintf(out, "%d", (int)s->funcs.items[i].lib);
	put_constant_column(out, "isJS", s->funcs.nr, "false");
	put_constant_column(out, "relevantForJS", s->funcs.nr, "false");
	put_constant_column(out, "lineNumber", s->funcs.nr, "null");
	put_constant_column(out, "columnNumber", s->funcs.nr, "null");
	putc('}', out);
}

static void put_resource_table(const struct firefox_stacks *s, FILE *out)
{
	begin_columns(out, "resourceTable", s->libs.nr);
	put_column(out, "name", &s->libs, name);
	for_each_cell(out, "lib", i, s->libs.nr)
		put_index(out, i);
	for_each_cell(out, "type", i, s->libs.nr)
		put_index(out, RESOURCE_LIBRARY);
	put_constant_column(out, "host", s->libs.nr, "null");
	putc('}', out);
}

static void put_symbol_table(const struct firefox_stacks *s, FILE *out)
{
	begin_columns(out, "nativeSymbols", s->symbols.nr);
	put_column(out, "libIndex", &s->symbols, lib);
	put_column(out, "name", &s->symbols, name);
	for_each_cell(out, "address", i, s->symbols.nr)
		fprintf(out, "%llu", s->symbols.items[i].address);
	put_constant_column(out, "functionSize", s->symbols.nr, "null");
	putc('}', out);
}

static void put_source_table(const struct firefox_stacks *s, FILE *out)
{
	begin_columns(out, "sources", s->sources.nr);
	for_each_cell(out, "filename", i, s->sources.nr)
		put_index(out, s->sources.items[i]);
	put_constant_column(out, "uuid", s->sources.nr, "null");
	putc('}', out);
}

void firefox_put_shared(const struct firefox_stacks *s)
{
	FILE *out = s->ff->out;

	put_libs(s);
	fputs(",\"shared\":{", out);
	put_stack_table(s, out);
	put_frame_table(s, out);
	put_func_table(s, out);
	put_resource_table(s, out);
	put_symbol_table(s, out);
	put_source_table(s, out);
	firefox_finish_strings(s->ff);
	putc('}', out);
}
