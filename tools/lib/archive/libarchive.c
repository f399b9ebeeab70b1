// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <dlfcn.h>

#include "libarchive.h"
#include "util.h"

#define FUNCTION(name)	{ "archive_" #name, offsetof(struct libarchive, name) }

static const struct {
	const char *name;
	size_t offset;
} functions[] = {
	{ "archive_errno", offsetof(struct libarchive, error_number) },
	FUNCTION(error_string), FUNCTION(free),
	FUNCTION(entry_filetype), FUNCTION(entry_free), FUNCTION(entry_hardlink), FUNCTION(entry_new),
	FUNCTION(entry_pathname), FUNCTION(entry_set_mode), FUNCTION(entry_set_mtime),
	FUNCTION(entry_set_pathname), FUNCTION(entry_set_size), FUNCTION(entry_size),
	FUNCTION(entry_sparse_count),
	FUNCTION(read_data), FUNCTION(read_new), FUNCTION(read_next_header), FUNCTION(read_open),
	FUNCTION(read_support_filter_by_code), FUNCTION(read_support_format_tar),
	FUNCTION(write_add_filter), FUNCTION(write_close), FUNCTION(write_data), FUNCTION(write_header),
	FUNCTION(write_new), FUNCTION(write_open), FUNCTION(write_set_bytes_in_last_block),
	FUNCTION(write_set_format_pax_restricted),
};

_Static_assert(ARRAY_SIZE(functions) * sizeof(void *) == sizeof(struct libarchive), "a function is not loaded");

/* The library stays loaded, since libxml2 cannot be unloaded safely. */
int mmap3_libarchive_load(struct libarchive *lib)
{
	void *handle = dlopen(LIBARCHIVE, RTLD_LAZY | RTLD_LOCAL);

	if (!handle)
		return -ELIBACC;
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		void *function = dlsym(handle, functions[i].name);

		if (!function)
			return -ELIBACC;
		memcpy((char *)lib + functions[i].offset, &function, sizeof(function));
	}
	return 0;
}
