// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Turn a description on stdin into bytes on stdout, knowing nothing of the library.
 *
 *   b:N h:N w:N q:N	1, 2, 4 or 8 bytes; N is a number, @label or @label-@label
 *   z:N		N zeros
 *   x:HEX		bytes
 *   s:TEXT		a string with %XX escapes, NUL padded to a multiple of 8
 *   (:TYPE:MISC ... )	a record
 *   @label		the offset here
 *   # ...		a comment
 */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned char out[1 << 20];
static size_t size, record;

static struct label {
	char name[32];
	size_t offset;
} labels[64];

/* A label that is yet to come is 0 in the first pass. */
static struct label *label(const char *name)
{
	for (struct label *l = labels; l < labels + 64; l++) {
		if (!l->name[0])
			snprintf(l->name, sizeof(l->name), "%s", name);
		if (!strcmp(l->name, name))
			return l;
	}
	errx(1, "too many labels");
}

static uint64_t value(char *text)
{
	uint64_t n;
	char *end;

	if (text[0] == '@') {
		n = label(strsep(&text, "-"))->offset;
		return text ? n - label(text)->offset : n;
	}
	n = strtoull(text, &end, 0);
	if (end == text || (*end && *end != ':'))
		errx(1, "not a number: %s", text);
	return n;
}

/* Little-endian */
static void put(uint64_t n, size_t bytes)
{
	if (bytes > sizeof(out) - size)
		errx(1, "too much output");
	for (; bytes; bytes--, n >>= 8)
		out[size++] = n;
}

static const char *put_hex(const char *text)
{
	unsigned char byte;

	if (sscanf(text, "%2hhx", &byte) != 1 || !text[1])
		errx(1, "not hex: %s", text);
	put(byte, 1);
	return text + 2;
}

static void put_string(const char *text)
{
	size_t start = size;

	while (*text)
		if (*text == '%')
			text = put_hex(text + 1);
		else
			put(*text++, 1);
	put(0, 8 - (size - start) % 8);
}

static void assemble(char *w)
{
	static const char widths[] = "bhwq";
	const char *width = strchr(widths, w[0]);

	if (w[0] == '@') {
		label(w)->offset = size;
	} else if (w[0] == ')') {
		out[record + 6] = size - record;
		out[record + 7] = (size - record) >> 8;
	} else if (w[1] != ':') {
		errx(1, "unknown word: %s", w);
	} else if (width) {
		put(value(w + 2), 1 << (width - widths));
	} else if (w[0] == 'z') {
		put(0, value(w + 2));
	} else if (w[0] == 's') {
		put_string(w + 2);
	} else if (w[0] == 'x') {
		for (const char *hex = w + 2; *hex;)
			hex = put_hex(hex);
	} else {
		record = size;
		put(value(w + 2), 4);
		put(value(strrchr(w, ':') + 1), 4);
	}
}

int main(void)
{
	static char text[1 << 20], copy[sizeof(text)];

	if (!fread(text, 1, sizeof(text) - 1, stdin))
		errx(1, "no input");
	for (int pass = 0; pass < 2; pass++) {
		char *rest = memcpy(copy, text, sizeof(text));

		for (size = 0; rest;) {
			char *line = strsep(&rest, "\n");

			for (char *w; (w = strsep(&line, " \t")) && *w != '#';)
				if (*w)
					assemble(w);
		}
	}
	return fwrite(out, 1, size, stdout) != size;
}
