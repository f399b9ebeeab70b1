// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * The table is called pclntab. Its header has a magic number, the size of a word, and then
 * words: the number of functions, and the offsets of further tables. One of those is a list
 * of pairs, each a function's address and the offset of its description. The description
 * repeats the address, and goes on with the offset of the name. A last address ends the list.
 */
#include "go.h"
#include "view.h"

#define HEADER_SIZE		8
#define WORD_SIZE_OFFSET	7
#define TEXT_START_WORD		2

/* The runtime's struct moduledata begins with the table's address, and has that of the text. */
#define MODULE_TEXT_WORD	22

/* Beyond this size the linker splits the text for some machines, which moves functions. */
#define UNSPLIT_TEXT_ARM64	0x7c00000
#define UNSPLIT_TEXT		0x1c00000

/**
 * struct version - the layout of the table, from some release of Go on
 * @names_word: which word of the header has the offset of the names; 0 if that is 0
 * @list_word: which has that of the list; 0 if the list follows the first word
 * @relative: the list has 32-bit offsets from the start of the text, and no addresses
 */
static const struct version {
	__u32 magic;
	int names_word, list_word;
	bool relative;
} versions[] = {
	/* Go 1.2, 1.16, 1.18 and 1.20 */
	{ 0xfffffffb, 0, 0, false },
	{ 0xfffffffa, 2, 6, false },
	{ 0xfffffff0, 3, 7, true },
	{ 0xfffffff1, 3, 7, true },
};

/* @list, @descriptions and @names are offsets in @view. @field is the size of the list's numbers. */
struct pclntab {
	struct view view;
	const struct version *version;
	size_t word, field;
	__u64 nr, list, descriptions, names;
};

static __u64 header_word(const struct pclntab *table, int index)
{
	return view_number(&table->view, HEADER_SIZE + index * table->word, table->word);
}

static __u64 entry_of(const struct pclntab *table, __u64 index)
{
	return view_number(&table->view, table->list + 2 * index * table->field, table->field);
}

/* NULL unless the description is that of the function, which shows that the table is one. */
static const char *name_of(const struct pclntab *table, __u64 index)
{
	const struct view *view = &table->view;
	__u64 at = table->descriptions +
		   view_number(view, table->list + (2 * index + 1) * table->field, table->field);

	if (!view_has(view, at, table->field + 4) ||
	    view_number(view, at, table->field) != entry_of(table, index))
		return NULL;
	return view_string(view, table->names + view_number(view, at + table->field, 4));
}

static bool parse_header(const struct image *image, struct view view, struct pclntab *table)
{
	const struct version *version = versions;
	__u32 magic = view_number(&view, 0, 4);

	while (version < versions + ARRAY_SIZE(versions) && version->magic != magic)
		version++;
	if (version == versions + ARRAY_SIZE(versions) || view_number(&view, 4, 2) ||
	    view_number(&view, WORD_SIZE_OFFSET, 1) != image_word_size(image))
		return false;

	*table = (struct pclntab){ .view = view, .version = version, .word = image_word_size(image) };
	table->field = version->relative ? 4 : table->word;
	table->nr = header_word(table, 0);
	table->list = HEADER_SIZE + table->word;
	if (version->list_word) {
		table->names = header_word(table, version->names_word);
		table->list = header_word(table, version->list_word);
		table->descriptions = table->list;
	}
	return table->nr && table->nr < view.size &&
	       view_has(&view, table->list, (2 * table->nr + 1) * table->field) &&
	       name_of(table, 0) && name_of(table, table->nr - 1);
}

static struct view view_of_section(const struct image *image, const char *name)
{
	GElf_Shdr shdr = {};
	Elf_Data *data = elf_rawdata(mmap3_image_section(image, name, &shdr), NULL);

	return view_of(image, data, shdr.sh_addr);
}

/* The loadable segment with that index. The view is empty for a segment of another type. */
static bool view_of_segment(const struct image *image, int index, struct view *view)
{
	GElf_Phdr phdr;

	if (index >= PN_XNUM || !gelf_getphdr(image->elf, index, &phdr))
		return false;
	*view = (struct view){};
	if (phdr.p_type == PT_LOAD)
		*view = view_of(image, mmap3_image_data(image, phdr.p_vaddr, phdr.p_filesz, ELF_T_BYTE),
				phdr.p_vaddr);
	return true;
}

static void skip(struct view *view, size_t size)
{
	view->bytes += size;
	view->addr += size;
	view->size -= size;
}

static bool search_table(const struct image *image, struct view view, struct pclntab *table)
{
	for (size_t word = image_word_size(image); view.size > word; skip(&view, word))
		if (parse_header(image, view, table))
			return true;
	return false;
}

/* A C linker merges the table of a position-independent program into .data.rel.ro. */
static bool find_table(const struct image *image, struct pclntab *table)
{
	struct view view;
	GElf_Shdr shdr;

	if (parse_header(image, view_of_section(image, ".gopclntab"), table) ||
	    parse_header(image, view_of_section(image, ".data.rel.ro.gopclntab"), table))
		return true;
	if (mmap3_image_section(image, ".go.buildinfo", &shdr) ||
	    mmap3_image_section(image, ".note.go.buildid", &shdr))
		return search_table(image, view_of_section(image, ".data.rel.ro"), table);

	for (int i = 0; !elf_nextscn(image->elf, NULL) && view_of_segment(image, i, &view); i++)
		if (search_table(image, view, table))
			return true;
	return false;
}

/* In a file without sections, moduledata is known by its pointers to the table and to the names. */
static struct view find_module(const struct image *image, const struct pclntab *table)
{
	size_t word = table->word;
	struct view view;

	for (int i = 0; !elf_nextscn(image->elf, NULL) && view_of_segment(image, i, &view); i++)
		for (; view.size > word; skip(&view, word))
			if (view_number(&view, 0, word) == table->view.addr &&
			    view_number(&view, word, word) == table->view.addr + table->names)
				return view;
	return view_of_section(image, ".go.module");
}

/* A linker may leave a pointer 0, and give its value in a relocation alone. */
static __u64 read_pointer(const struct image *image, const struct view *view, __u64 offset)
{
	__u64 value = view_number(view, offset, image_word_size(image));
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;
	GElf_Rela rela;

	while (!value && (scn = elf_nextscn(image->elf, scn)) && gelf_getshdr(scn, &shdr)) {
		Elf_Data *data = shdr.sh_type == SHT_RELA ? elf_getdata(scn, NULL) : NULL;

		for (int i = 0; data && gelf_getrela(data, i, &rela); i++)
			if (rela.r_offset == view->addr + offset && !GELF_R_SYM(rela.r_info))
				return rela.r_addend;
	}
	return value;
}

/*
 * Where Go's code starts, or 0 if that is unknown. It is not the start of .text if C code
 * comes first. Since Go 1.26 the header leaves it out, and moduledata has its own section.
 */
static __u64 find_text_start(const struct image *image, const struct pclntab *table)
{
	__u64 start = read_pointer(image, &table->view, HEADER_SIZE + TEXT_START_WORD * table->word);
	struct view module;

	if (start)
		return start;
	module = find_module(image, table);
	if (!module.size || read_pointer(image, &module, 0) != table->view.addr)
		return 0;
	return read_pointer(image, &module, MODULE_TEXT_WORD * table->word);
}

static __u64 highest_offset(const struct image *image)
{
	switch (image->ehdr.e_machine) {
	case EM_AARCH64:
		return UNSPLIT_TEXT_ARM64;
	case EM_ARM:
	case EM_PPC64:
		return UNSPLIT_TEXT;
	default:
		return UINT32_MAX;
	}
}

int mmap3_go_read_functions(const struct image *image, struct elf_names *names)
{
	struct pclntab table;
	__u64 text = 0;
	int err = 0;

	if (!find_table(image, &table))
		return 0;
	if (table.version->relative) {
		text = find_text_start(image, &table);
		if (!text)
			return 0;
	}

	for (__u64 i = 0; i < table.nr && !err; i++) {
		struct sym sym = {
			.start = text + entry_of(&table, i),
			.end = text + entry_of(&table, i + 1),
			.minor = true,
		};
		const struct range *code = mmap3_ranges_find(&names->code, sym.start);
		const char *name = name_of(&table, i);

		if (text && sym.end - text > highest_offset(image))
			break;
		if (name && code && sym.end <= code->end)
			err = mmap3_symtab_add(names->tab, sym, name, strlen(name));
	}
	return err;
}
