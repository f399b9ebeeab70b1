// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "labels.h"
#include "resolve.h"

/* Copies of a program are one object if they led to the same verified bytes. */
static bool same_object(const struct object *a, const struct object *b)
{
	if (a->origin != b->origin)
		return false;
	return a->file == b->file || (a->origin && !strcmp(a->file->path, b->file->path));
}

static char *id_in_hex(const struct mmap3_file *file, const struct mmap3_symbol *symbol)
{
	char *hex = must(calloc(1, BUILD_ID_HEX_SIZE + 2 * symbol->build_id_size));

	if (file && !symbol->build_id_size)
		build_id_hex(file, hex);
	for (size_t i = 0; i < symbol->build_id_size; i++)
		sprintf(hex + 2 * i, "%02x", symbol->build_id[i]);
	return hex;
}

static __u32 intern_object(struct profile *p, const struct mmap3_file *file,
			   const struct mmap3_symbol *symbol)
{
	struct object object = { .file = file, .origin = symbol->origin };
	__u64 hash = object.origin ? hash_string((uintptr_t)object.origin, file->path) : (uintptr_t)file;
	__u32 index = intern_index(&p->objects, hash, same_object, &object);

	if (!p->objects.items[index].build_id)
		p->objects.items[index].build_id = id_in_hex(file, symbol);
	return index;
}

static bool same_function(const struct function *a, const struct function *b)
{
	return a->object == b->object && a->where == b->where && a->status == b->status &&
	       a->unverified == b->unverified && a->inlined == b->inlined &&
	       (a->name == b->name || !strcmp(a->name, b->name));
}

/* Whether an offset means anything. In the kernel and in anonymous memory it does not. */
static bool has_offsets(const struct mmap3_file *file)
{
	return file && !(file->flags & MMAP3_FILE_KERNEL) && strcmp(file->path, "//anon") &&
	       (file->path[0] == '/' || !strcmp(file->path, "[vdso]"));
}

static char *make_label(const struct object *object, const struct function *function)
{
	char *name, *label;

	if (function->name)
		return named_label(function, NAME_FULL);
	if (!object->file && !function->where)
		return escaped(object_name(object));
	name = escaped(object_name(object));
	label = format_string("%s%c0x%llx", name, has_offsets(object->file) ? '+' : '@',
			      function->where);
	free(name);
	return label;
}

static __u32 intern_function(struct profile *p, const struct mmap3_map *map, const struct mmap3_frame *named)
{
	const struct mmap3_symbol *symbol = named->symbol;
	struct function *found, function = {
		.name = symbol->name,
		.raw_name = symbol->raw_name,
		.aliases = symbol->aliases,
		.nr_aliases = symbol->nr_aliases,
		.unverified = symbol->name && symbol->unverified,
		.inlined = named->inlined,
		.where = named->addr - symbol->offset,
		.object = intern_object(p, map->file, symbol),
		.status = symbol->status,
	};
	__u64 hash;
	__u32 index;

	if (has_offsets(map->file))
		function.where += (map->file->path[0] == '/' ? map->pgoff : 0) - map->start;
	/*
	 * In a file with a build ID, functions of one name are told apart by their start.
	 * Elsewhere they are merged, because a JIT compiles one function many times.
	 */
	if (symbol->name && (named->inlined || (!symbol->build_id && !symbol->nr_aliases)))
		function.where = 0;

	hash = hash_add(hash_string(function.object, symbol->name ?: ""), function.where);
	index = intern_index(&p->functions, hash, same_function, &function);
	found = &p->functions.items[index];
	if (!found->label)
		found->label = make_label(&p->objects.items[function.object], found);
	return index;
}

static struct frame *add_inlined(struct profile *p, struct frame *frame)
{
	if (!frame->nr_inlined++)
		frame->inlined = p->nr_inlined;
	must_grow(&p->inlined, &p->alloc_inlined, p->nr_inlined + 1, sizeof(*p->inlined));
	p->inlined[p->nr_inlined] = (struct frame){};
	return &p->inlined[p->nr_inlined++];
}

static int resolve_frame(struct profile *p, struct frame *frame)
{
	const struct region *region = &p->regions.items[frame->region];
	const struct mmap3_frame at = {
		.addr = frame->addr,
		.map = region->map.file ? &region->map : NULL,
		.pid = region->pid,
		.return_address = frame->return_address,
	};
	const struct mmap3_frame *named;
	int ret;

	mmap3_walker_start_at(p->walker, &at, frame->time ?: region->time);
	while ((ret = mmap3_walker_next(p->walker, &named)) > 0) {
		struct frame *part = named->inlined ? add_inlined(p, frame) : frame;

		part->function = intern_function(p, &region->map, named);
		part->offset = named->symbol->offset;
		part->source = named->symbol->source;
		part->line = named->symbol->line;
	}
	return ret;
}

static bool same_reason(const struct unresolved *a, const struct unresolved *b)
{
	return a->object == b->object && a->status == b->status;
}

static int most_samples_first(const void *left, const void *right)
{
	const struct unresolved *a = left, *b = right;

	if (a->samples != b->samples)
		return a->samples > b->samples ? -1 : 1;
	return a->object != b->object ? (int)(a->object - b->object) : (int)(a->status - b->status);
}

static void count_stack(struct profile *p, const struct stack *stack)
{
	const struct function *leaf = &p->functions.items[stack_frame(p, stack, 0)->function];
	struct unresolved reason = { .object = leaf->object, .status = leaf->status };
	struct event_totals *event = &p->events[stack->event];
	__u64 samples = stack->counts.samples;
	__u32 index;

	add_counts(&p->total.counts, stack->counts);
	if (stack->doubtful) {
		event->doubtful += samples;
		p->total.doubtful += samples;
	}
	p->unverified += leaf->unverified ? samples : 0;
	if (leaf->name)
		return;
	event->unresolved += samples;
	p->total.unresolved += samples;
	index = intern_index(&p->unresolved, hash_add(reason.object, (__u64)reason.status << 32),
			    same_reason, &reason);
	p->unresolved.items[index].samples += samples;
}

static int by_region(const void *left, const void *right)
{
	const struct frame *a = *(struct frame * const *)left, *b = *(struct frame * const *)right;

	if (a->region != b->region)
		return a->region < b->region ? -1 : 1;
	return compare_numbers(a, b);
}

/* Go mapping by mapping, because the symbolizer caches only its latest failed search for a file. */
int profile_resolve(struct profile *p)
{
	struct frame **order = must(calloc(p->frames.nr + 1, sizeof(*order)));
	int err = 0;

	for (size_t i = 0; i < p->frames.nr; i++)
		order[i] = &p->frames.items[i];
	qsort(order, p->frames.nr, sizeof(*order), by_region);
	for (size_t i = 0; !err && i < p->frames.nr; i++) {
		const struct mmap3_file *file = p->regions.items[order[i]->region].map.file;

		if (file && (!i || order[i]->region != order[i - 1]->region))
			may_wait_for("the symbols of ", file->path, WAIT_WITH_DEADLINE);
		progress_show("Reading symbols", i, p->frames.nr);
		err = resolve_frame(p, order[i]);
	}
	progress_clear();
	free(order);
	return err;
}

void profile_count(struct profile *p)
{
	table_for_each(stack, &p->stacks)
		count_stack(p, stack);
	table_drop_index(&p->unresolved);
	if (p->unresolved.nr)
		qsort(p->unresolved.items, p->unresolved.nr, sizeof(*p->unresolved.items),
		      most_samples_first);
}
