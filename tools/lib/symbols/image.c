// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "files.h"
#include "image.h"

/* libdw looks at sections alone if there are any, the kernel at segments alone. */
static void read_id_from_segments(struct image *image)
{
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(image->elf, i, &phdr); i++) {
		size_t pos = 0, name, desc;
		GElf_Nhdr note;
		Elf_Data *data;

		if (phdr.p_type != PT_NOTE)
			continue;
		data = elf_getdata_rawchunk(image->elf, phdr.p_offset, phdr.p_filesz,
					    phdr.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
		while (data && (pos = gelf_getnote(data, pos, &note, &name, &desc))) {
			if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof("GNU") ||
			    !note.n_descsz || memcmp((char *)data->d_buf + name, "GNU", 4))
				continue;
			mmap3_build_id_set(&image->id, (char *)data->d_buf + desc, note.n_descsz);
			return;
		}
	}
}

static void read_id(struct image *image)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(image->elf, &bytes);

	if (size > 0)
		mmap3_build_id_set(&image->id, bytes, size);
	else
		read_id_from_segments(image);
}

/* Takes over @fd, which may be the negative errno of a failed open. */
int mmap3_image_open(struct image *image, int fd)
{
	*image = IMAGE_CLOSED;
	if (fd < 0)
		return fd;
	image->fd = fd;
	elf_version(EV_CURRENT);
	/* Read, not mapped: a file that shrinks meanwhile must not raise SIGBUS. */
	image->elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!image->elf || !gelf_getehdr(image->elf, &image->ehdr)) {
		mmap3_image_close(image);
		return -ENOEXEC;
	}
	read_id(image);
	return 0;
}

void mmap3_image_close(struct image *image)
{
	elf_end(image->elf);
	if (image->fd >= 0)
		close(image->fd);
	*image = IMAGE_CLOSED;
}

Elf_Scn *mmap3_image_section(const struct image *image, const char *name, GElf_Shdr *shdr)
{
	Elf_Scn *scn = NULL;
	size_t strings;

	if (elf_getshdrstrndx(image->elf, &strings))
		return NULL;
	while ((scn = elf_nextscn(image->elf, scn)) && gelf_getshdr(scn, shdr)) {
		const char *found = elf_strptr(image->elf, strings, shdr->sh_name);

		if (found && !strcmp(found, name))
			return scn;
	}
	return NULL;
}

/* False for a separate debug file, whose file offsets mean nothing. */
bool mmap3_image_has_code(const struct image *image)
{
	GElf_Shdr shdr;

	return !mmap3_image_section(image, ".text", &shdr) || shdr.sh_type != SHT_NOBITS;
}

bool mmap3_image_has_symtab(const struct image *image)
{
	GElf_Shdr shdr;

	return mmap3_image_section(image, ".symtab", &shdr) && shdr.sh_type == SHT_SYMTAB;
}

/* An ID can be reused, and survives tools that move code. This catches most of both. */
bool mmap3_image_same_layout(const struct image *a, const struct image *b)
{
	GElf_Shdr left, right;

	if (a->ehdr.e_machine != b->ehdr.e_machine)
		return false;
	if (!mmap3_image_section(a, ".text", &left) || !mmap3_image_section(b, ".text", &right))
		return true;
	return left.sh_addr == right.sh_addr && left.sh_size == right.sh_size;
}

/* Returns how many executable segments there are. The caller frees the array. */
int mmap3_image_segments(const struct image *image, struct segment **segments)
{
	bool first = true;
	GElf_Phdr phdr;
	int nr = 0;

	*segments = NULL;
	for (int i = 0; i < PN_XNUM && gelf_getphdr(image->elf, i, &phdr); i++) {
		if (phdr.p_type != PT_LOAD)
			continue;
		if (phdr.p_flags & PF_X) {
			struct segment *grown = reallocarray(*segments, nr + 1, sizeof(*grown));

			if (!grown)
				return -ENOMEM;
			grown[nr++] = (struct segment){
				.offset = phdr.p_offset,
				.vaddr = phdr.p_vaddr,
				.size = phdr.p_memsz,
				.first = first,
			};
			*segments = grown;
		}
		first = false;
	}
	return nr;
}

/* Stops early at the end of the file. */
static int crc_range(int fd, __u64 offset, __u64 size, __u32 *crc)
{
	unsigned char buf[16384];

	while (size) {
		ssize_t got = pread(fd, buf, size < sizeof(buf) ? size : sizeof(buf), offset);

		if (got <= 0)
			return got ? -errno : 0;
		*crc = crc32(*crc, buf, got);
		offset += got;
		size -= got;
	}
	return 0;
}

/* Equal for a program and its stripped copy, different for two programs. */
int mmap3_image_code_crc(const struct image *image, __u32 *crc)
{
	GElf_Shdr text;

	if (!mmap3_image_section(image, ".text", &text))
		return -ENODATA;
	*crc = 0;
	return crc_range(image->fd, text.sh_offset, text.sh_size, crc);
}

/* The checksum that .gnu_debuglink holds. */
int mmap3_image_file_crc(const struct image *image, __u32 *crc)
{
	*crc = 0;
	return crc_range(image->fd, 0, UINT64_MAX, crc);
}

/* Assembler bookkeeping, and mold's own names for what mmap3_image_read_plt() covers. */
static bool is_marker(const char *name)
{
	const char *dollar = strrchr(name, '$');

	return name[0] == '$' || !strncmp(name, ".L", 2) ||
	       !strcmp(name, "_PROCEDURE_LINKAGE_TABLE_") ||
	       (dollar && (!strcmp(dollar, "$plt") || !strcmp(dollar, "$pltgot")));
}

static int add_symbol(const struct image *image, struct symtab *tab, const GElf_Shdr *table,
		      const GElf_Sym *elf_sym)
{
	int type = GELF_ST_TYPE(elf_sym->st_info), bind = GELF_ST_BIND(elf_sym->st_info);
	struct sym sym = { .start = elf_sym->st_value };
	const char *name;
	GElf_Shdr shdr;

	if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
		return 0;
	if (elf_sym->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(image->elf, elf_sym->st_shndx), &shdr) ||
	    !(shdr.sh_flags & SHF_EXECINSTR))
		return 0;
	name = elf_strptr(image->elf, table->sh_link, elf_sym->st_name);
	if (!name || is_marker(name))
		return 0;

	/* Bit 0 marks a Thumb function. */
	if (image->ehdr.e_machine == EM_ARM && type != STT_NOTYPE)
		sym.start &= ~1ULL;
	sym.end = sym.start + elf_sym->st_size;
	if (!elf_sym->st_size) {
		/* Up to the next symbol is right only where none is missing. */
		if (table->sh_type != SHT_SYMTAB || sym.start < shdr.sh_addr)
			return 0;
		sym.end = shdr.sh_addr + shdr.sh_size;
		sym.unsized = true;
	}
	sym.rank = mmap3_symtab_rank(name, bind == STB_GLOBAL, bind == STB_WEAK);
	return mmap3_symtab_add(tab, sym, name, strcspn(name, "@"));
}

/* Whether the table still has local functions, which "strip -x" takes out. */
static bool has_local_functions(Elf_Data *data)
{
	GElf_Sym sym;

	for (int i = 0; gelf_getsym(data, i, &sym); i++) {
		if (sym.st_info == GELF_ST_INFO(STB_LOCAL, STT_FUNC))
			return true;
	}
	return false;
}

static int read_tables(const struct image *image, struct symtab *tab, bool partial)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;
	int err = 0;

	while (!err && (scn = elf_nextscn(image->elf, scn)) && gelf_getshdr(scn, &shdr)) {
		bool sized_only;
		Elf_Data *data;
		GElf_Sym sym;

		if (shdr.sh_type != SHT_SYMTAB && shdr.sh_type != SHT_DYNSYM)
			continue;
		data = elf_getdata(scn, NULL);
		if (!data)
			continue;
		sized_only = partial || !has_local_functions(data);
		for (int i = 0; !err && gelf_getsym(data, i, &sym); i++) {
			if (sym.st_size || !sized_only)
				err = add_symbol(image, tab, &shdr, &sym);
		}
	}
	return err;
}

/* Adds the functions of .symtab and .dynsym. */
int mmap3_image_read_symbols(const struct image *image, struct symtab *tab)
{
	return read_tables(image, tab, false);
}

/* Adds the compressed symbol table that Fedora and its kin leave in stripped files. */
int mmap3_image_read_mini_debuginfo(const struct image *image, struct symtab *tab)
{
	struct image mini = IMAGE_CLOSED;
	Elf_Data *data;
	GElf_Shdr shdr;
	int err = 0;

	data = elf_getdata(mmap3_image_section(image, ".gnu_debugdata", &shdr), NULL);
	if (!data || !data->d_buf)
		return 0;
	mini.fd = mmap3_memory_file(data->d_buf, data->d_size);
	if (mini.fd < 0)
		return 0;
	mini.elf = dwelf_elf_begin(mini.fd);
	if (mini.elf && gelf_getehdr(mini.elf, &mini.ehdr))
		err = read_tables(&mini, tab, true);
	mmap3_image_close(&mini);
	return err;
}

int mmap3_image_find_symbol(const struct image *image, const char *name, __u64 *addr)
{
	GElf_Shdr shdr;
	Elf_Data *data;
	GElf_Sym sym;

	data = elf_getdata(mmap3_image_section(image, ".symtab", &shdr), NULL);
	for (int i = 0; data && gelf_getsym(data, i, &sym); i++) {
		const char *found = elf_strptr(image->elf, shdr.sh_link, sym.st_name);

		if (found && !strcmp(found, name)) {
			*addr = sym.st_value;
			return 0;
		}
	}
	return -ENOENT;
}
