// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "base/files.h"
#include "base/lines.h"
#include "kallsyms.h"
#include "system/kernel.h"

/*
 * The list has no sizes, so a function extends to the next symbol. A gap larger than this
 * is taken for the end of the text, and the function then extends to the end of its page.
 */
#define MAX_FUNCTION	(256 * 1024ULL)
#define MIN_PAGE_SIZE	4096ULL

struct entry {
	const char *name, *module;
	size_t len;
	__u64 addr;
	char type;
};

static bool parse_entry(char *line, struct entry *entry)
{
	line = mmap3_parse_hex_field(line, &entry->addr);
	if (!line || !line[0] || line[1] != ' ')
		return false;
	entry->type = line[0];
	entry->name = line + 2;
	entry->len = strcspn(entry->name, " \t");
	entry->module = strchr(entry->name + entry->len, '[');
	return true;
}

static bool named(const struct entry *entry, const char *name)
{
	return strlen(name) == entry->len && !memcmp(entry->name, name, entry->len);
}

/* BPF programs and trampolines come and go at the same addresses, so only records name them. */
static bool is_lasting_function(const struct entry *entry)
{
	if (entry->module)
		return strchr("tTwW", entry->type) && strcmp(entry->module, "[bpf]") &&
		       !starts_with(entry->module, "[__builtin__");
	return strchr("tTwW", entry->type) && !named(entry, "_etext") && !named(entry, "_einittext");
}

static int add_line(char *line, bool whole, void *ctx)
{
	struct kallsyms *list = ctx;
	struct entry entry;
	struct sym sym = {};

	if (!whole || !parse_entry(line, &entry) || !entry.addr || (entry.module && !list->owners))
		return 0;
	if (!entry.module && named(&entry, list->ref))
		list->ref_addr = entry.addr;
	/* The kernel's own data lies past _etext, and makes up half of the list. */
	if (!entry.module && !strchr("tTwW", entry.type))
		return 0;
	if (!is_lasting_function(&entry))
		return mmap3_symtab_add_boundary(list->tab, entry.addr);

	sym.start = entry.addr;
	sym.end = entry.addr + 1;
	if (entry.module && mmap3_symtab_add(list->owners, sym, entry.module, strlen(entry.module)))
		return -ENOMEM;
	sym.end = entry.addr + MAX_FUNCTION;
	sym.unsized = true;
	sym.rank = mmap3_symtab_rank(entry.name, entry.type == 'T', entry.type == 'W');
	return mmap3_symtab_add(list->tab, sym, entry.name, entry.len);
}

/* NULL for a function of the kernel itself */
static const char *owner_of(const struct kallsyms *list, const struct sym *sym)
{
	const struct sym *owner = list->owners ? mmap3_symtab_find(list->owners, sym->start) : NULL;

	return owner ? symtab_name(list->owners, owner) : NULL;
}

static bool is_last_of_module(const struct kallsyms *list, size_t index)
{
	const struct sym *sym = &list->tab->syms[index];
	const char *owner = owner_of(list, sym), *next;

	if (!owner)
		return false;
	next = index + 1 < list->tab->nr && sym[1].start == sym->end ? owner_of(list, sym + 1) : NULL;
	return !next || strcmp(next, owner);
}

/* The pages after a module's text may hold code that the list does not have. */
static void trim_last_functions(const struct kallsyms *list)
{
	for (size_t i = 0; i < list->tab->nr; i++) {
		struct sym *sym = &list->tab->syms[i];

		if (sym->end - sym->start == MAX_FUNCTION || is_last_of_module(list, i))
			sym->end = min(sym->end, (sym->start | (MIN_PAGE_SIZE - 1)) + 1);
	}
}

int mmap3_kallsyms_read(struct kallsyms *list, int fd)
{
	int err;

	list->ref_addr = 0;
	err = mmap3_for_each_line(fd, add_line, list);
	mmap3_symtab_sort(list->tab);
	if (list->owners)
		mmap3_symtab_sort(list->owners);
	trim_last_functions(list);
	if (err)
		return err;
	return list->tab->nr ? 0 : -EACCES;
}

static int scan_running_kernel(line_fn fn, struct kallsyms *search)
{
	char path[PATH_MAX];
	int ret, fd = open_regular(mmap3_sys_kallsyms_path(path));

	if (fd < 0)
		return fd;
	ret = mmap3_for_each_line(fd, fn, search);
	close(fd);
	return ret;
}

static int match_line(char *line, bool whole, void *ctx)
{
	struct kallsyms *search = ctx;
	struct entry entry;

	if (!parse_entry(line, &entry) || !named(&entry, search->ref))
		return 0;
	search->ref_addr = entry.addr;
	return 1;
}

int mmap3_kallsyms_address(const char *name, __u64 *addr)
{
	struct kallsyms search = { .ref = name };
	int found = scan_running_kernel(match_line, &search);

	*addr = search.ref_addr;
	if (found < 0)
		return found;
	return found ? 0 : -ENOENT;
}

/* The list is in order of address, and _text is not above _stext. */
static int match_text(char *line, bool whole, void *ctx)
{
	struct kallsyms *search = ctx;
	struct entry entry;

	if (!parse_entry(line, &entry))
		return 0;
	if (named(&entry, "_text") || named(&entry, "_stext")) {
		search->ref = named(&entry, "_text") ? "_text" : "_stext";
		search->ref_addr = entry.addr;
		return named(&entry, "_text") || !entry.addr;
	}
	return search->ref_addr && entry.addr > search->ref_addr;
}

const char *mmap3_kallsyms_text(__u64 *addr)
{
	struct kallsyms search = {};

	scan_running_kernel(match_text, &search);
	*addr = search.ref_addr;
	return *addr ? search.ref : "_text";
}
