// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The symbolizer's interface, and its memory of what it has looked for. */
#include "symbolizer.h"

static int copy_string(const char **text)
{
	if (!*text)
		return 0;
	*text = strdup(*text);
	return *text ? 0 : -ENOMEM;
}

int mmap3_symbolizer_new(const struct mmap3_reader *reader,
			 const struct mmap3_symbolizer_opts *opts,
			 struct mmap3_symbolizer **symbolizer)
{
	struct mmap3_symbolizer_opts own;
	struct mmap3_symbolizer *s;
	int err;

	err = mmap3_copy_opts(&own, sizeof(own), opts);
	if (err)
		return err;
	if (own.flags & ~(__u64)(MMAP3_SYMBOLS_MANGLED | MMAP3_SYMBOLS_LINES |
				 MMAP3_SYMBOLS_NO_CACHE | MMAP3_SYMBOLS_NO_DEBUGINFOD |
				 MMAP3_SYMBOLS_TRUST_FILES))
		return -EINVAL;
	s = calloc(1, sizeof(*s));
	if (!s)
		return -ENOMEM;

	s->reader = reader;
	s->opts = own;
	s->servers.downloading = own.downloading;
	s->servers.arg = own.arg;
	mmap3_cache_init(&s->cache, own.cache_dir);
	/* All three, so that each is ours to free. */
	err = copy_string(&s->opts.symfs);
	err |= copy_string(&s->opts.vmlinux);
	err |= copy_string(&s->opts.kallsyms);
	if (err) {
		mmap3_symbolizer_free(s);
		return -ENOMEM;
	}
	*symbolizer = s;
	return 0;
}

#define free_list(head, release) do {			\
	for (typeof(head) next_; head; head = next_) {	\
		next_ = (head)->next;			\
		release(head);				\
	}						\
} while (0)

void mmap3_symbolizer_free(struct mmap3_symbolizer *s)
{
	if (!s)
		return;
	for (size_t i = 0; i < s->nr_files; i++)
		free_list(s->files[i].versions, free);
	free_list(s->jits, free);
	free_list(s->codes, mmap3_code_free);
	mmap3_servers_release(&s->servers);
	free((char *)s->opts.symfs);
	free((char *)s->opts.vmlinux);
	free((char *)s->opts.kallsyms);
	free(s->files);
	free(s);
}

static struct file_state *state_of(struct mmap3_symbolizer *s, const struct mmap3_file *file)
{
	if (mmap3_grow(&s->files, &s->alloc_files, file->index + 1UL, sizeof(*s->files)))
		return NULL;
	while (s->nr_files <= file->index)
		s->files[s->nr_files++] = (struct file_state){};
	return &s->files[file->index];
}

static int add_version(struct file_state *state, struct search *search)
{
	struct verdict *version = malloc(sizeof(*version));
	int err;

	if (!version)
		return -ENOMEM;
	mmap3_search_places(search);
	err = mmap3_code_load(search, version);
	if (err) {
		free(version);
		return err;
	}
	version->next = state->versions;
	state->versions = version;
	return 0;
}

static int search_file(struct mmap3_symbolizer *s, struct file_state *state,
		       const struct mmap3_file *file, __u64 time)
{
	struct search search;
	int err = 0;

	mmap3_search_init(&search, s, file, time);
	if (mmap3_search_exact(&search)) {
		err = add_version(state, &search);
	} else {
		state->missed_at = time;
		if (!state->searched) {
			mmap3_search_places(&search);
			err = mmap3_code_load(&search, &state->fallback);
			state->searched = !err;
		}
	}
	mmap3_search_release(&search);
	return err;
}

static const struct verdict *known_verdict(const struct file_state *state, __u64 time)
{
	for (const struct verdict *version = state->versions; version; version = version->next) {
		if (span_covers(version->span, time))
			return version;
	}
	return state->searched && state->missed_at == time ? &state->fallback : NULL;
}

static int file_find(struct mmap3_symbolizer *s, const struct mmap3_map *map, __u64 *addr,
		     struct verdict *verdict)
{
	struct file_state *state = state_of(s, map->file);
	__u64 time = mapped_at(s, map);

	if (!state)
		return -ENOMEM;
	if (!known_verdict(state, time)) {
		int err = search_file(s, state, map->file, time);

		if (err)
			return err;
	}
	*verdict = *known_verdict(state, time);
	if (verdict->code)
		verdict->status = mmap3_code_address(verdict->code, map, addr);
	return 0;
}

/* A recording has one ID for "[vdso]", but a 32-bit process has its own. */
static bool is_compat_vdso(const struct mmap3_symbolizer *s, const struct mmap3_map *map)
{
	const char *arch = mmap3_reader_info(s->reader, "arch");

	return map->end <= 1ULL << 32 && (!arch || strstr(arch, "64") || !strcmp(arch, "s390x"));
}

static void describe(const struct mmap3_symbolizer *s, const struct verdict *verdict, __u64 addr,
		     bool jit, struct mmap3_symbol *symbol)
{
	const struct code *code = verdict->code;
	struct sym *sym;

	*symbol = (struct mmap3_symbol){ .status = verdict->status };
	if (!code)
		return;
	symbol->origin = code->origin;
	symbol->build_id = code->id.size ? code->id.bytes : NULL;
	symbol->build_id_size = code->id.size;
	if (verdict->status)
		return;

	sym = mmap3_symtab_find(&code->tab, addr);
	if (!sym) {
		symbol->status = code->stripped ? MMAP3_SYMBOL_STRIPPED : MMAP3_SYMBOL_GAP;
		return;
	}
	/* The lines have no times, so there is no telling which name held when. */
	if (jit && mmap3_symtab_disputed(&code->tab, sym, addr)) {
		symbol->status = MMAP3_SYMBOL_REUSED;
		return;
	}
	symbol->raw_name = symtab_name(&code->tab, sym);
	symbol->name = s->opts.flags & MMAP3_SYMBOLS_MANGLED ?
			       symbol->raw_name :
			       mmap3_symtab_demangle(&code->tab, sym);
	symbol->offset = addr - sym->start;
	mmap3_code_find_line(code, addr, symbol);
}

static int symbolize(struct mmap3_symbolizer *s, __u32 pid, const struct mmap3_map *map, __u64 addr,
		     struct mmap3_symbol *symbol)
{
	struct verdict verdict = { .status = MMAP3_SYMBOL_NO_IDENTITY }, jit;
	enum code_kind kind = mmap3_kind_of_code(map->file);
	__u64 linked = addr;
	int err = 0;

	if (kind == CODE_KERNEL || kind == CODE_MODULE)
		err = mmap3_kernel_find(s, map, &linked, &verdict);
	else if (kind == CODE_FILE || (kind == CODE_VDSO && !is_compat_vdso(s, map)))
		err = file_find(s, map, &linked, &verdict);
	if (err)
		return err;
	describe(s, &verdict, linked, false, symbol);
	if (kind == CODE_MODULE) {
		symbol->build_id = NULL;
		symbol->build_id_size = 0;
	}
	if (verdict.code || !mmap3_may_be_jit(map->file))
		return 0;

	err = mmap3_jit_find(s, pid, map, &jit);
	if (!err && (kind == CODE_JIT || (jit.code && mmap3_symtab_find(&jit.code->tab, addr))))
		describe(s, &jit, addr, true, symbol);
	return err;
}

int mmap3_symbolize(struct mmap3_symbolizer *s, __u32 pid, const struct mmap3_map *map, __u64 addr,
		    struct mmap3_symbol *symbol)
{
	struct mmap3_symbol own = { .status = MMAP3_SYMBOL_UNMAPPED };
	int err;

	if (symbol->sz < sizeof(symbol->sz))
		return -EINVAL;
	err = map ? symbolize(s, pid, map, addr, &own) : 0;
	if (err)
		return err;
	own.sz = symbol->sz;
	memset(symbol, 0, own.sz);
	memcpy(symbol, &own, min(own.sz, sizeof(own)));
	return 0;
}
