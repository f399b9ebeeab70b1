// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#define ZLIB_CONST
#include <stdio_ext.h>
#include <zlib.h>

#include "cli/cli.h"
#include "gzip.h"

#define GZIP_WINDOW	(MAX_WBITS + 16)
#define MEMORY_LEVEL	8

struct gzip {
	z_stream zlib;
	FILE *out;
};

static void compress_bytes(struct gzip *gzip, const char *bytes, size_t size, int flush)
{
	__u8 buf[16384] = {};

	gzip->zlib.next_in = (const __u8 *)bytes;
	gzip->zlib.avail_in = size;
	do {
		gzip->zlib.next_out = buf;
		gzip->zlib.avail_out = sizeof(buf);
		deflate(&gzip->zlib, flush);
		fwrite(buf, 1, sizeof(buf) - gzip->zlib.avail_out, gzip->out);
	} while (!gzip->zlib.avail_out);
}

static ssize_t gzip_write(void *gzip, const char *bytes, size_t size)
{
	compress_bytes(gzip, bytes, size, Z_NO_FLUSH);
	return size;
}

static int gzip_close(void *cookie)
{
	struct gzip *gzip = cookie;

	compress_bytes(gzip, NULL, 0, Z_FINISH);
	deflateEnd(&gzip->zlib);
	free(gzip);
	return 0;
}

FILE *gzip_open(FILE *out)
{
	struct gzip *gzip = must(calloc(1, sizeof(*gzip)));
	FILE *stream;

	gzip->out = out;
	if (deflateInit2(&gzip->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY))
		must(NULL);
	stream = must(fopencookie(gzip, "w", (cookie_io_functions_t){ .write = gzip_write, .close = gzip_close }));
	__fsetlocking(stream, FSETLOCKING_BYCALLER);
	return stream;
}
