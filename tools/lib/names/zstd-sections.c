// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <zstd.h>

#include "zstd-sections.h"

/* Real debug data shrinks to about a fifth. A section that claims far more is refused. */
#define MAX_RATIO		1024

void *mmap3_zstd_unpack(const struct image *image, const Elf_Data *raw, __u64 size)
{
	size_t header = gelf_fsize(image->elf, ELF_T_CHDR, 1, EV_CURRENT);
	void *bytes;

	if (!raw || raw->d_size < header || size / MAX_RATIO > raw->d_size || size != (size_t)size)
		return NULL;
	bytes = malloc(size);
	if (bytes && ZSTD_decompress(bytes, size, (char *)raw->d_buf + header,
				     raw->d_size - header) == size)
		return bytes;
	free(bytes);
	return NULL;
}

/* Returns the new bytes, or NULL. libelf does not free the buffer of an Elf_Data. */
static void *unpack_section(const struct image *image, Elf_Scn *scn)
{
	Elf_Data *data, *raw;
	GElf_Shdr shdr;
	GElf_Chdr chdr;
	void *bytes;

	if (!gelf_getshdr(scn, &shdr) || !gelf_getchdr(scn, &chdr) || chdr.ch_type != COMPRESSION_ZSTD)
		return NULL;
	data = elf_getdata(scn, NULL);
	raw = elf_rawdata(scn, NULL);
	bytes = data && raw ? mmap3_zstd_unpack(image, raw, chdr.ch_size) : NULL;
	if (!bytes)
		return NULL;

	raw->d_buf = bytes;
	raw->d_size = chdr.ch_size;
	raw->d_type = ELF_T_BYTE;
	*data = *raw;
	shdr.sh_flags &= ~(__u64)SHF_COMPRESSED;
	gelf_update_shdr(scn, &shdr);
	return bytes;
}

void mmap3_zstd_unpack_sections(const struct image *image, struct unpacked_sections *unpacked)
{
	Elf_Scn *scn = NULL;

	while ((scn = elf_nextscn(image->elf, scn)) &&
	       !mmap3_grow(&unpacked->buffers, &unpacked->capacity, unpacked->nr + 1, sizeof(void *))) {
		void *bytes = unpack_section(image, scn);

		if (bytes)
			unpacked->buffers[unpacked->nr++] = bytes;
	}
}

void mmap3_zstd_release(struct unpacked_sections *unpacked)
{
	while (unpacked->nr)
		free(unpacked->buffers[--unpacked->nr]);
	free(unpacked->buffers);
}
