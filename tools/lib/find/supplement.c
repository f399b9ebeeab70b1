// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* libdw looks for it too, but only from where the holder lies now, which may be the cache. */
#include "archived.h"
#include "debug-places.h"
#include "kind.h"
#include "names/view.h"
#include "supplement.h"

struct supplement {
	struct finder *finder;
	const char *name;
	struct build_id id;
	struct image *found;
};

/* The section has the name, a NUL and the build ID. */
static bool read_link(const struct image *holder, struct supplement *s)
{
	GElf_Shdr shdr;
	struct view link = view_of(holder, elf_rawdata(mmap3_image_section(holder, ".gnu_debugaltlink", &shdr),
						       NULL), 0);
	size_t id_at;

	s->name = view_string(&link, 0);
	id_at = s->name ? strlen(s->name) + 1 : link.size;
	if (id_at == link.size || link.size - id_at > sizeof(s->id.bytes))
		return false;
	s->id.size = link.size - id_at;
	memcpy(s->id.bytes, link.bytes + id_at, s->id.size);
	return true;
}

static bool offer(const struct supplement *s, int fd)
{
	if (!mmap3_image_open(s->found, fd) && !mmap3_build_id_equal(&s->found->id, &s->id))
		mmap3_image_close(s->found);
	return s->found->elf;
}

/* Try the name as seen from a file at @path, below @root. */
static bool try_name(const struct supplement *s, const char *root, const char *path)
{
	const char *slash = s->name[0] == '/' ? NULL : strrchr(path, '/');
	char place[PATH_MAX];

	mmap3_format_path(place, "%s%.*s%s", root, slash ? (int)(slash + 1 - path) : 0, path, s->name);
	return offer(s, reach_open(&s->finder->reach, place));
}

static bool try_root(const struct supplement *s, const char *root, const char *program)
{
	char hex[BUILD_ID_HEX], place[PATH_MAX];

	mmap3_build_id_format(&s->id, hex);
	mmap3_format_path(place, "%s" DEBUG_DIR "/.build-id/%.2s/%s.debug", root, hex, hex + 2);
	return try_name(s, root, program) || offer(s, reach_open(&s->finder->reach, place));
}

static void try_places(struct search *search, const struct supplement *s)
{
	const char *symfs = search->finder->opts.symfs;
	char path[PATH_MAX];

	if (realpath(search_origin(search), path) && try_name(s, "", path))
		return;
	mmap3_undeleted_path(search->file, path);
	if ((symfs && try_root(s, symfs, path)) || (*search->root && try_root(s, search->root, path)) ||
	    try_root(s, "", path))
		return;
	if (!finder_has(s->finder, MMAP3_SYMBOLS_NO_DEBUGINFOD))
		offer(s, mmap3_servers_fetch(&s->finder->servers, &s->id, true, path));
}

bool mmap3_search_supplement(struct search *search, const struct image *holder, struct image *found)
{
	struct supplement s = { .finder = search->finder, .found = found };
	struct outcome outcome = { .key.kind = OUTCOME_SUPPLEMENT };

	*found = IMAGE_CLOSED;
	if (!read_link(holder, &s))
		return true;
	outcome.key.words[0] = hash_bytes(1, s.id.bytes, s.id.size);
	if (s.finder->archive)
		mmap3_recall_image(s.finder, mmap3_recall(s.finder, outcome.key).file, found);
	if (!found->elf && !s.finder->sealed)
		try_places(search, &s);

	outcome.file = mmap3_store_image(s.finder, found, s.name);
	if (outcome.file)
		mmap3_store(s.finder, &outcome);
	return found->elf;
}
