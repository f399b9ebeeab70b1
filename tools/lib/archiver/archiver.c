// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * The archiver takes the steps of a report. It collects the sampled addresses, and after the last
 * record, when all files that share a build ID are known, has a new symbolizer name them. That
 * one stores each file that it accepts.
 */
#include "addresses.h"
#include "base/sized.h"
#include "read/archive.h"
#include "symbolize/symbolizer.h"

struct lack {
	const char *path, *reason;
};

/* @lacks are those that the caller has been told of. @why explains @error, or is NULL. */
struct mmap3_archiver {
	struct mmap3_archiver_opts opts;
	struct mmap3_symbolizer_opts symbols;
	struct mmap3_archiver_stats stats;
	struct addresses addresses;
	struct packer *packer;
	const char *why;
	int error;

	TABLE(struct lack) lacks;
};

static int copy_options(struct mmap3_archiver *a, const struct mmap3_archiver_opts *opts)
{
	int err = copy_sized_in(&a->opts, sizeof(a->opts), opts);

	if (!err)
		err = copy_sized_in(&a->symbols, sizeof(a->symbols), a->opts.symbols);
	if (err)
		return err;
	a->symbols.sz = sizeof(a->symbols);
	/* The archive is to serve every kind of report, and no name is shown here. */
	a->symbols.flags |= MMAP3_SYMBOLS_INLINED | MMAP3_SYMBOLS_MANGLED;
	return a->opts.compression > MMAP3_COMPRESS_NONE ? -EINVAL : 0;
}

static int describe_recording(struct mmap3_archiver *a, const struct contents *earlier)
{
	struct manifest *manifest = mmap3_packer_manifest(a->packer);
	const char *name = earlier ? earlier->manifest.name : a->opts.name;

	manifest->recorded_at = earlier ? earlier->manifest.recorded_at : a->symbols.recorded_at;
	manifest->trusts_paths = a->symbols.flags & MMAP3_SYMBOLS_TRUST_PATHS ||
				 (earlier && earlier->manifest.trusts_paths);
	manifest->name = name ? strdup(name) : NULL;
	return name && !manifest->name ? -ENOMEM : 0;
}

static int start(struct mmap3_archiver *a, struct mmap3_reader *reader, int fd)
{
	int err = mmap3_addresses_init(&a->addresses, reader, &a->symbols);

	if (err)
		return err;
	a->packer = mmap3_packer_new(fd, a->opts.compression);
	if (!a->packer || describe_recording(a, mmap3_reader_archive(reader)))
		return -ENOMEM;
	mmap3_reader_pack(reader, a->packer);
	a->error = mmap3_packer_error(a->packer, &a->why);
	return 0;
}

int mmap3_archiver_new(struct mmap3_reader *reader, int fd, const struct mmap3_archiver_opts *opts,
		       struct mmap3_archiver **archiver)
{
	struct mmap3_archiver *a;
	int err;

	*archiver = NULL;
	if (!mmap3_reader_can_be_packed(reader))
		return -EINVAL;
	a = calloc(1, sizeof(*a));
	if (!a)
		return -ENOMEM;
	err = copy_options(a, opts);
	if (!err)
		err = start(a, reader, fd);
	if (err)
		mmap3_archiver_free(a);
	else
		*archiver = a;
	return err;
}

void mmap3_archiver_free(struct mmap3_archiver *a)
{
	if (!a)
		return;
	mmap3_addresses_release(&a->addresses);
	mmap3_packer_free(a->packer);
	table_free(&a->lacks);
	free(a);
}

int mmap3_archiver_add(struct mmap3_archiver *a, const struct mmap3_record *record)
{
	if (!a->addresses.walker)
		return -EINVAL;
	if (!a->error)
		a->error = mmap3_addresses_add(&a->addresses, record);
	return a->error;
}

static bool same_lack(const struct lack *a, const struct lack *b)
{
	return a->reason == b->reason && !strcmp(a->path, b->path);
}

static int tell_of_lack(struct mmap3_archiver *a, const struct lack *lack)
{
	size_t nr_known = a->lacks.nr;

	if (!table_intern(&a->lacks, hash_string((uintptr_t)lack->reason, lack->path), same_lack, lack))
		return -ENOMEM;
	if (a->lacks.nr > nr_known && a->opts.lacking)
		a->opts.lacking(a->opts.arg, lack->path, lack->reason);
	return 0;
}

static int gather(struct mmap3_archiver *a, struct mmap3_symbolizer *symbolizer, size_t index)
{
	const struct sampled_address *at = &a->addresses.sampled.items[index];
	const struct sampled_mapping *mapping = &a->addresses.mappings.items[at->mapping];
	struct query query = { mapping->pid, &mapping->map, at->addr, at->time, at->return_address };
	struct lack lack = { .path = mapping->map.file->path };
	int err;

	if (a->opts.copying && (!index || at[-1].mapping != at->mapping))
		a->opts.copying(a->opts.arg, lack.path, at->mapping, a->addresses.mappings.nr);
	err = mmap3_symbolizer_gather(symbolizer, &query, &lack.reason);
	if (!err)
		err = mmap3_packer_error(a->packer, &a->why);
	return !err && lack.reason ? tell_of_lack(a, &lack) : err;
}

static int gather_all(struct mmap3_archiver *a)
{
	struct mmap3_symbolizer *symbolizer;
	int err = mmap3_symbolizer_new(a->addresses.reader, &a->symbols, &symbolizer);

	if (err)
		return err;
	mmap3_symbolizer_pack_into(symbolizer, a->packer);
	for (size_t i = 0; i < a->addresses.sampled.nr && !err; i++)
		err = gather(a, symbolizer, i);
	mmap3_symbolizer_free(symbolizer);
	return err;
}

int mmap3_archiver_finish(struct mmap3_archiver *a)
{
	if (!a->addresses.walker)
		return -EINVAL;
	mmap3_addresses_finish(&a->addresses);
	if (!a->error)
		a->error = gather_all(a);
	if (a->error)
		return a->error;
	mmap3_packer_finish(a->packer);
	mmap3_packer_totals(a->packer, &a->stats.files, &a->stats.bytes);
	a->error = mmap3_packer_error(a->packer, &a->why);
	return a->error;
}

const char *mmap3_archiver_error(const struct mmap3_archiver *a)
{
	return a->why && *a->why ? a->why : strerror(-a->error);
}

const struct mmap3_archiver_stats *mmap3_archiver_stats(const struct mmap3_archiver *a)
{
	return &a->stats;
}
