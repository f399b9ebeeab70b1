/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * libarchive brings libxml2, ICU and the C++ library, which take longer to load than all of
 * ours. So it is loaded when an archive is met, and only its headers are needed to build.
 */
#ifndef MMAP3_ARCHIVE_LIBARCHIVE_H
#define MMAP3_ARCHIVE_LIBARCHIVE_H

#include <archive.h>
#include <archive_entry.h>

#define LIBARCHIVE	"libarchive.so.13"

/* Each member is the function whose name has "archive_" before it. */
struct libarchive {
	typeof(archive_errno) *error_number;
	typeof(archive_error_string) *error_string;
	typeof(archive_free) *free;

	typeof(archive_entry_filetype) *entry_filetype;
	typeof(archive_entry_free) *entry_free;
	typeof(archive_entry_hardlink) *entry_hardlink;
	typeof(archive_entry_new) *entry_new;
	typeof(archive_entry_pathname) *entry_pathname;
	typeof(archive_entry_set_mode) *entry_set_mode;
	typeof(archive_entry_set_mtime) *entry_set_mtime;
	typeof(archive_entry_set_pathname) *entry_set_pathname;
	typeof(archive_entry_set_size) *entry_set_size;
	typeof(archive_entry_size) *entry_size;
	typeof(archive_entry_sparse_count) *entry_sparse_count;

	typeof(archive_read_data) *read_data;
	typeof(archive_read_new) *read_new;
	typeof(archive_read_next_header) *read_next_header;
	typeof(archive_read_open) *read_open;
	typeof(archive_read_support_filter_by_code) *read_support_filter_by_code;
	typeof(archive_read_support_format_tar) *read_support_format_tar;

	typeof(archive_write_add_filter) *write_add_filter;
	typeof(archive_write_close) *write_close;
	typeof(archive_write_data) *write_data;
	typeof(archive_write_header) *write_header;
	typeof(archive_write_new) *write_new;
	typeof(archive_write_open) *write_open;
	typeof(archive_write_set_bytes_in_last_block) *write_set_bytes_in_last_block;
	typeof(archive_write_set_format_pax_restricted) *write_set_format_pax_restricted;
};

/* Returns -ELIBACC if the library or one of its functions is missing. */
int mmap3_libarchive_load(struct libarchive *lib);

#endif /* MMAP3_ARCHIVE_LIBARCHIVE_H */
