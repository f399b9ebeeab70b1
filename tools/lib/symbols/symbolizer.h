/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the parts of the symbolizer share. */
#ifndef MMAP3_SYMBOLIZER_H
#define MMAP3_SYMBOLIZER_H

#include <elfutils/libdw.h>

#include "cache.h"
#include "debuginfod.h"
#include "files.h"
#include "image.h"

/* Equal stamps mean equal symbols. */
struct stamp {
	__u64 dev, ino, time, with_debug;
};

/**
 * struct code - the symbols of one program, library, kernel or JIT
 * @origin: where they were read
 * @stamp: of the ELF file, so that many mappings of it share one table
 * @debug_only: only a debug file was found, so @segments have no offsets
 * @stripped: there was no full symbol table
 * @ref_addr: for a kernel, the address here of the symbol that the record names
 * @modules: for a kernel, these are from the recorded boot and include modules
 */
struct code {
	struct code *next;
	struct symtab tab;
	char *origin;
	struct build_id id;
	struct stamp stamp;
	struct segment *segments;
	int nr_segments;
	bool debug_only, stripped, modules;
	__u64 ref_addr;
	Elf *dwarf_elf;
	Dwarf *dwarf;
};

/* The outcome of a search, and the times of mapping that it is good for. */
struct verdict {
	struct verdict *next;
	struct span span;
	struct code *code;
	enum mmap3_symbol_status status;
};

/**
 * struct file_state - what is known of a file of the recording
 * @versions: the very file, as it was at different times
 * @fallback: for other times, what its build ID leads to
 * @missed_at: the last time for which there was no version
 */
struct file_state {
	struct verdict *versions;
	struct verdict fallback;
	bool searched;
	__u64 missed_at;
};

/* A perf map file, by the path that it was read from. */
struct jit {
	struct jit *next;
	struct code *code;
	__u64 modified;
};

struct mmap3_symbolizer {
	const struct mmap3_reader *reader;
	struct mmap3_symbolizer_opts opts;
	struct cache cache;
	struct servers servers;
	struct file_state *files;
	size_t nr_files, alloc_files;
	struct code *codes;
	struct jit *jits;
	struct {
		struct verdict verdict;
		__u32 pid;
	} last_jit;
	struct verdict kernel;
	bool kernel_searched;
};

/**
 * struct search - the best verified candidates so far
 * @time: the time of day of the mapping, or 0
 * @image: a file with the code
 * @debug: another one, for its symbols or lines
 * @exact: @image is the recorded inode or a copy of it, unchanged during @span
 * @twins: the recording has other inodes or versions with this build ID
 * @contested: there is reason to think that they are other programs
 * @status: why there is no @image
 */
struct search {
	struct mmap3_symbolizer *s;
	const struct mmap3_file *file;
	__u64 time;
	struct image image, debug;
	char image_path[PATH_MAX], debug_path[PATH_MAX];
	struct span span;
	bool exact, twins, contested;
	enum mmap3_symbol_status status;
};

/* recording.c */
__u64 mmap3_time_of_day(const struct mmap3_reader *reader, __u64 time);
const char *mmap3_recorded_boot_id(const struct mmap3_reader *reader);
bool mmap3_recorded_on_this_boot(const struct mmap3_reader *reader);
bool mmap3_recorded_on_this_host(const struct mmap3_reader *reader);
const struct mmap3_file *mmap3_recorded_kernel(const struct mmap3_reader *reader);

/* search.c */
void mmap3_search_init(struct search *search, struct mmap3_symbolizer *s,
		       const struct mmap3_file *file, __u64 time);
void mmap3_search_release(struct search *search);
bool mmap3_search_exact(struct search *search);
void mmap3_search_weigh_twins(struct search *search);
bool mmap3_search_done(const struct search *search);
const struct build_id *mmap3_search_id(const struct search *search, struct build_id *buf);
void mmap3_search_offer(struct search *search, int fd, const char *path);
void mmap3_search_offer_cached(struct search *search);
void mmap3_search_conclude(struct search *search);

/* places.c */
void mmap3_search_places(struct search *search);
bool mmap3_perf_cache_dir(char path[PATH_MAX]);

/* code.c */
struct code *mmap3_code_new(struct mmap3_symbolizer *s, const char *origin);
int mmap3_code_load(struct search *search, struct verdict *verdict);
enum mmap3_symbol_status mmap3_code_address(const struct code *code, const struct mmap3_map *map,
					    __u64 *addr);
void mmap3_code_find_line(const struct code *code, __u64 addr, struct mmap3_symbol *symbol);
void mmap3_code_free(struct code *code);

/* kernel.c and jit.c */
int mmap3_kernel_find(struct mmap3_symbolizer *s, const struct mmap3_map *map, __u64 *addr,
		      struct verdict *verdict);
int mmap3_jit_find(struct mmap3_symbolizer *s, __u32 pid, const struct mmap3_map *map,
		   struct verdict *verdict);
bool mmap3_perf_map_is_stale(__u64 modified, __u32 origin, __u64 mapped_at);

static inline __u64 mapped_at(const struct mmap3_symbolizer *s, const struct mmap3_map *map)
{
	return mmap3_time_of_day(s->reader, map->time) ?: s->opts.recorded_at;
}

#endif /* MMAP3_SYMBOLIZER_H */
