// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "base/files.h"
#include "base/lines.h"
#include "kallsyms.h"
#include "system/kernel.h"

/*
 * The list has no sizes, so a function extends to the next one. A gap larger than this
 * is taken for the end of a module, and the function then extends to the end of its page.
 */
#define MAX_FUNCTION	(256 * 1024ULL)
#define MIN_PAGE_SIZE	4096ULL

struct entry {
	const char *name, *module;
	size_t len;
	__u64 addr;
	char type;
};

struct parser {
	struct symtab *tab;
	const char *ref;
	__u64 ref_addr;
	bool modules;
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

static int add_line(char *line, bool whole, void *ctx)
{
	struct parser *parser = ctx;
	struct entry entry;
	struct sym sym = {};

	if (!whole || !parse_entry(line, &entry) || !entry.addr)
		return 0;
	if (!entry.module && named(&entry, parser->ref))
		parser->ref_addr = entry.addr;
	if (!strchr("tTwW", entry.type))
		return 0;
	/* BPF programs and trampolines come and go at the same addresses. */
	if (entry.module && (!parser->modules || !strcmp(entry.module, "[bpf]") ||
			     starts_with(entry.module, "[__builtin__")))
		return 0;

	sym.start = entry.addr;
	sym.end = entry.addr + MAX_FUNCTION;
	sym.unsized = true;
	sym.rank = mmap3_symtab_rank(entry.name, entry.type == 'T', entry.type == 'W');
	/* These mark the end of the text. They only limit the function before them. */
	if (named(&entry, "_etext") || named(&entry, "_einittext"))
		sym.end = sym.start + 1;
	return mmap3_symtab_add(parser->tab, sym, entry.name, entry.len);
}

/* Sorting has left the full MAX_FUNCTION only to the last function of each module. */
static void trim_last_functions(struct symtab *tab)
{
	for (size_t i = 0; i < tab->nr; i++) {
		struct sym *sym = &tab->syms[i];

		if (sym->end - sym->start == MAX_FUNCTION)
			sym->end = (sym->start | (MIN_PAGE_SIZE - 1)) + 1;
	}
}

int mmap3_kallsyms_read(struct symtab *tab, int fd, bool modules, const char *ref, __u64 *ref_addr)
{
	struct parser parser = { .tab = tab, .ref = ref, .modules = modules };
	int err = mmap3_for_each_line(fd, add_line, &parser);

	mmap3_symtab_sort(tab);
	trim_last_functions(tab);
	*ref_addr = parser.ref_addr;
	if (err)
		return err;
	return tab->nr ? 0 : -EACCES;
}

static int match_line(char *line, bool whole, void *ctx)
{
	struct parser *parser = ctx;
	struct entry entry;

	if (!parse_entry(line, &entry) || !named(&entry, parser->ref))
		return 0;
	parser->ref_addr = entry.addr;
	return 1;
}

int mmap3_kallsyms_address(const char *name, __u64 *addr)
{
	struct parser parser = { .ref = name };
	char path[PATH_MAX];
	int found, fd;

	*addr = 0;
	fd = open_regular(mmap3_sys_kallsyms_path(path));
	if (fd < 0)
		return fd;
	found = mmap3_for_each_line(fd, match_line, &parser);
	close(fd);
	if (found < 0)
		return found;
	*addr = parser.ref_addr;
	return found ? 0 : -ENOENT;
}
