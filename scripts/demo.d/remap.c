// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: remap NEW.so OLD.so
 *
 * Moves the code of one library over that of another with mremap(), as live
 * patchers and huge page loaders do, and runs it there. MMAP2 has no record for
 * that. Both must be built from tools/tests/fixtures/named.c, whose work() and
 * the function that it calls share a page and refer to nothing outside it.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../tools/tests/fixtures/run_a_while.h"

static void *load(const char *path)
{
	void *lib = dlopen(path, RTLD_NOW);
	void *work = lib ? dlsym(lib, "work") : NULL;

	if (!work)
		errx(1, "%s", dlerror());
	return work;
}

int main(int argc, char **argv)
{
	uintptr_t page = getpagesize();
	void *from, *to;

	if (argc != 3)
		errx(2, "usage: remap NEW.so OLD.so");
	from = load(argv[1]);
	to = load(argv[2]);
	if (mremap((void *)((uintptr_t)from & -page), page, page, MREMAP_MAYMOVE | MREMAP_FIXED,
		   (void *)((uintptr_t)to & -page)) == MAP_FAILED)
		err(1, "mremap");
	run_a_while(to);

	/* The destructors of the first library have moved too. */
	_exit(0);
}
