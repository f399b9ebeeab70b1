// SPDX-License-Identifier: GPL-2.0
/* libelf's opinion of a file's build ID. */
#include <errno.h>
#include <string.h>

#include "elf_file.h"

#ifdef HAVE_LIBELF
#include <gelf.h>

static void search_segment(Elf *elf, const GElf_Phdr *phdr, struct build_id *id)
{
	Elf_Data *data = elf_getdata_rawchunk(elf, phdr->p_offset, phdr->p_filesz,
					      phdr->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
	size_t pos = 0, name, desc;
	GElf_Nhdr note;

	while (data && (pos = gelf_getnote(data, pos, &note, &name, &desc))) {
		if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof(ELF_NOTE_GNU) ||
		    memcmp((char *)data->d_buf + name, ELF_NOTE_GNU, note.n_namesz) ||
		    note.n_descsz > sizeof(id->bytes))
			continue;

		id->size = note.n_descsz;
		memcpy(id->bytes, (char *)data->d_buf + desc, id->size);
		return;
	}
}

int elf_oracle(int fd, struct build_id *id)
{
	GElf_Phdr phdr;
	Elf *elf;

	memset(id, 0, sizeof(*id));
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!elf)
		return -EIO;

	for (int i = 0; !id->size && gelf_getphdr(elf, i, &phdr); i++)
		if (phdr.p_type == PT_NOTE)
			search_segment(elf, &phdr, id);
	elf_end(elf);
	return 0;
}
#else
int elf_oracle(int fd, struct build_id *id)
{
	return -EOPNOTSUPP;
}
#endif
