// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The symbolizer: it chooses the source for an address, and turns its result into names. */
#include "base/sized.h"
#include "elf-source.h"
#include "find/kind.h"
#include "jit-source.h"
#include "jitdump-source.h"
#include "kernel-source.h"
#include "symbolizer.h"
#include "unwind/file.h"

#define KNOWN_FLAGS	(2 * MMAP3_SYMBOLS_TRUST_PATHS - 1)

/* @by_frame_pointer is the rule for generated code whose instructions are not known. */
struct mmap3_symbolizer {
	struct finder finder;
	struct elf_source elf;
	struct kernel_source kernel;
	struct jit_source jit;
	struct jitdump_source jitdump;
	struct rule by_frame_pointer;
};

int mmap3_symbolizer_new(const struct mmap3_reader *reader,
			 const struct mmap3_symbolizer_opts *user_opts,
			 struct mmap3_symbolizer **symbolizer)
{
	struct mmap3_symbolizer_opts opts;
	struct mmap3_symbolizer *s;
	int err;

	err = copy_sized_in(&opts, sizeof(opts), user_opts);
	if (err)
		return err;
	if (opts.flags & ~(__u64)KNOWN_FLAGS)
		return -EINVAL;
	s = calloc(1, sizeof(*s));
	if (!s)
		return -ENOMEM;

	err = mmap3_finder_init(&s->finder, reader, &opts);
	if (err) {
		mmap3_symbolizer_free(s);
		return err;
	}
	*symbolizer = s;
	return 0;
}

void mmap3_symbolizer_free(struct mmap3_symbolizer *s)
{
	if (!s)
		return;
	mmap3_elf_source_release(&s->elf);
	mmap3_kernel_source_release(&s->kernel);
	mmap3_jit_source_release(&s->jit);
	mmap3_jitdump_source_release(&s->jitdump);
	mmap3_finder_release(&s->finder);
	free(s);
}

static bool has_name(const struct source_result *result)
{
	return result->symfile && mmap3_symtab_find(&result->symfile->symtab, result->addr);
}

/* A jitdump has times, so the perf map is asked only for what that cannot name. */
static int ask_for_generated(struct mmap3_symbolizer *s, const struct query *query,
			     struct source_result *result)
{
	struct source_result from_map;
	__u64 version;
	int err, has_dump = mmap3_jitdump_source_lookup(&s->jitdump, &s->finder, query, result, &version);

	if (has_dump < 0 || (has_dump && !result->status))
		return min(has_dump, 0);
	err = mmap3_jit_source_lookup(&s->jit, &s->finder, query, &from_map);
	if (!err && (!has_dump || (!from_map.status && has_name(&from_map))))
		*result = from_map;
	return err;
}

/* If no ELF file is found, the file may hold generated code. A runtime that names it wins. */
static int ask_for_file(struct mmap3_symbolizer *s, const struct query *query,
			struct source_result *result)
{
	int err = mmap3_elf_source_lookup(&s->elf, &s->finder, query, result);
	struct source_result jit;

	if (err || result->symfile || !mmap3_may_hold_jit_code(query->map->file))
		return err;
	err = ask_for_generated(s, query, &jit);
	if (!err && has_name(&jit))
		*result = jit;
	return err;
}

static int ask_source(struct mmap3_symbolizer *s, const struct query *query,
		      struct source_result *result)
{
	if (!query->map) {
		*result = (struct source_result){ .status = MMAP3_SYMBOL_UNMAPPED };
		return 0;
	}
	switch (mmap3_kind_of_code(query->map->file)) {
	case CODE_KERNEL:
	case CODE_MODULE:
		return mmap3_kernel_source_lookup(&s->kernel, &s->finder, query, result);
	case CODE_KSYMBOL:
		*result = (struct source_result){};
		return 0;
	case CODE_JIT:
		return ask_for_generated(s, query, result);
	default:
		return ask_for_file(s, query, result);
	}
}

int mmap3_symbolizer_group(struct mmap3_symbolizer *s, __u32 pid, const struct mmap3_map *map,
			   __u64 time, __u64 *group)
{
	const struct query query = { .pid = pid, .map = map, .time = time };
	enum code_kind kind = mmap3_kind_of_code(map->file);
	int err = 0;

	*group = 0;
	mmap3_kernel_source_prepare(&s->kernel, &s->finder, map);
	if (map->file->flags & MMAP3_FILE_KERNEL)
		*group = map->start;
	else if (kind != CODE_JIT)
		err = mmap3_elf_source_version(&s->elf, &s->finder, &query, group);
	if (!*group && mmap3_may_hold_jit_code(map->file))
		*group = mmap3_jit_source_version(&s->finder, &query);
	return err;
}

int mmap3_symbolizer_version(struct mmap3_symbolizer *s, __u32 pid, const struct mmap3_map *map, __u64 addr,
			     __u64 time, __u64 *version)
{
	const struct query query = { .pid = pid, .map = map, .addr = addr, .time = time };
	struct source_result result;

	*version = 0;
	if (!mmap3_may_hold_jit_code(map->file))
		return 0;
	return mmap3_jitdump_source_lookup(&s->jitdump, &s->finder, &query, &result, version);
}

/* The kernel's own pages, such as [vsyscall], are not a runtime's, and keep no frame pointer. */
static int rule_without_file(struct mmap3_symbolizer *s, const struct query *query, const struct arch *arch,
			     const struct rule **rule)
{
	const struct mmap3_file *file = query->map->file;
	int err = mmap3_jitdump_source_rule(&s->jitdump, &s->finder, query, arch, rule);

	if (err || *rule)
		return err;
	if (!mmap3_likely_holds_jit_code(file)) {
		*rule = mmap3_rule_ending(MMAP3_END_NO_FILE);
	} else if (starts_with(file->path, "[v") || starts_with(file->path, "[uprobes")) {
		*rule = mmap3_rule_ending(MMAP3_END_NO_RULE);
	} else {
		if (!s->by_frame_pointer.nr_places)
			mmap3_rule_for_frame_pointer(arch, &s->by_frame_pointer, true);
		*rule = &s->by_frame_pointer;
	}
	return 0;
}

int mmap3_symbolizer_rule(struct mmap3_symbolizer *s, const struct query *query, const struct arch *arch,
			  const struct rule **rule)
{
	enum code_kind kind = mmap3_kind_of_code(query->map->file);
	struct source_result result = {};

	if ((kind == CODE_FILE || kind == CODE_VDSO) && mmap3_elf_source_lookup(&s->elf, &s->finder, query, &result))
		return -ENOMEM;
	if (!result.symfile && mmap3_may_hold_jit_code(query->map->file))
		return rule_without_file(s, query, arch, rule);

	if (result.symfile && result.symfile->unwind && !result.status)
		*rule = mmap3_unwind_file_rule(result.symfile->unwind, result.symfile, arch, result.addr,
					       query->return_address);
	else
		*rule = mmap3_rule_ending(result.status == MMAP3_SYMBOL_GAP ? MMAP3_END_NO_RULE : MMAP3_END_NO_FILE);
	return *rule ? 1 : -ENOMEM;
}

static void set_line(struct mmap3_symbol *symbol, struct source_line line)
{
	symbol->source = line.file;
	symbol->line = line.line;
}

static bool demangles(const struct mmap3_symbolizer *s)
{
	return !finder_has(&s->finder, MMAP3_SYMBOLS_MANGLED);
}

/* @sym is NULL if the name is from DWARF. */
static int add_aliases(const struct mmap3_symbolizer *s, const struct source_result *result,
		       struct sym *sym, struct mmap3_symbol *symbol)
{
	struct symfile *symfile = result->symfile;
	struct named_function function = {
		.raw_name = symbol->raw_name, .start = result->addr - symbol->offset,
		.tab = &symfile->symtab, .sym = sym,
	};
	struct alias_list aliases;

	if (symfile->debuginfo.image.elf && (!sym || symfile->by_gold)) {
		function.info = &symfile->debuginfo;
		mmap3_debuginfo_load(function.info);
	}
	if (mmap3_aliases_find(&symfile->aliases, &function, demangles(s), &aliases))
		return -ENOMEM;
	symbol->aliases = aliases.names;
	symbol->nr_aliases = aliases.nr;
	return 0;
}

static int name_by_symbol(const struct mmap3_symbolizer *s, const struct source_result *result,
			  struct sym *sym, struct mmap3_symbol *symbol)
{
	const struct symtab *tab = &result->symfile->symtab;

	symbol->raw_name = symtab_name(tab, sym);
	symbol->name = demangles(s) ? mmap3_symtab_demangle(tab, sym) : symbol->raw_name;
	symbol->offset = result->addr - sym->start;
	return add_aliases(s, result, sym, symbol);
}

/* Without a name, the start of the function still tells its samples from those of others. */
static void explain_gap(const struct source_result *result, struct mmap3_symbol *symbol)
{
	const struct range *function = mmap3_ranges_find(&result->symfile->functions, result->addr);

	if (function)
		symbol->offset = result->addr - function->start;
	if (function || result->symfile->stripped)
		symbol->status = result->stalled ? MMAP3_SYMBOL_STALLED : MMAP3_SYMBOL_STRIPPED;
	else
		symbol->status = MMAP3_SYMBOL_GAP;
}

static int name_by_dwarf(const struct mmap3_symbolizer *s, const struct source_result *result,
			 struct mmap3_symbol *symbol)
{
	struct debuginfo *info = &result->symfile->debuginfo;
	__u64 start;

	mmap3_debuginfo_load(info);
	symbol->raw_name = mmap3_debuginfo_function(info, result->addr, &start);
	if (!symbol->raw_name) {
		explain_gap(result, symbol);
		return 0;
	}
	symbol->name = demangles(s) ? mmap3_debuginfo_demangle(info, symbol->raw_name) : symbol->raw_name;
	symbol->offset = result->addr - start;
	return symbol->name ? add_aliases(s, result, NULL, symbol) : -ENOMEM;
}

static int name_address(const struct mmap3_symbolizer *s, struct query *query,
			struct source_result *result, struct mmap3_symbol *symbol)
{
	struct symfile *symfile = result->symfile;
	struct sym *sym;
	int err;

	if (query->return_address && query->addr + 1 < query->map->end &&
	    mmap3_symfile_is_trampoline(symfile, result->addr + 1)) {
		query->return_address = false;
		query->addr++;
		result->addr++;
	}
	sym = mmap3_symtab_find(&symfile->symtab, result->addr);
	err = sym ? name_by_symbol(s, result, sym, symbol) : name_by_dwarf(s, result, symbol);
	symbol->unverified = result->unverified;
	if (symbol->name && finder_wants_dwarf(&s->finder))
		set_line(symbol, mmap3_debuginfo_line(&symfile->debuginfo, result->addr));
	return err;
}

/* Describe the function that the code was compiled into, with the line of the address itself. */
static int describe(struct mmap3_symbolizer *s, struct query *query, struct source_result *result,
		    struct mmap3_symbol *symbol)
{
	const struct symfile *symfile;
	int err = ask_source(s, query, result);

	if (err)
		return err;
	*symbol = (struct mmap3_symbol){ .sz = sizeof(*symbol), .status = result->status };
	if (query->map && mmap3_kind_of_code(query->map->file) == CODE_KSYMBOL) {
		symbol->name = query->map->file->path;
		symbol->raw_name = symbol->name;
		symbol->offset = query->addr - query->map->start;
	}
	symfile = result->symfile;
	if (!symfile)
		return 0;
	symbol->origin = symfile->origin;
	/* A module's symbols come with the kernel's, whose build ID is not the module's. */
	if (symfile->id.size && mmap3_kind_of_code(query->map->file) != CODE_MODULE) {
		symbol->build_id = symfile->id.bytes;
		symbol->build_id_size = symfile->id.size;
	}
	return result->status ? 0 : name_address(s, query, result, symbol);
}

/*
 * Put the inlined functions before the one in @symbols[0], and return the total. The
 * innermost gets the line of the address, and each other one the line of its call.
 */
static int add_inlined(const struct mmap3_symbolizer *s, const struct source_result *result,
		       struct mmap3_symbol symbols[MAX_SYMBOLS_AT_ADDRESS])
{
	struct debuginfo *info = &result->symfile->debuginfo;
	struct inlined_call calls[MAX_INLINED_CALLS];
	size_t nr_calls = mmap3_debuginfo_inlined(info, result->addr, calls);
	struct mmap3_symbol outer = symbols[0];
	int nr = 0;

	while (nr_calls--) {
		const struct inlined_call *call = &calls[nr_calls];
		struct mmap3_symbol inlined = outer;

		inlined.raw_name = call->raw_name;
		inlined.name = call->raw_name;
		inlined.nr_aliases = 0;
		if (!call->raw_name)
			inlined.status = MMAP3_SYMBOL_GAP;
		else if (demangles(s))
			inlined.name = mmap3_debuginfo_demangle(info, call->raw_name);
		if (call->raw_name && !inlined.name)
			return -ENOMEM;
		symbols[nr++] = inlined;
		set_line(&outer, call->call_site);
	}
	symbols[nr++] = outer;
	return nr;
}

int mmap3_symbolize_all(struct mmap3_symbolizer *s, struct query *query,
			struct mmap3_symbol symbols[MAX_SYMBOLS_AT_ADDRESS])
{
	struct source_result result;
	int err = describe(s, query, &result, &symbols[0]);

	if (err)
		return err;
	if (!symbols[0].name || !result.symfile || !finder_has(&s->finder, MMAP3_SYMBOLS_INLINED))
		return 1;
	return add_inlined(s, &result, symbols);
}

void mmap3_symbolizer_pack_into(struct mmap3_symbolizer *s, struct packer *packer)
{
	s->finder.packer = packer;
}

static const char *lack_of(const struct source_result *result, const struct mmap3_symbol *symbol)
{
	const struct symfile *symfile = result->symfile;

	if (symbol->status && symbol->status != MMAP3_SYMBOL_GAP && symbol->status != MMAP3_SYMBOL_REUSED)
		return mmap3_symbol_reason(symbol->status);
	if (result->unverified)
		return "the file is included, but its names stay marked as unverified";
	if (result->stalled)
		return "its debug file may be missing, since a file system or a server did not answer";
	if (symfile && symfile->debuginfo.lacks_supplement)
		return "the file that dwz has split off its debug information was not found";
	if (symfile && symfile->debuginfo.is_split)
		return "its .dwo files are not included, so elsewhere it has no inlined functions";
	return NULL;
}

int mmap3_symbolizer_gather(struct mmap3_symbolizer *s, struct query *query, const char **lack)
{
	struct inlined_call calls[MAX_INLINED_CALLS];
	struct source_result result;
	struct mmap3_symbol symbol;
	int err = describe(s, query, &result, &symbol);

	if (err)
		return err;
	if (symbol.name && result.symfile)
		mmap3_debuginfo_inlined(&result.symfile->debuginfo, result.addr, calls);
	*lack = lack_of(&result, &symbol);
	return 0;
}

int mmap3_symbolize(struct mmap3_symbolizer *s, __u32 pid, const struct mmap3_map *map, __u64 addr,
		    struct mmap3_symbol *symbol)
{
	struct query query = { .pid = pid, .map = map, .addr = addr };
	struct source_result result;
	struct mmap3_symbol found;
	int err;

	if (symbol->sz < sizeof(symbol->sz))
		return -EINVAL;
	err = describe(s, &query, &result, &found);
	if (err)
		return err;
	return copy_sized_out(symbol, &found, sizeof(found));
}
