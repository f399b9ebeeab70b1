// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Printing names safely. They come from the profiled system, and may hold any byte but NUL. */
#include <sys/mman.h>

#include "cli.h"

size_t utf8_char(const char *s, __u32 *code)
{
	static const __u32 least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *p = (const unsigned char *)s;
	size_t len;

	*code = p[0];
	if (p[0] < 0x80)
		return 1;
	if (p[0] < 0xc0 || p[0] > 0xf4)
		return 0;

	len = 2 + (p[0] >= 0xe0) + (p[0] >= 0xf0);
	*code &= 0x7f >> len;
	for (size_t i = 1; i < len; i++) {
		if ((p[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (p[i] & 0x3f);
	}
	if (*code < least[len] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return len;
}

/* C0 and C1 controls, line separators, and marks that reorder the text around them */
static bool is_control(__u32 c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

void put_text(FILE *out, const char *s)
{
	const char *plain = s;

	while (*s) {
		__u32 c;
		size_t len = utf8_char(s, &c);

		if (len && !is_control(c) && c != '\\') {
			s += len;
			continue;
		}
		fwrite(plain, 1, s - plain, out);
		if (*s == '\\')
			fputs("\\\\", out);
		else
			fprintf(out, "\\x%02x", (unsigned char)*s);
		plain = ++s;
	}
	fputs(plain, out);
}

void put_json(FILE *out, const char *s)
{
	const char *plain = s;

	if (!s) {
		fputs("null", out);
		return;
	}
	putc('"', out);
	while (*s) {
		__u32 c;
		size_t len = utf8_char(s, &c);

		if (len && !is_control(c) && c != '\\' && c != '"') {
			s += len;
			continue;
		}
		fwrite(plain, 1, s - plain, out);
		if (!len)
			fprintf(out, "\\\\x%02x", (unsigned char)*s);
		else if (is_control(c))
			fprintf(out, "\\u%04x", c);
		else
			fprintf(out, "\\%c", *s);
		s += len ?: 1;
		plain = s;
	}
	fputs(plain, out);
	putc('"', out);
}

const char *build_id_hex(const struct mmap3_file *file, char buf[BUILD_ID_HEX_SIZE])
{
	size_t size = min((size_t)file->build_id_size, sizeof(file->build_id));

	for (size_t i = 0; i < size; i++) {
		buf[2 * i] = "0123456789abcdef"[file->build_id[i] >> 4];
		buf[2 * i + 1] = "0123456789abcdef"[file->build_id[i] & 15];
	}
	buf[2 * size] = '\0';
	return buf;
}

const char *prot_text(__u32 prot, __u32 flags, char buf[PROT_TEXT_SIZE])
{
	snprintf(buf, PROT_TEXT_SIZE, "%c%c%c%c", prot & PROT_READ ? 'r' : '-', prot & PROT_WRITE ? 'w' : '-',
		 prot & PROT_EXEC ? 'x' : '-', flags & MAP_SHARED ? 's' : 'p');
	return buf;
}

const char *build_id_state_name(unsigned int state)
{
	static const char *const names[] = { "NONE", "OK", "TRUNCATED", "ABSENT", "UNAVAILABLE" };

	return state < ARRAY_SIZE(names) ? names[state] : "UNKNOWN";
}

const char *origin_name(unsigned int origin)
{
	static const char *const names[] = {
		"OTHER", "MMAP", "MPROTECT", "MREMAP", "FORK", "SNAPSHOT",
	};

	return origin < ARRAY_SIZE(names) ? names[origin] : "UNKNOWN";
}
