// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "elf-symbols.h"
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
	mmap3_symtab_release(&symfile->symtab);
	free(symfile->segments);
	free(symfile->origin);
	free(symfile);
}

/* Every table of an ELF file that names code is read here. */
static int read_tables(struct symfile *symfile, const struct image *image, const struct image *debug)
{
	struct symtab *tab = &symfile->symtab;
	int err;

	if (debug->elf) {
		err = mmap3_elf_read_symbols(debug, tab);
		if (err)
			return err;
	}
	if (!image->elf)
		return 0;
	err = mmap3_elf_read_symbols(image, tab);
	if (err)
		return err;
	err = mmap3_plt_read(image, tab);
	if (err)
		return err;
	return symfile->stripped ? mmap3_elf_read_mini_debuginfo(image, tab) : 0;
}

int mmap3_symfile_read_elf(struct symfile *symfile, struct image *image, struct image *debug,
			   bool dwarf)
{
	const struct image *any = image->elf ? image : debug;
	int err;

	symfile->id = any->id;
	symfile->debug_only = !image->elf;
	symfile->stripped = !debug->elf && !mmap3_image_has_symtab(image);
	symfile->nr_segments = mmap3_image_segments(any, &symfile->segments);
	if (symfile->nr_segments < 0)
		return symfile->nr_segments;

	err = read_tables(symfile, image, debug);
	if (err)
		return err;
	mmap3_symtab_sort(&symfile->symtab);

	if (dwarf) {
		mmap3_debuginfo_adopt(&symfile->debuginfo, debug);
		mmap3_debuginfo_adopt(&symfile->debuginfo, image);
	}
	return 0;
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
