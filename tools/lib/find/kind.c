// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "base/build-id.h"
#include "base/files.h"
#include "format/perf-data.h"
#include "kind.h"

enum code_kind mmap3_kind_of_code(const struct mmap3_file *file)
{
	const char *path = file->path;

	if (file->flags & MMAP3_FILE_KSYMBOL)
		return CODE_KSYMBOL;
	if (file->flags & MMAP3_FILE_KERNEL)
		return starts_with(path, KERNEL_NAME) ? CODE_KERNEL : CODE_MODULE;
	if (!strcmp(path, "[vdso]"))
		return CODE_VDSO;
	if (has_build_id(file))
		return CODE_FILE;
	/* Shared and huge anonymous memory has an inode, and a path that looks like a file's. */
	if (path[0] != '/' || !strcmp(path, "//anon") || starts_with(path, "/dev/zero") ||
	    starts_with(path, "/anon_hugepage") || starts_with(path, "/SYSV"))
		return CODE_JIT;
	return CODE_FILE;
}

bool mmap3_may_hold_jit_code(const struct mmap3_file *file)
{
	enum code_kind kind = mmap3_kind_of_code(file);

	return kind == CODE_JIT || (kind == CODE_FILE && !has_build_id(file));
}

bool mmap3_likely_holds_jit_code(const struct mmap3_file *file)
{
	return mmap3_may_hold_jit_code(file) &&
	       (mmap3_kind_of_code(file) == CODE_JIT || starts_with(file->path, "/memfd:"));
}

bool mmap3_was_deleted(const struct mmap3_file *file)
{
	return file->path[undeleted_length(file->path)];
}

void mmap3_undeleted_path(const struct mmap3_file *file, char path[PATH_MAX])
{
	mmap3_format_path(path, "%.*s", (int)undeleted_length(file->path), file->path);
}
