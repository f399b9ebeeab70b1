// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Keeps libiberty.h from declaring its own basename(). */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "demangle.h"

char *mmap3_demangle(const char *name)
{
	char *base, *plain, *whole;
	const char *suffix;

	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return NULL;
	/* The demanglers reject a suffix such as @plt, so it is put back afterwards. */
	suffix = strchrnul(name, '@');
	base = strndup(name, suffix - name);
	if (!base)
		return NULL;
	/* Rust's older scheme is valid C++ mangling too, so it is tried first. */
	plain = rust_demangle(base, DMGL_NO_OPTS);
	if (!plain)
		plain = cplus_demangle_v3(base, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
	if (!plain || asprintf(&whole, "%s%s", plain, suffix) < 0)
		whole = NULL;
	free(plain);
	free(base);
	return whole;
}
