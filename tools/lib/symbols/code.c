// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* From verified ELF files to a symbol table, and from a mapping to an address in it. */
#include <fcntl.h>
#include <sys/sysmacros.h>

#include "symbolizer.h"

/* The symbolizer owns it from here on. */
struct code *mmap3_code_new(struct mmap3_symbolizer *s, const char *origin)
{
	struct code *code = calloc(1, sizeof(*code));

	if (!code)
		return NULL;
	code->next = s->codes;
	s->codes = code;
	code->origin = strdup(origin);
	return code->origin ? code : NULL;
}

void mmap3_code_free(struct code *code)
{
	dwarf_end(code->dwarf);
	elf_end(code->dwarf_elf);
	mmap3_symtab_release(&code->tab);
	free(code->segments);
	free(code->origin);
	free(code);
}

/* libdw reads its sections at once, so the descriptor need not stay open. */
static void adopt_dwarf(struct code *code, struct image *image)
{
	if (code->dwarf || !image->elf)
		return;
	code->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	if (!code->dwarf)
		return;
	elf_cntl(image->elf, ELF_C_FDDONE);
	code->dwarf_elf = image->elf;
	image->elf = NULL;
}

static int read_code(struct code *code, struct search *search)
{
	struct image *image = &search->image, *debug = &search->debug;
	const struct image *any = image->elf ? image : debug;
	int err = 0;

	code->id = any->id;
	code->debug_only = !image->elf;
	code->stripped = !debug->elf && !mmap3_image_has_symtab(image);
	code->nr_segments = mmap3_image_segments(any, &code->segments);
	if (code->nr_segments < 0)
		return code->nr_segments;

	if (debug->elf)
		err = mmap3_image_read_symbols(debug, &code->tab);
	if (!err && image->elf)
		err = mmap3_image_read_symbols(image, &code->tab) ?:
		      mmap3_image_read_plt(image, &code->tab);
	if (!err && code->stripped)
		err = mmap3_image_read_mini_debuginfo(image, &code->tab);
	mmap3_symtab_sort(&code->tab);

	if (search->s->opts.flags & MMAP3_SYMBOLS_LINES) {
		adopt_dwarf(code, debug);
		adopt_dwarf(code, image);
	}
	return err;
}

/* All zero if there is no telling. */
static void stamp_image(const struct search *search, struct stamp *stamp)
{
	const char *cache = search->s->cache.dir;
	struct statx_timestamp time;
	struct statx st;

	*stamp = (struct stamp){};
	if (!search->image.elf ||
	    statx(search->image.fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &st))
		return;
	/* Each use of a cache entry moves its change time, but none changes its bytes. */
	time = st.stx_ctime;
	if ((st.stx_mask & STATX_BTIME) && *cache &&
	    !strncmp(search->image_path, cache, strlen(cache)))
		time = st.stx_btime;

	stamp->dev = makedev(st.stx_dev_major, st.stx_dev_minor);
	stamp->ino = st.stx_ino;
	stamp->time = time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
	stamp->with_debug = !!search->debug.elf;
}

static struct code *loaded_already(const struct search *search, const struct stamp *stamp)
{
	struct code *code = stamp->ino ? search->s->codes : NULL;

	while (code && (memcmp(&code->stamp, stamp, sizeof(*stamp)) ||
			!mmap3_build_id_equal(&code->id, &search->image.id)))
		code = code->next;
	return code;
}

/* Turns a finished search into a verdict. */
int mmap3_code_load(struct search *search, struct verdict *verdict)
{
	struct stamp stamp;
	struct code *code;
	int err;

	*verdict = (struct verdict){ .span = search->span, .status = search->status };
	if (!search->image.elf && !search->debug.elf)
		return 0;

	stamp_image(search, &stamp);
	code = loaded_already(search, &stamp);
	if (!code) {
		code = mmap3_code_new(search->s,
				      search->debug.elf ? search->debug_path : search->image_path);
		err = code ? read_code(code, search) : -ENOMEM;
		if (err)
			return err;
		code->stamp = stamp;
	}
	verdict->code = code;
	verdict->status = MMAP3_SYMBOL_OK;
	return 0;
}

/*
 * A debug file keeps the addresses of its segments but not their offsets. They
 * follow only if the mapping is the start of the file, or all of its one segment.
 */
static bool address_without_offsets(const struct code *code, const struct mmap3_map *map,
				    __u64 *addr)
{
	static const __u64 page_sizes[] = { 4096, 16384, 65536 };
	const struct segment *seg = code->segments;

	for (size_t i = 0; code->nr_segments == 1 && i < ARRAY_SIZE(page_sizes); i++) {
		__u64 page = page_sizes[i], start = seg->vaddr / page * page;

		if (seg->first && !seg->offset) {
			*addr += map->pgoff - map->start + seg->vaddr;
			return true;
		}
		if (map->end - map->start == ALIGN(seg->vaddr + seg->size, page) - start) {
			*addr += start - map->start;
			return true;
		}
	}
	return false;
}

/* Converts @addr in a process to the address that the linker gave the same byte. */
enum mmap3_symbol_status mmap3_code_address(const struct code *code, const struct mmap3_map *map,
					    __u64 *addr)
{
	__u64 offset = *addr - map->start;

	if (code->debug_only)
		return address_without_offsets(code, map, addr) ? MMAP3_SYMBOL_OK :
								  MMAP3_SYMBOL_NO_LAYOUT;
	/* Older kernels give the vDSO's address as its offset. */
	if (mmap3_kind_of_code(map->file) != CODE_VDSO)
		offset += map->pgoff;

	for (int i = 0; i < code->nr_segments; i++) {
		const struct segment *seg = &code->segments[i];

		if (offset - seg->offset < seg->size) {
			*addr = offset - seg->offset + seg->vaddr;
			return MMAP3_SYMBOL_OK;
		}
	}
	return MMAP3_SYMBOL_GAP;
}

static bool find_unit(Dwarf *dwarf, __u64 addr, Dwarf_Die *die)
{
	Dwarf_CU *unit = NULL;

	if (dwarf_addrdie(dwarf, addr, die) && dwarf_haspc(die, addr) > 0)
		return true;
	/* That took .debug_aranges, which clang leaves out. */
	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, die, NULL)) {
		if (dwarf_haspc(die, addr) > 0)
			return true;
	}
	return false;
}

void mmap3_code_find_line(const struct code *code, __u64 addr, struct mmap3_symbol *symbol)
{
	Dwarf_Line *line;
	Dwarf_Die unit;
	int number;

	if (!code->dwarf || !find_unit(code->dwarf, addr, &unit))
		return;
	line = dwarf_getsrc_die(&unit, addr);
	if (!line || dwarf_lineno(line, &number) || number <= 0)
		return;
	symbol->source = dwarf_linesrc(line, NULL, NULL);
	symbol->line = symbol->source ? number : 0;
}
