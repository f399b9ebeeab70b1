// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "elf-tables.h"

/* The words with which DT_GNU_HASH begins */
enum { GNU_NR_BUCKETS, GNU_FIRST_HASHED, GNU_BLOOM_SIZE, GNU_BLOOM_SHIFT, GNU_HEADER_WORDS };

static Elf_Scn *section_of_type(const struct image *image, __u32 type, GElf_Shdr *shdr)
{
	Elf_Scn *scn = NULL;

	while ((scn = elf_nextscn(image->elf, scn)) && gelf_getshdr(scn, shdr))
		if (shdr->sh_type == type)
			return scn;
	return NULL;
}

static bool find_by_section(const struct image *image, __u32 type, struct elf_table *table)
{
	GElf_Shdr shdr;
	Elf_Scn *scn = section_of_type(image, type, &shdr);

	if (!scn)
		return false;
	table->symbols = elf_getdata(scn, NULL);
	table->strings = view_of(image, elf_rawdata(elf_getscn(image->elf, shdr.sh_link), NULL), 0);
	if (type == SHT_DYNSYM) {
		scn = section_of_type(image, SHT_GNU_versym, &shdr);
		table->versions = view_of(image, elf_rawdata(scn, NULL), 0);
	}
	return table->symbols;
}

static __u64 dynamic_value(Elf_Data *dynamic, __s64 tag)
{
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++)
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	return 0;
}

static struct view view_at(const struct image *image, __u64 addr, __u64 size)
{
	return view_of(image, addr ? mmap3_image_data(image, addr, size, ELF_T_BYTE) : NULL, addr);
}

/* Each bucket has the first symbol of a chain, and bit 0 of a chain's word marks its end. */
static __u64 count_by_gnu_hash(const struct image *image, const struct view *hash)
{
	__u64 nr_buckets = view_number(hash, 4 * GNU_NR_BUCKETS, 4);
	__u64 first = view_number(hash, 4 * GNU_FIRST_HASHED, 4);
	__u64 buckets = 4 * GNU_HEADER_WORDS +
			view_number(hash, 4 * GNU_BLOOM_SIZE, 4) * image_word_size(image);
	__u64 last = 0;

	if (!view_has(hash, buckets, 4 * nr_buckets))
		return 0;
	for (__u64 i = 0; i < nr_buckets; i++)
		last = max(last, view_number(hash, buckets + 4 * i, 4));
	if (last < first)
		return 0;
	for (__u64 at = buckets + 4 * (nr_buckets + last - first); view_has(hash, at, 4); at += 4) {
		if (view_number(hash, at, 4) & 1)
			return last + 1;
		last++;
	}
	return 0;
}

/* The dynamic segment does not give the number of symbols. Only a hash table does. */
static __u64 count_symbols(const struct image *image, Elf_Data *dynamic)
{
	struct view hash = view_at(image, dynamic_value(dynamic, DT_GNU_HASH), REST_OF_SEGMENT);

	if (hash.size)
		return count_by_gnu_hash(image, &hash);
	hash = view_at(image, dynamic_value(dynamic, DT_HASH), 8);
	return view_number(&hash, 4, 4);
}

static bool find_by_segment(const struct image *image, struct elf_table *table)
{
	Elf_Data *dynamic;
	GElf_Phdr phdr;
	__u64 nr;

	if (!mmap3_image_segment(image, PT_DYNAMIC, &phdr))
		return false;
	dynamic = mmap3_image_data(image, phdr.p_vaddr, phdr.p_filesz, ELF_T_DYN);
	nr = dynamic ? count_symbols(image, dynamic) : 0;
	if (!nr || !dynamic_value(dynamic, DT_SYMTAB))
		return false;

	table->symbols = mmap3_image_data(image, dynamic_value(dynamic, DT_SYMTAB),
					  nr * gelf_fsize(image->elf, ELF_T_SYM, 1, EV_CURRENT),
					  ELF_T_SYM);
	table->strings = view_at(image, dynamic_value(dynamic, DT_STRTAB),
				 dynamic_value(dynamic, DT_STRSZ));
	table->versions = view_at(image, dynamic_value(dynamic, DT_VERSYM), 2 * nr);
	return table->symbols;
}

bool mmap3_elf_find_table(const struct image *image, __u32 type, struct elf_table *table)
{
	*table = (struct elf_table){};
	if (find_by_section(image, type, table))
		return true;
	return type == SHT_DYNSYM && mmap3_image_has_code(image) && find_by_segment(image, table);
}
