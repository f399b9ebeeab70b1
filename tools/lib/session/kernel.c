// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* What a reader needs to name addresses in the kernel, its modules and the vDSO. */
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>

#include <mmap3/symbols.h>

#include "internal.h"

#define Native_Ehdr ElfW(Ehdr)

static int describe_vdso(struct mmap3_writer *writer)
{
	const Native_Ehdr *image = (void *)getauxval(AT_SYSINFO_EHDR);
	const void *id;
	ssize_t size;
	int err = 0;
	Elf *elf;

	if (!image)
		return 0;
	elf_version(EV_CURRENT);
	elf = elf_memory((char *)image, image->e_shoff + image->e_shnum * image->e_shentsize);
	size = elf ? dwelf_elf_gnu_build_id(elf, &id) : 0;
	if (size > 0)
		err = mmap3_writer_build_id(writer, "[vdso]", false, id, size);
	elf_end(elf);
	return err;
}

static int describe_module(struct mmap3_writer *writer, const char *name, __u64 addr, __u64 size)
{
	struct {
		Elf32_Nhdr header;
		char owner[4];
		__u8 id[20];
	} note;
	char label[80], path[128];
	int fd, err = 0;

	snprintf(label, sizeof(label), "[%s]", name);
	snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0 && read(fd, &note, sizeof(note)) == sizeof(note) &&
	    note.header.n_descsz == sizeof(note.id))
		err = mmap3_writer_build_id(writer, label, true, note.id, sizeof(note.id));
	close_fd(&fd);
	return err ?: mmap3_writer_kernel_map(writer, label, addr, size, 0);
}

static int describe_modules(struct mmap3_writer *writer)
{
	char *text;
	int err = 0;

	if (mmap3_read_whole(&text, "/proc/modules"))
		return 0;
	for (char *rest = text; rest && !err; ) {
		unsigned long long size, addr;
		char name[64];

		if (sscanf(strsep(&rest, "\n"), "%63s %llu %*s %*s %*s %llx",
			   name, &size, &addr) == 3 && addr)
			err = describe_module(writer, name, addr, size);
	}
	free(text);
	return err;
}

static bool samples_kernel(const struct mmap3_session *s)
{
	for (size_t i = 0; i < s->nr_events; i++)
		if (!s->events[i].attr.exclude_kernel)
			return true;
	return false;
}

int mmap3_describe_kernel(struct mmap3_session *s)
{
	bool sampled = samples_kernel(s);
	__u8 id[20], id_size = 0;
	__u64 text = 0;
	int err;

	mmap3_kernel_identity(id, &id_size, sampled ? &text : NULL);
	if (sampled && !text)
		session_warn(s, "kernel samples will have no symbols: %s",
			     "/proc/kallsyms is missing or hides addresses (kernel.kptr_restrict)");

	err = describe_vdso(s->writer);
	if (!err && id_size)
		err = mmap3_writer_build_id(s->writer, "[kernel.kallsyms]", true, id, id_size);
	/* Finding the end of the text would take all of kallsyms. Modules are laid over it. */
	if (!err)
		err = mmap3_writer_kernel_map(s->writer, "[kernel.kallsyms]_text", text,
					      sampled ? ~text : 0, text);
	if (!err && text)
		err = describe_modules(s->writer);
	return mmap3_output_result(s, err);
}
