// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Any bytes as the manifest of an archive, and as a whole archive. */
#include "archive/contents.h"
#include "target.h"

struct bytes_left {
	const __u8 *data;
	size_t size;
};

static ssize_t read_all(void *arg, const void **bytes)
{
	struct bytes_left *left = arg;
	size_t size = left->size;

	*bytes = left->data;
	left->size = 0;
	return size;
}

/* Whatever has been read can be written, and then read again. */
static void check_round_trip(const struct manifest *manifest)
{
	FILE *file = fdopen(file_of("", 0), "w");
	struct manifest again = {};

	mmap3_manifest_write(manifest, file);
	rewind(file);
	if (mmap3_manifest_read(&again, fileno(file)) || again.members.nr != manifest->members.nr ||
	    again.outcomes.nr != manifest->outcomes.nr)
		abort();
	mmap3_manifest_release(&again);
	fclose(file);
}

static void try_as_manifest(const __u8 *data, size_t size)
{
	struct manifest manifest = {};
	int fd = file_of(data, size);

	/* A wrong checksum is noticed last, so most of the lines have been taken even after an error. */
	sink = mmap3_manifest_read(&manifest, fd);
	table_for_each(outcome, &manifest.outcomes)
		if (max(outcome->file, outcome->second) > manifest.members.nr)
			abort();
	check_round_trip(&manifest);
	mmap3_manifest_release(&manifest);
	close(fd);
}

static void try_as_archive(const __u8 *data, size_t size)
{
	struct bytes_left left = { data, size };
	struct contents contents = {};
	char why[UNPACK_ERROR_SIZE];

	if (!mmap3_unpack(&contents, &(struct archive_input){ read_all, &left }, why))
		for (size_t i = 0; i < contents.manifest.members.nr; i++)
			close(contents_open(&contents, i + 1));
	contents_release(&contents);
}

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	/* No folder can be made there, so a large member is refused. */
	setenv("MMAP3_CACHE", "/dev/null", 1);
	try_as_manifest(data, size);
	try_as_archive(data, size);
	return 0;
}
