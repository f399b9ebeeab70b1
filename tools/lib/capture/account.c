// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Which of the sampled files are in the cache at the end, and why the others are not. */
#include "find/kind.h"
#include "format/perf-data.h"
#include "pass.h"

/* A trim may have removed again what was copied. A file that is not ELF would give no names. */
static void account_file(struct pass *pass, const struct mmap3_file *file)
{
	const struct sampled_file *sampled = &pass->files[file->index];
	int err = sampled->err;
	struct cache_key key;

	mmap3_cache_key_file(&key, file);
	key.version = 0;
	if (!err && !mmap3_cache_has(&pass->copier->cache, &key))
		err = NO_ROOM;
	if (mmap3_likely_holds_jit_code(file) && (err == -ENOEXEC || (err && sampled->has_perf_map)))
		return;
	pass->outcome->stats.kept += !err;
	pass->outcome->stats.missed += !!err;
	if (err && err != -ENOEXEC)
		mmap3_note_unkept(pass->outcome, file->path, err,
				  err != -ESTALE && mmap3_is_in_place(pass->copier, file));
}

static void account_debug_file(struct pass *pass, const struct mmap3_file *file)
{
	struct cache_key key;
	char name[PATH_MAX];

	mmap3_cache_key_debug(&key, file);
	if (!pass->files[file->index].has_debug_file || mmap3_cache_has(&pass->copier->cache, &key))
		return;
	mmap3_format_path(name, "the debug file of %s", file->path);
	mmap3_note_unkept(pass->outcome, name, NO_ROOM, mmap3_is_in_place(pass->copier, file));
}

static void account_perf_maps(struct pass *pass)
{
	const struct mmap3_keeper *keeper = pass->copier->keeper;
	struct cache_key key;
	char path[PATH_MAX];

	table_for_each(process, &pass->jit_processes) {
		if (!process->copied)
			continue;
		mmap3_cache_key_perf_map(&key, process->maker.pid, keeper->boot_id);
		mmap3_format_path(path, "/tmp/perf-%u.map", process->maker.pid);
		if (mmap3_cache_has(&pass->copier->cache, &key))
			pass->outcome->stats.kept++;
		else
			mmap3_note_unkept(pass->outcome, path, NO_ROOM,
					  mmap3_reach_is_local(&pass->copier->reach, path));
	}
	if (keeper_flag(&keeper->dropped_perf_map))
		mmap3_note_unkept(pass->outcome, "the perf map files of some containers", -EMFILE, false);
}

static void account_jitdumps(struct pass *pass)
{
	struct cache_key key;

	table_for_each(dump, &pass->jitdumps) {
		const char *path = dump->file->path;
		int err = dump->err;

		mmap3_cache_key_jitdump(&key, dump->file, pass->copier->keeper->boot_id);
		if (!err && !mmap3_cache_has(&pass->copier->cache, &key))
			err = NO_ROOM;
		pass->outcome->stats.kept += !err;
		pass->outcome->stats.missed += !!err;
		if (err)
			mmap3_note_unkept(pass->outcome, path, err,
					  err != -ESTALE && mmap3_reach_is_local(&pass->copier->reach, path));
	}
}

static void account_kernel(struct pass *pass)
{
	int err = pass->kernel_err;
	struct cache_key key;

	mmap3_cache_key_kallsyms(&key, pass->kernel, pass->copier->keeper->boot_id);
	if (!err && !mmap3_cache_has(&pass->copier->cache, &key))
		err = NO_ROOM;
	if (err == NO_ROOM || err == -EFBIG || is_out_of_space(err))
		mmap3_note_unkept(pass->outcome, KERNEL_NAME, err, true);
}

void mmap3_pass_account(struct pass *pass)
{
	for (size_t i = 0; i < pass->nr_files; i++) {
		const struct mmap3_file *file = mmap3_reader_file(pass->reader, i);
		enum code_kind kind = mmap3_kind_of_code(file);

		if (pass->files[i].sampled && kind == CODE_FILE) {
			account_file(pass, file);
			account_debug_file(pass, file);
		} else if (pass->files[i].sampled && kind != CODE_JIT && kind != CODE_KSYMBOL) {
			pass->outcome->stats.kept += !pass->files[i].err;
		}
	}
	account_perf_maps(pass);
	account_jitdumps(pass);
	if (pass->kernel)
		account_kernel(pass);
	pass->outcome->stats.bytes = pass->copier->cache.copied;
}
