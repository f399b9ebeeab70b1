// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>
#include <unistd.h>

#include "lines.h"

#define MAX_LINE	65536
#define READ_SIZE	16384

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
			if (chunk[i] != '\n' && chunk[i] != '\r') {
				if (len <= MAX_LINE)
					line[len++] = chunk[i];
				continue;
			}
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

char *mmap3_parse_hex_field(char *text, __u64 *value)
{
	char *end;

	if (!isxdigit((unsigned char)*text))
		return NULL;
	errno = 0;
	*value = strtoull(text, &end, 16);
	if (errno || !isblank((unsigned char)*end))
		return NULL;
	return end + strspn(end, " \t");
}
