/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Sizes as people type them: "4096", "64K", "1.5G", "2 GB", "8MiB". Units are powers of 1,024. */
#ifndef MMAP3_SIZE_H
#define MMAP3_SIZE_H

#include <ctype.h>
#include <strings.h>

#include "util.h"

#define BLANKS	" \t\r\n"

/* A number without a unit counts in @unit bytes. Returns -EINVAL, or -ERANGE beyond 64 bits. */
static inline int parse_size(const char *text, __u64 unit, __u64 *bytes)
{
	static const char units[] = "BKMGT";
	double fraction = 0, scale = 1;
	const char *letter;
	__u64 whole;
	char *end;

	text += strspn(text, BLANKS);
	if (!isdigit((unsigned char)text[text[0] == '.']))
		return -EINVAL;
	whole = strtoull(text, &end, 10);
	for (end += *end == '.'; isdigit((unsigned char)*end); end++) {
		scale /= 10;
		fraction += (*end - '0') * scale;
	}

	end += strspn(end, BLANKS);
	letter = *end ? strchr(units, toupper((unsigned char)*end++)) : "";
	if (!letter)
		return -EINVAL;
	if (*letter)
		unit = 1ULL << 10 * (letter - units);
	if (*letter && unit > 1)
		end += strncasecmp(end, "iB", 2) ? *end && strchr("iIbB", *end) : 2;
	if (end[strspn(end, BLANKS)])
		return -EINVAL;
	if (whole == ~0ULL || __builtin_mul_overflow(whole, unit, bytes) ||
	    __builtin_add_overflow(*bytes, (__u64)(fraction * unit), bytes))
		return -ERANGE;
	return 0;
}

#endif /* MMAP3_SIZE_H */
