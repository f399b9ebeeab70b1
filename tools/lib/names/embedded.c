// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* No format of an archive is parsed: the ELF header is sought backwards from the mapping. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/files.h"
#include "embedded.h"

#define MIN_PAGE_SIZE	4096

/* How far the code may lie from its ELF header, and how many headers are tried */
#define MAX_DISTANCE	(256 << 20)
#define MAX_HEADERS	16

/* Linkers put the program headers right after the ELF header. */
#define HEADERS_SIZE	16384

/* The size of the file, as its headers tell it. Sections come before their headers. */
static __u64 extent_of(const struct image *image)
{
	const GElf_Ehdr *ehdr = &image->ehdr;
	__u64 end = ehdr->e_shoff + (__u64)ehdr->e_shnum * ehdr->e_shentsize;
	GElf_Phdr phdr;

	for (int i = 0; i < PN_XNUM && gelf_getphdr(image->elf, i, &phdr); i++)
		end = max(end, (__u64)phdr.p_offset + phdr.p_filesz);
	return end;
}

/* Open a copy of at most @size bytes of @fd. */
static int open_copy(struct image *image, int fd, __u64 base, __u64 size)
{
	int copy = memfd_create("mmap3", MFD_CLOEXEC);
	off_t at = base;

	if (copy < 0)
		return -errno;
	while (at - base < size && sendfile(copy, fd, &at, min(size - (at - base), 1ULL << 30)) > 0)
		;
	return mmap3_image_open(image, copy);
}

/* Open the ELF file at @base if there is one, and it reaches to @offset. */
static bool open_at(struct image *image, int fd, __u64 base, __u64 offset, struct file_part *part)
{
	__u64 size;

	if (open_copy(image, fd, base, HEADERS_SIZE))
		return false;
	size = extent_of(image);
	mmap3_image_close(image);
	if (size <= offset - base || open_copy(image, fd, base, size))
		return false;
	*part = (struct file_part){ base, base, base + size - 1 };
	return true;
}

static bool open_embedded(struct image *image, int fd, __u64 offset, struct file_part *part)
{
	__u64 base = offset - offset % MIN_PAGE_SIZE;
	char magic[SELFMAG];

	for (int tried = 0; base && offset - base <= MAX_DISTANCE && tried < MAX_HEADERS;
	     base -= MIN_PAGE_SIZE) {
		if (pread(fd, magic, sizeof(magic), base) != sizeof(magic))
			return false;
		if (memcmp(magic, ELFMAG, sizeof(magic)))
			continue;
		if (open_at(image, fd, base, offset, part))
			return true;
		tried++;
	}
	return false;
}

int mmap3_image_open_mapped(struct image *image, int fd, __u64 offset, struct file_part *part)
{
	int err, copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	struct image embedded = IMAGE_CLOSED;
	__u64 size;

	err = mmap3_image_open(image, copy < 0 ? -errno : copy);
	if (err && err != -ENOEXEC)
		return err;
	size = err ? 0 : extent_of(image);
	if (offset < size) {
		*part = (struct file_part){ 0, 0, size - 1 };
		return 0;
	}

	*part = (struct file_part){ 0, offset, offset };
	if (!open_embedded(&embedded, fd, offset, part))
		return err;
	mmap3_image_close(image);
	*image = embedded;
	return 0;
}
