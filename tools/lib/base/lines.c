// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>
#include <unistd.h>

#include "lines.h"

#define MAX_LINE	65536
#define READ_SIZE	16384

/* How many of the @size bytes at @text come before the first LF or CR */
static size_t length_of_line(const char *text, size_t size)
{
	const char *end = memchr(text, '\n', size);

	if (end)
		size = end - text;
	end = memchr(text, '\r', size);
	return end ? (size_t)(end - text) : size;
}

int mmap3_for_each_line(int fd, line_fn fn, void *ctx)
{
	char *line = malloc(MAX_LINE + 1);
	char chunk[READ_SIZE];
	size_t len = 0;
	ssize_t got = 0;
	int ret = 0;

	if (!line)
		return -ENOMEM;
	while (!ret && (got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0) {
		for (ssize_t i = 0; i < got && !ret; i++) {
			size_t part = length_of_line(chunk + i, got - i);

			/* A @len beyond MAX_LINE marks a line that is too long. */
			if (len + part <= MAX_LINE)
				memcpy(line + len, chunk + i, part);
			len = min(len + part, (size_t)MAX_LINE + 1);
			i += part;
			if (i == got)
				break;
			if (len && len <= MAX_LINE) {
				line[len] = '\0';
				ret = fn(line, true, ctx);
			}
			len = 0;
		}
	}
	if (got < 0) {
		ret = -errno;
	} else if (!ret && len && len <= MAX_LINE) {
		line[len] = '\0';
		ret = fn(line, false, ctx);
	}
	free(line);
	return ret;
}

/* kallsyms has over 100,000 such numbers, and strtoull() takes several times as long. */
char *mmap3_parse_hex(char *text, __u64 *value)
{
	__u64 number = 0;

	if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X'))
		text += 2;
	if (!isxdigit((unsigned char)*text))
		return NULL;
	for (; isxdigit((unsigned char)*text); text++) {
		if (number >> 60)
			return NULL;
		/* In ASCII, 'a' and 'A' both end in 1, and only letters have bit 6. */
		number = number << 4 | ((*text & 15) + 9 * (*text >> 6));
	}
	*value = number;
	return text;
}

char *mmap3_parse_hex_field(char *text, __u64 *value)
{
	char *end = mmap3_parse_hex(text, value);

	return end && isblank((unsigned char)*end) ? end + strspn(end, " \t") : NULL;
}
