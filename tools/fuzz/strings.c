// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Any bytes as a mangled name, BTF, the name of a cache entry, and each value that users type. */
#include "cache/cache.h"
#include "names/btf.h"
#include "names/demangle.h"
#include "session/internal.h"
#include "size.h"
#include "system/cpus.h"
#include "target.h"

static void parse_events(const char *list)
{
	struct mmap3_session session = {};

	mmap3_parse_events(&session, list);
	for (size_t i = 0; i < session.nr_events; i++)
		free(session.events[i].name);
	free(session.events);
}

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct cache_entry entry;
	__u64 bytes;

	sink = strlen(mmap3_btf_function_name(data, size, 1 + size % 3) ?: "");
	free(mmap3_demangle(text, true));
	if (mmap3_cache_parse_name(text, &entry))
		sink = strlen(entry.tag);
	sink = parse_size(text, 4096, &bytes) + mmap3_cpu_list_has(text, 1);
	parse_events(text);
	free(text);
	return 0;
}
