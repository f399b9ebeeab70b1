// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "eh-frame.h"
#include "go.h"
#include "plt.h"
#include "symfile.h"

struct symfile *mmap3_symfile_new(const char *origin)
{
	struct symfile *symfile = calloc(1, sizeof(*symfile));

	if (!symfile)
		return NULL;
	symfile->origin = strdup(origin);
	if (symfile->origin)
		return symfile;
	free(symfile);
	return NULL;
}

void mmap3_symfile_free(struct symfile *symfile)
{
	if (!symfile)
		return;
	mmap3_debuginfo_release(&symfile->debuginfo);
	mmap3_aliases_release(&symfile->aliases);
	mmap3_symtab_release(&symfile->symtab);
	free(symfile->functions.items);
	free(symfile->segments);
	free(symfile->origin);
	free(symfile);
}

/* Every table of an ELF file that names code is read here. */
static int read_tables(const struct symfile *symfile, const struct image *image,
		       const struct image *debug, struct elf_names *names)
{
	int err = debug->elf ? mmap3_elf_read_symbols(debug, names) : 0;

	if (err || !image->elf)
		return err;
	err = mmap3_elf_read_symbols(image, names);
	if (!err && !symfile->complete)
		err = mmap3_elf_read_mini_debuginfo(image, names);
	if (!err && !symfile->complete)
		err = mmap3_go_read_functions(image, names);
	if (err)
		return err;
	mmap3_symtab_sort(&names->ifuncs);
	return mmap3_plt_read(image, names);
}

static bool has_nameless_function(const struct symfile *symfile)
{
	for (size_t i = 0; i < symfile->functions.nr; i++)
		if (!mmap3_symtab_find(&symfile->symtab, symfile->functions.items[i].end - 1))
			return true;
	return !symfile->complete;
}

static int read_names(struct symfile *symfile, struct image *image, struct image *debug, bool dwarf)
{
	struct elf_names names = { .tab = &symfile->symtab, .functions = &symfile->functions };
	int err = mmap3_image_code(image->elf ? image : debug, &names.code);

	if (!err && image->elf) {
		const struct frame_table table = mmap3_eh_frame_of(image);

		err = mmap3_frame_table_index(&table, &symfile->functions);
	}
	if (!err)
		err = read_tables(symfile, image, debug, &names);
	mmap3_symtab_sort(&symfile->symtab);

	/* DWARF also names the functions that the symbol tables have lost. */
	if (!err && names.code.nr && (dwarf || symfile->by_gold || has_nameless_function(symfile)) &&
	    !mmap3_debuginfo_adopt(&symfile->debuginfo, debug, names.code.items[0].start))
		mmap3_debuginfo_adopt(&symfile->debuginfo, image, names.code.items[0].start);
	symfile->debuginfo.has_ada = symfile->symtab.has_ada;

	mmap3_symtab_release(&names.ifuncs);
	free(names.code.items);
	return err;
}

int mmap3_symfile_read_elf(struct symfile *symfile, struct image *image, struct image *debug,
			   bool dwarf)
{
	const struct image *any = image->elf ? image : debug;
	GElf_Shdr shdr;

	symfile->id = any->id;
	symfile->by_gold = mmap3_image_section(any, ".note.gnu.gold-version", &shdr);
	symfile->debug_only = !image->elf;
	symfile->stripped = !debug->elf && !mmap3_image_has_symtab(image);
	symfile->complete = mmap3_elf_has_full_symtab(debug) || mmap3_elf_has_full_symtab(image);
	symfile->nr_segments = mmap3_image_segments(any, &symfile->segments);
	if (symfile->nr_segments < 0)
		return symfile->nr_segments;
	return read_names(symfile, image, debug, dwarf);
}

static bool same_segments(const struct symfile *a, const struct symfile *b)
{
	if (a->nr_segments != b->nr_segments || a->debug_only != b->debug_only)
		return false;
	for (int i = 0; i < a->nr_segments; i++) {
		const struct segment *left = &a->segments[i], *right = &b->segments[i];

		if (left->offset != right->offset || left->vaddr != right->vaddr ||
		    left->size != right->size)
			return false;
	}
	return true;
}

static bool same_functions(const struct ranges *a, const struct ranges *b)
{
	if (a->nr != b->nr)
		return false;
	for (size_t i = 0; i < a->nr; i++)
		if (a->items[i].start != b->items[i].start || a->items[i].end != b->items[i].end)
			return false;
	return true;
}

/* DWARF is not compared, so a file that uses it is taken to differ. */
bool mmap3_symfile_equal(const struct symfile *a, const struct symfile *b)
{
	return !a->debuginfo.image.elf && !b->debuginfo.image.elf && a->stripped == b->stripped &&
	       mmap3_build_id_equal(&a->id, &b->id) && same_segments(a, b) &&
	       same_functions(&a->functions, &b->functions) &&
	       mmap3_symtab_equal(&a->symtab, &b->symtab);
}

static bool is_known_trampoline(const char *name)
{
	static const char * const names[] = {
		"__restore", "__restore_rt", "__start_context", "__startcontext", "__default_sa_restorer",
		"__default_rt_sa_restorer", "__kernel_sigreturn", "__kernel_rt_sigreturn",
		"__vdso_rt_sigreturn", "runtime.sigreturn", "runtime.sigreturn__sigaction",
		"ret_from_fork", "ret_from_fork_asm", "return_to_handler", "arch_rethook_trampoline",
		"kretprobe_trampoline", "__kretprobe_trampoline",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

/* A call that never returns may end a function too. But then the byte before is in a function. */
bool mmap3_symfile_is_trampoline(const struct symfile *symfile, __u64 return_addr)
{
	const struct sym *sym = mmap3_symtab_find(&symfile->symtab, return_addr);
	const struct range *before;

	if (!sym || sym->start != return_addr)
		return false;
	if (is_known_trampoline(symtab_name(&symfile->symtab, sym)))
		return true;
	before = mmap3_ranges_find(&symfile->functions, return_addr - 1);
	if (before)
		return before->signal_frame && before->end > return_addr;
	return symfile->complete && !mmap3_symtab_find(&symfile->symtab, return_addr - 1);
}

/*
 * A debug file keeps the addresses of its segments, but not their offsets. With one
 * executable segment, the address can still be worked out if that segment starts the
 * file, or if the mapping has exactly its size in pages.
 */
static bool address_without_offsets(const struct symfile *symfile, const struct mmap3_map *map,
				    __u64 *addr)
{
	static const __u64 page_sizes[] = { 4096, 16384, 65536 };
	const struct segment *seg = symfile->segments;

	if (symfile->nr_segments != 1)
		return false;
	if (seg->first && !seg->offset) {
		*addr += map->pgoff - map->start + seg->vaddr;
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(page_sizes); i++) {
		__u64 page = page_sizes[i], start = seg->vaddr / page * page;

		if (map->end - map->start == ALIGN(seg->vaddr + seg->size, page) - start) {
			*addr += start - map->start;
			return true;
		}
	}
	return false;
}

enum mmap3_symbol_status mmap3_symfile_link_address(const struct symfile *symfile,
						    const struct mmap3_map *map, __u64 pgoff,
						    __u64 *addr)
{
	__u64 offset = *addr - map->start + pgoff;

	if (symfile->debug_only)
		return address_without_offsets(symfile, map, addr) ? MMAP3_SYMBOL_OK :
								     MMAP3_SYMBOL_NO_LAYOUT;
	for (int i = 0; i < symfile->nr_segments; i++) {
		const struct segment *seg = &symfile->segments[i];

		if (offset - seg->offset < seg->size) {
			*addr = offset - seg->offset + seg->vaddr;
			return MMAP3_SYMBOL_OK;
		}
	}
	return MMAP3_SYMBOL_GAP;
}
