// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The kernel writes no record when a module is loaded, so the list is read again and again. */
#include <stdio.h>

#include "internal.h"
#include "system/kernel.h"

static int add_module(const struct loaded_module *loaded, void *ctx)
{
	struct module module = { .addr = loaded->addr, .size = loaded->size };
	struct module_list *list = ctx;

	if (!loaded->addr)
		return 0;
	if (mmap3_grow(&list->items, &list->capacity, list->nr + 1, sizeof(module)))
		return -ENOMEM;
	snprintf(module.name, sizeof(module.name), "%s", loaded->name);
	list->items[list->nr++] = module;
	return 0;
}

static int by_address(const void *left, const void *right)
{
	const struct module *a = left, *b = right;

	return compare_numbers(a->addr, b->addr);
}

static bool is_listed(const struct module_list *list, const struct module *module)
{
	const struct module *found = NULL;

	if (list->nr)
		found = bsearch(module, list->items, list->nr, sizeof(*module), by_address);
	return found && found->size == module->size && !strcmp(found->name, module->name);
}

/* Its size includes data that lies elsewhere, so it is cut at the start of the @next module. */
static int describe_module(struct mmap3_session *s, const struct module *module, __u64 next,
			   __u64 time)
{
	char label[sizeof(module->name) + 2];
	__u64 len = min(module->size, next - module->addr);
	const struct mmap3_mmap text = { .addr = module->addr, .len = len, .file.path = label };
	struct build_id id;

	snprintf(label, sizeof(label), "[%s]", module->name);
	if (!mmap3_sys_module_build_id(module->name, &id)) {
		int err = mmap3_writer_build_id(s->writer, label, true, id.bytes, id.size);

		if (err)
			return err;
	}
	return mmap3_writer_kernel_map(s->writer, PERF_RECORD_MMAP, time, &text);
}

int mmap3_modules_describe(struct mmap3_session *s, __u64 time)
{
	struct module_list now = {};
	int err = s->follows_modules ? mmap3_sys_for_each_module(add_module, &now) : 0;

	if (now.nr)
		qsort(now.items, now.nr, sizeof(*now.items), by_address);
	for (size_t i = 0; i < now.nr && !err; i++)
		if (!is_listed(&s->modules, &now.items[i]))
			err = describe_module(s, &now.items[i],
					      i + 1 < now.nr ? now.items[i + 1].addr : ~0ULL, time);
	free(s->modules.items);
	s->modules = now;
	return mmap3_output_result(s, err);
}
