// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "base/files.h"
#include "debug-places.h"

struct visitor {
	path_fn fn;
	void *ctx;
	bool done;
};

static void __printf(2, 3) visit(struct visitor *v, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, fmt);
	if (!v->done && !mmap3_vformat_path(path, fmt, args))
		v->done = v->fn(path, v->ctx);
	va_end(args);
}

static void visit_debug_dir(struct visitor *v, const char *root, const char *path, const char *link)
{
	if (link)
		visit(v, "%s" DEBUG_DIR "%.*s/%s", root, (int)(strrchr(path, '/') - path), path, link);
	visit(v, "%s" DEBUG_DIR "%s.debug", root, path);
}

bool mmap3_for_each_debug_place(const char *root, const char *path, const char *link,
				const struct build_id *id, path_fn fn, void *ctx)
{
	int dir = strrchr(path, '/') - path;
	struct visitor v = { fn, ctx, false };
	char hex[BUILD_ID_HEX];

	if (id->size) {
		mmap3_build_id_format(id, hex);
		visit(&v, "%s" DEBUG_DIR "/.build-id/%.2s/%s.debug", root, hex, hex + 2);
	}
	if (link) {
		visit(&v, "%s%.*s/%s", root, dir, path, link);
		visit(&v, "%s%.*s/.debug/%s", root, dir, path, link);
	}
	visit_debug_dir(&v, root, path, link);
	/* Where /lib is a link to /usr/lib, a package may still have its debug file under the former. */
	if (starts_with(path, "/usr/"))
		visit_debug_dir(&v, root, path + strlen("/usr"), link);
	return v.done;
}
