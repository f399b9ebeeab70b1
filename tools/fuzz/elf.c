// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Any bytes as a mapped file: its symbol tables, PLT, .eh_frame, Go table and embedded files. */
#include "names/embedded.h"
#include "names/symfile.h"
#include "lookups.h"

static void check_symbols(struct symfile *symfile)
{
	struct symtab *tab = &symfile->symtab;

	check_lookups(tab);
	for (size_t i = 0; i < tab->nr; i++) {
		struct sym *sym = mmap3_symtab_find(tab, tab->syms[i].start);
		struct named_function function = { .tab = tab, .sym = sym, .start = tab->syms[i].start };
		struct alias_list list;

		sink = mmap3_symfile_is_trampoline(symfile, tab->syms[i].start);
		function.raw_name = sym ? symtab_name(tab, sym) : NULL;
		if (!sym || mmap3_aliases_find(&symfile->aliases, &function, false, &list))
			continue;
		for (size_t j = 0; j < list.nr; j++)
			sink = strlen(list.names[j]);
	}
}

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	struct image image = IMAGE_CLOSED, debug = IMAGE_CLOSED;
	struct symfile *symfile = mmap3_symfile_new("");
	int fd = file_of(data, size);
	struct file_part part;

	/* An input that does not start as an ELF file is mapped in its second page. */
	if (!mmap3_image_open_mapped(&image, fd, size && data[0] != ELFMAG0 ? 4096 : 0, &part)) {
		sink = mmap3_images_conflict(&image, &image);
		if (!mmap3_symfile_read_elf(symfile, &image, &debug, false))
			check_symbols(symfile);
	}
	mmap3_symfile_free(symfile);
	mmap3_image_close(&image);
	close(fd);
	return 0;
}
