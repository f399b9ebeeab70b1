// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* What a reader needs to name addresses in the kernel, its modules and the vDSO. */
#include <elfutils/libdwelf.h>
#include <stdio.h>

#include <mmap3/symbols.h>

#include "internal.h"
#include "names/kallsyms.h"
#include "system/kernel.h"

int mmap3_kernel_identity(__u8 id[20], __u8 *id_size, __u64 *text)
{
	struct build_id whole;
	int err = mmap3_sys_kernel_build_id(&whole);

	*id_size = min(whole.size, (__u8)20);
	memset(id, 0, 20);
	memcpy(id, whole.bytes, *id_size);
	if (text)
		mmap3_kallsyms_address("_text", text);
	return err;
}

static int describe_vdso(struct mmap3_writer *writer)
{
	size_t image_size;
	const void *id, *image = mmap3_sys_vdso(&image_size);
	ssize_t size;
	int err = 0;
	Elf *elf;

	if (!image)
		return 0;
	elf_version(EV_CURRENT);
	elf = elf_memory((char *)image, image_size);
	size = elf ? dwelf_elf_gnu_build_id(elf, &id) : 0;
	if (size > 0)
		err = mmap3_writer_build_id(writer, "[vdso]", false, id, size);
	elf_end(elf);
	return err;
}

/*
 * Finding the end of the text would mean reading all of kallsyms. So the mapping runs
 * to the end of memory, and those of modules and BPF programs replace parts of it.
 */
static int describe_text(struct mmap3_session *s)
{
	bool sampled = session_samples_kernel(s);
	char name[sizeof(KERNEL_NAME "_stext")];
	struct mmap3_mmap text = { .file.path = name };

	snprintf(name, sizeof(name), KERNEL_NAME "%s", sampled ? mmap3_kallsyms_text(&text.addr) : "_text");
	if (sampled && !text.addr)
		session_warn(s, "kernel samples will have no symbols: %s",
			     "/proc/kallsyms is missing or hides addresses (kernel.kptr_restrict)");
	s->follows_modules = text.addr;
	text.pgoff = text.addr;
	text.len = sampled ? ~text.addr : 0;
	return mmap3_writer_kernel_map(s->writer, PERF_RECORD_MMAP, 0, &text);
}

int mmap3_describe_kernel(struct mmap3_session *s)
{
	__u8 id[20], id_size = 0;
	int err;

	mmap3_kernel_identity(id, &id_size, NULL);
	err = describe_vdso(s->writer);
	if (!err && id_size)
		err = mmap3_writer_build_id(s->writer, KERNEL_NAME, true, id, id_size);
	if (!err)
		err = describe_text(s);
	if (err)
		return mmap3_output_result(s, err);
	return mmap3_modules_describe(s, 0);
}
