// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <elfutils/libdwelf.h>
#include <zlib.h>

#include "base/files.h"
#include "image.h"
#include "system/kernel.h"

/* libdw ignores the segments of a file that has sections, but the kernel reads the ID there. */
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

int mmap3_image_open(struct image *image, int fd)
{
	*image = IMAGE_CLOSED;
	if (fd < 0)
		return fd;
	image->fd = fd;
	elf_version(EV_CURRENT);
	/* The file is read and not mapped, so that its shrinking cannot raise SIGBUS. */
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
	close_fd(&image->fd);
	*image = IMAGE_CLOSED;
}

int mmap3_open_own_vdso(void)
{
	size_t size;
	const void *vdso = mmap3_sys_vdso(&size);

	return vdso ? mmap3_memory_file(vdso, size) : -ENOENT;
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

bool mmap3_image_segment(const struct image *image, __u32 type, GElf_Phdr *phdr)
{
	for (int i = 0; i < PN_XNUM && gelf_getphdr(image->elf, i, phdr); i++)
		if (phdr->p_type == type)
			return true;
	return false;
}

Elf_Data *mmap3_image_data(const struct image *image, __u64 addr, __u64 size, Elf_Type type)
{
	GElf_Phdr phdr;

	for (int i = 0; i < PN_XNUM && gelf_getphdr(image->elf, i, &phdr); i++) {
		__u64 skipped = addr - phdr.p_vaddr;

		if (phdr.p_type != PT_LOAD || skipped >= phdr.p_filesz)
			continue;
		size = min(size, (__u64)phdr.p_filesz - skipped);
		if (!size || size > SIZE_MAX)
			return NULL;
		return elf_getdata_rawchunk(image->elf, phdr.p_offset + skipped, size, type);
	}
	return NULL;
}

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

bool mmap3_image_has_dwarf(const struct image *image)
{
	GElf_Shdr shdr;

	return (mmap3_image_section(image, ".debug_info", &shdr) ||
		mmap3_image_section(image, ".zdebug_info", &shdr)) && shdr.sh_type != SHT_NOBITS;
}

int mmap3_image_code(const struct image *image, struct ranges *code)
{
	Elf_Scn *scn = NULL;
	bool has_sections;
	GElf_Shdr shdr;
	GElf_Phdr phdr;
	int err = 0;

	while (!err && (scn = elf_nextscn(image->elf, scn)) && gelf_getshdr(scn, &shdr))
		if (shdr.sh_flags & SHF_EXECINSTR)
			err = mmap3_ranges_add(code, (struct range){
				.start = shdr.sh_addr, .end = shdr.sh_addr + shdr.sh_size,
			});
	has_sections = code->nr;
	for (int i = 0; !err && !has_sections && i < PN_XNUM && gelf_getphdr(image->elf, i, &phdr); i++)
		if (phdr.p_type == PT_LOAD && phdr.p_flags & PF_X)
			err = mmap3_ranges_add(code, (struct range){
				.start = phdr.p_vaddr, .end = phdr.p_vaddr + phdr.p_memsz,
			});
	mmap3_ranges_sort(code);
	return err;
}

/*
 * The files of "perf inject --jit" are mapped at the offset of .text. Older ones have no
 * segment, and others one whose offset is not that of the code.
 */
static bool is_made_by_perf(const struct image *image, GElf_Shdr *text)
{
	return image->ehdr.e_phnum <= 1 && image->ehdr.e_type == ET_DYN &&
	       mmap3_image_section(image, ".text", text) && text->sh_addr == image->ehdr.e_entry;
}

static int add_segment(struct segment **segments, int nr, struct segment segment)
{
	struct segment *grown = reallocarray(*segments, nr + 1, sizeof(*grown));

	if (!grown)
		return -ENOMEM;
	grown[nr] = segment;
	*segments = grown;
	return nr + 1;
}

int mmap3_image_segments(const struct image *image, struct segment **segments)
{
	bool first = true;
	GElf_Phdr phdr;
	GElf_Shdr text;
	int nr = 0;

	*segments = NULL;
	if (is_made_by_perf(image, &text))
		return add_segment(segments, 0, (struct segment){
			.offset = text.sh_offset, .vaddr = text.sh_addr, .size = text.sh_size,
		});

	for (int i = 0; nr >= 0 && i < PN_XNUM && gelf_getphdr(image->elf, i, &phdr); i++) {
		if (phdr.p_type != PT_LOAD)
			continue;
		if (phdr.p_flags & PF_X)
			nr = add_segment(segments, nr, (struct segment){
				.offset = phdr.p_offset,
				.vaddr = phdr.p_vaddr,
				.size = phdr.p_memsz,
				.first = first,
			});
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

int mmap3_image_file_crc(const struct image *image, __u32 *crc)
{
	*crc = 0;
	return crc_range(image->fd, 0, UINT64_MAX, crc);
}

/* It compares .text, which is the same in a program and in its stripped copy. */
bool mmap3_images_conflict(const struct image *a, const struct image *b)
{
	__u32 a_crc = 0, b_crc = 0;
	GElf_Shdr a_text, b_text;

	if (a->ehdr.e_machine != b->ehdr.e_machine)
		return true;
	if (!mmap3_image_section(a, ".text", &a_text) || !mmap3_image_section(b, ".text", &b_text))
		return false;
	if (a_text.sh_addr != b_text.sh_addr || a_text.sh_size != b_text.sh_size)
		return true;

	/* A debug file has the section's place, but not its bytes. */
	if (a_text.sh_type == SHT_NOBITS || b_text.sh_type == SHT_NOBITS)
		return false;
	if (crc_range(a->fd, a_text.sh_offset, a_text.sh_size, &a_crc) ||
	    crc_range(b->fd, b_text.sh_offset, b_text.sh_size, &b_crc))
		return false;
	return a_crc != b_crc;
}
