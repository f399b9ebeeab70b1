// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>

#include "access.h"
#include "kernel.h"

#define NATIVE_EHDR	ElfW(Ehdr)

static void fake_name(const char *sysctl, char *name, size_t size)
{
	int fd = mmap3_sys_open("/proc/sys/kernel/%s", sysctl);

	if (fd >= 0)
		mmap3_sys_read_string(fd, name, size);
}

int mmap3_sys_uname(struct utsname *uts)
{
	if (uname(uts))
		return -errno;
	if (mmap3_sys_fake_root()) {
		fake_name("hostname", uts->nodename, sizeof(uts->nodename));
		fake_name("osrelease", uts->release, sizeof(uts->release));
	}
	return 0;
}

void mmap3_sys_boot_id(char boot_id[BOOT_ID_SIZE])
{
	int fd = mmap3_sys_open("/proc/sys/kernel/random/boot_id");

	mmap3_sys_read_string(fd, boot_id, BOOT_ID_SIZE);
}

/* The file holds the ELF notes of vmlinux, one after another. */
int mmap3_sys_kernel_build_id(struct build_id *id)
{
	char notes[4096];
	int size = mmap3_sys_read_bytes(mmap3_sys_open("/sys/kernel/notes"), notes, sizeof(notes));
	Elf32_Nhdr note;

	id->size = 0;
	if (size < 0)
		return size;
	for (__u64 pos = 0; pos + sizeof(note) <= (__u64)size;) {
		__u64 name = pos + sizeof(note), desc;

		memcpy(&note, notes + pos, sizeof(note));
		desc = name + ALIGN((__u64)note.n_namesz, 4);
		pos = desc + ALIGN((__u64)note.n_descsz, 4);
		if (pos <= (__u64)size && note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof("GNU") && !memcmp(notes + name, "GNU", 4)) {
			mmap3_build_id_set(id, notes + desc, note.n_descsz);
			return 0;
		}
	}
	return -ENODATA;
}

const char *mmap3_sys_kallsyms_path(char path[PATH_MAX])
{
	mmap3_sys_path(path, "/proc/kallsyms");
	return path;
}

int mmap3_sys_perf_setting(const char *name, long long *value)
{
	return mmap3_sys_read_number(mmap3_sys_open("/proc/sys/kernel/perf_event_%s", name), value);
}

/* The kernel maps the whole image, which ends with its section headers. */
const void *mmap3_sys_vdso(size_t *size)
{
	const NATIVE_EHDR *ehdr = (void *)getauxval(AT_SYSINFO_EHDR);

	if (ehdr)
		*size = ehdr->e_shoff + ehdr->e_shnum * ehdr->e_shentsize;
	return ehdr;
}

/* The line reads "name size users dependents state address", and may end with taint flags. */
static struct loaded_module parse_module(char *line)
{
	struct loaded_module module = { .name = line, .addr_text = strstr(line, " 0x") ?: "" };

	if (sscanf(line, "%*s %llu %*s %*s %*s %llx", &module.size, &module.addr) != 2)
		module.addr = 0;
	*strchrnul(line, ' ') = '\0';
	return module;
}

int mmap3_sys_for_each_module(int (*fn)(const struct loaded_module *module, void *ctx), void *ctx)
{
	char *text, *rest;
	int ret = 0;

	mmap3_sys_read_text(mmap3_sys_open("/proc/modules"), &text);
	for (rest = text; rest && *rest && !ret;) {
		struct loaded_module module = parse_module(strsep(&rest, "\n"));

		ret = fn(&module, ctx);
	}
	free(text);
	return ret;
}

int mmap3_sys_module_build_id(const char *name, struct build_id *id)
{
	int fd = mmap3_sys_open("/sys/module/%s/notes/.note.gnu.build-id", name);
	struct {
		Elf32_Nhdr header;
		char owner[4];
		__u8 id[20];
	} note;

	if (mmap3_sys_read_bytes(fd, &note, sizeof(note)) != sizeof(note) ||
	    note.header.n_descsz != sizeof(note.id))
		return -ENODATA;
	mmap3_build_id_set(id, note.id, sizeof(note.id));
	return 0;
}
