// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "string-set.h"

static bool is_text(char * const *item, const char *text)
{
	return !strcmp(*item, text);
}

const char *mmap3_string_intern(struct string_set *set, const char *text)
{
	__u64 hash = hash_string((uintptr_t)set, text);
	char **known = table_find(&set->table, hash, is_text, text);
	char *copy;

	if (known)
		return *known;
	copy = strdup(text);
	if (copy && table_add(&set->table, hash, &copy))
		return copy;
	free(copy);
	return NULL;
}

void mmap3_string_set_free(struct string_set *set)
{
	table_for_each(text, &set->table)
		free(*text);
	table_free(&set->table);
}
