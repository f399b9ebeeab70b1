// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Tell the user what the file is, when it is not a recording that we read. */
#include <byteswap.h>
#include <ctype.h>

#include "internal.h"

#define SIGNATURE(bytes, what)	{ bytes, sizeof(bytes) - 1, what, false }
#define COMPRESSED(bytes, what)	{ bytes, sizeof(bytes) - 1, what, true }

static const struct signature {
	const char *bytes;
	size_t size;
	const char *what;
	bool may_hold_tar;
} signatures[] = {
	SIGNATURE("\177ELF", "an ELF file"),
	COMPRESSED("\x1f\x8b", "gzip data (a pprof profile, or a recording to unpack first)"),
	COMPRESSED("\x28\xb5\x2f\xfd", "zstd data (unpack it first)"),
	COMPRESSED("\3757zXZ", "xz data (unpack it first)"),
	COMPRESSED("BZh", "bzip2 data (unpack it first)"),
	SIGNATURE("PK\3\4", "a zip archive"),
	SIGNATURE("DTiJ", "a jitdump file"),
	SIGNATURE("JiTD", "a jitdump file"),
	SIGNATURE("\x17\x08\x44tracing", "a trace-cmd file"),
	SIGNATURE("\xff\xfe", "UTF-16 text (redirected by PowerShell?)"),
	SIGNATURE("<", "XML, SVG or HTML text"),
	SIGNATURE("{", "JSON text"),
};

static const struct signature *find_signature(const void *start, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(signatures); i++)
		if (size >= signatures[i].size && !memcmp(start, signatures[i].bytes, signatures[i].size))
			return &signatures[i];
	return NULL;
}

static bool is_tar(const char *start, size_t size)
{
	return size > 262 && !memcmp(start + 257, "ustar", 5);
}

bool mmap3_may_be_archive(const void *start, size_t size)
{
	const struct signature *signature = find_signature(start, size);

	return signature ? signature->may_hold_tar : is_tar(start, size);
}

static bool is_text(const unsigned char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (bytes[i] < ' ' && !isspace(bytes[i]))
			return false;
	return true;
}

static int not_a_recording(struct mmap3_reader *r, const char *what)
{
	return mmap3_fail(r, -ENOEXEC, "this is %s, not a perf recording", what);
}

int mmap3_refuse(struct mmap3_reader *r, const void *start, size_t size)
{
	const struct signature *signature = find_signature(start, size);
	const __u64 ours = FILE_MAGIC;
	__u64 magic = 0;

	if (!size)
		return not_a_recording(r, "an empty file");
	memcpy(&magic, start, min(size, sizeof(magic)));

	if (!memcmp(&magic, &ours, min(size, sizeof(magic))))
		return mmap3_fail(r, -EBADMSG, "the recording is cut short within its header");
	if (magic == bswap_64(FILE_MAGIC))
		return mmap3_fail(r, -ENOTSUP,
				  "a %s-endian recording; read it on a machine of that byte order",
				  *(const char *)start == 'P' ? "little" : "big");
	if (!memcmp(&magic, "PERFFILE", 8) || !memcmp(&magic, "ELIFFREP", 8))
		return mmap3_fail(r, -ENOTSUP,
				  "a version 1 recording (PERFFILE), which is too old to read");

	if (signature)
		return not_a_recording(r, signature->what);
	if (is_tar(start, size))
		return not_a_recording(r, "a tar archive");
	return not_a_recording(r, is_text(start, min(size, (size_t)SIGNATURE_SIZE)) ? "text" : "unknown data");
}
