/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A symbolizer names the code at an address, from a file that it has verified
 * to be the one that was mapped. To name the frames of a sample, use it through
 * <mmap3/frames.h>.
 *
 * A keeper is the writer of the symbol cache. During a recording it copies the
 * sampled files there, so that they can still be found when they are gone.
 */
#ifndef MMAP3_SYMBOLS_H
#define MMAP3_SYMBOLS_H

#include <mmap3/reader.h>

#ifdef __cplusplus
extern "C" {
#endif

struct mmap3_symbolizer;
struct mmap3_keeper;

/* Why an address has no name. Later versions may add reasons. */
enum mmap3_symbol_status {
	MMAP3_SYMBOL_OK,
	MMAP3_SYMBOL_UNMAPPED,
	MMAP3_SYMBOL_NOT_FOUND,
	MMAP3_SYMBOL_UNREADABLE,
	MMAP3_SYMBOL_OTHER_ID,
	MMAP3_SYMBOL_OTHER_INODE,
	MMAP3_SYMBOL_CHANGED,
	MMAP3_SYMBOL_SHARED_ID,
	MMAP3_SYMBOL_NO_IDENTITY,
	MMAP3_SYMBOL_NOT_ELF,
	MMAP3_SYMBOL_NO_LAYOUT,
	MMAP3_SYMBOL_STRIPPED,
	MMAP3_SYMBOL_GAP,
	MMAP3_SYMBOL_NO_PERF_MAP,
	MMAP3_SYMBOL_BAD_PERF_MAP,
	MMAP3_SYMBOL_STALE_PERF_MAP,
	MMAP3_SYMBOL_REUSED,
	MMAP3_SYMBOL_OTHER_KERNEL,
	MMAP3_SYMBOL_HIDDEN,
	MMAP3_SYMBOL_UNPROVEN,
	MMAP3_SYMBOL_UNVERIFIED,
	MMAP3_SYMBOL_STALLED,
	MMAP3_SYMBOL_NO_JITDUMP,
	MMAP3_SYMBOL_BAD_JITDUMP,
	MMAP3_SYMBOL_CUT_JITDUMP,
	MMAP3_SYMBOL_JITDUMP_CLOCK,
	MMAP3_SYMBOL_NOT_ARCHIVED,
};

/* Leave names mangled. */
#define MMAP3_SYMBOLS_MANGLED		(1U << 0)
/* Also find source lines, which costs the time and memory to load DWARF. */
#define MMAP3_SYMBOLS_LINES		(1U << 1)
/* Look neither in our symbol cache nor in perf's. */
#define MMAP3_SYMBOLS_NO_CACHE		(1U << 2)
/* Ask no server, even if DEBUGINFOD_URLS names one. */
#define MMAP3_SYMBOLS_NO_DEBUGINFOD	(1U << 3)
/* Take a file that has the recorded identity, even if the kernel flagged that as no proof. */
#define MMAP3_SYMBOLS_TRUST_FILES	(1U << 4)
/* Let a walker yield a frame for each inlined function. Implies LINES. Since libmmap3 0.2. */
#define MMAP3_SYMBOLS_INLINED		(1U << 5)
/* Take a file that cannot be verified if it has the recorded name. Since libmmap3 0.2. */
#define MMAP3_SYMBOLS_TRUST_PATHS	(1U << 6)

/**
 * struct mmap3_symbolizer_opts - zero means the default; so does a NULL pointer
 * @flags: MMAP3_SYMBOLS_*
 * @cache_dir: the symbol cache; "symbols" in $MMAP3_CACHE, or else in
 *	$XDG_CACHE_HOME/perf-mmap3
 * @symfs: a copy of the recorded machine's files, searched before this one's
 * @vmlinux: a kernel image to try first
 * @kallsyms: a copy of the recorded kernel's /proc/kallsyms. It carries no
 *	identity, so it is the one file that is used without verification.
 * @recorded_at: when the recording ended, in ns since the epoch, for those
 *	that do not tell the time of day
 * @downloading: called now and then while a debuginfod server is asked
 * @arg: passed to @downloading and @waiting
 * @waiting: called before a wait has lasted 2 s, with words to follow "waiting for". A file
 *	system gets 10 s, and a server 15 s without data. Since libmmap3 0.2.
 */
struct mmap3_symbolizer_opts {
	size_t sz;
	__u64 flags;
	const char *cache_dir;
	const char *symfs;
	const char *vmlinux;
	const char *kallsyms;
	__u64 recorded_at;
	void (*downloading)(void *arg, __u64 done, __u64 total);
	void *arg;
	void (*waiting)(void *arg, const char *what);
};

/**
 * struct mmap3_symbol - what is at an address; pointers live with the symbolizer
 * @name: NULL unless @status is MMAP3_SYMBOL_OK; any bytes but NUL
 * @raw_name: the same, as the file spells it
 * @offset: of the address from the start of the function that the code was compiled into.
 *	Without a name it is 0, unless the file's unwinding tables tell that start.
 * @origin: the verified file that was used, if any
 * @build_id: the whole ID of that file, also where the record has none or a part
 * @source: with MMAP3_SYMBOLS_LINES, the source file if it is known
 * @status: an &enum mmap3_symbol_status
 * @aliases: the other functions that have this very code, because a compiler or a linker has
 *	folded them into one. Any of them may be the one that ran. Since libmmap3 0.2.
 * @nr_aliases: how many
 * @unverified: @origin was taken only because of MMAP3_SYMBOLS_TRUST_PATHS. Since libmmap3 0.2.
 */
struct mmap3_symbol {
	size_t sz;
	const char *name;
	const char *raw_name;
	__u64 offset;
	const char *origin;
	const __u8 *build_id;
	size_t build_id_size;
	const char *source;
	__u32 line;
	__u32 status;
	const char *const *aliases;
	__u32 nr_aliases;
	bool unverified;
};

/*
 * @reader must outlive the symbolizer. If it reads an archive, files come from there alone,
 * unless @opts names a place or has MMAP3_SYMBOLS_TRUST_PATHS. What the archive lacks is
 * then looked for on this machine too.
 */
MMAP3_API int mmap3_symbolizer_new(const struct mmap3_reader *reader,
				   const struct mmap3_symbolizer_opts *opts,
				   struct mmap3_symbolizer **symbolizer);
MMAP3_API void mmap3_symbolizer_free(struct mmap3_symbolizer *symbolizer);

/**
 * mmap3_symbolize() - name the function that the code at an address was compiled into
 * @pid: the process, for its perf map file or jitdump
 * @map: what the reader found at @addr, a copy of that, or NULL for nothing
 *
 * Files are looked for on first use. That two of them share a build ID is
 * noticed among those that the reader has met by then. A path that may lead to a
 * server is first tried by a child process, which sends no SIGCHLD. Where a JIT compiler
 * has reused an address, only a walker can name it, since that knows the sample's time.
 *
 * Return: 0, also when there is no name and @symbol says why; -ENOMEM.
 */
MMAP3_API int mmap3_symbolize(struct mmap3_symbolizer *symbolizer, __u32 pid,
			      const struct mmap3_map *map, __u64 addr, struct mmap3_symbol *symbol);

/**
 * mmap3_symbolizer_group() - tell which mappings of a file are named alike
 * @time: of a sample in the mapping
 * @group: set to a number. Two mappings with the same file, offset, length and number have
 *	the same names at equal distances from their starts, whatever their processes, unless
 *	mmap3_symbolizer_version() tells those addresses apart.
 *
 * With this, a profiler's memory need not grow each time that a library is mapped again.
 * It may look for the file, but reads no symbols, except that a thread may begin on the
 * running kernel's. Since libmmap3 0.2.
 *
 * Return: 0; -ENOMEM.
 */
MMAP3_API int mmap3_symbolizer_group(struct mmap3_symbolizer *symbolizer, __u32 pid,
				     const struct mmap3_map *map, __u64 time, __u64 *group);

/**
 * mmap3_symbolizer_version() - tell apart the code that has lain at one address of a mapping
 * @time: of a sample at @addr
 * @version: set to a number, which is equal for the times at which @addr has the same name
 *
 * A JIT compiler reuses its memory, and its jitdump says when. Since libmmap3 0.2.
 *
 * Return: 1 if the number depends on @time; 0 if it is 0 until the process's mappings
 * change; -ENOMEM.
 */
MMAP3_API int mmap3_symbolizer_version(struct mmap3_symbolizer *symbolizer, __u32 pid,
				       const struct mmap3_map *map, __u64 addr, __u64 time,
				       __u64 *version);

/* A phrase for people, and a word for programs, such as "other_build_id". */
MMAP3_API const char *mmap3_symbol_reason(unsigned int status);
MMAP3_API const char *mmap3_symbol_status_name(unsigned int status);

/*
 * What a recording needs to say of the running kernel: its build ID and, unless
 * @text is NULL, the address of _text, which is 0 if it is hidden. Both are set
 * even if the ID cannot be read and an error is returned.
 */
MMAP3_API int mmap3_kernel_identity(__u8 id[20], __u8 *id_size, __u64 *text);

/**
 * struct mmap3_unkept_file - a sampled file that is not in the cache. Since libmmap3 0.2.
 * @reason: a phrase for people
 * @in_place: it is still at @path, so its samples have names for as long as it stays there
 */
struct mmap3_unkept_file {
	const char *path, *reason;
	bool in_place;
};

/**
 * struct mmap3_keeper_opts - what to keep files for, and where
 * @recording: a regular file that is being written on this machine
 * @data_offset: where its first record is or will be
 * @sample_type: that of its events
 * @clockid: the clock of its events
 * @cache_dir: as in &struct mmap3_symbolizer_opts
 * @cache_limit: in bytes; $MMAP3_CACHE_LIMIT (such as 1.5G), or else 1 GiB
 * @unkept: called at the end for each sampled file that could not be kept
 * @waiting: as in &struct mmap3_symbolizer_opts. A file system gets 4 s.
 * @stops: returns how often the user has asked to stop. Any request cuts waits short, and
 *	one that comes during mmap3_keeper_finish() ends it within about a second.
 * @arg: passed to those three, which run in the caller's thread. All four since libmmap3 0.2.
 */
struct mmap3_keeper_opts {
	size_t sz;
	const char *recording;
	__u64 data_offset;
	__u64 sample_type;
	int clockid;
	const char *cache_dir;
	__u64 cache_limit;
	void (*unkept)(void *arg, const struct mmap3_unkept_file *file);
	void (*waiting)(void *arg, const char *what);
	int (*stops)(void *arg);
	void *arg;
};

/**
 * struct mmap3_keeper_stats - the outcome
 * @kept: sampled files that are in the cache
 * @missed: sampled files that were gone, unreadable or too large
 * @bytes: how much was copied
 */
struct mmap3_keeper_stats {
	size_t sz;
	__u64 kept, missed, bytes;
};

/*
 * Start a thread of low priority that follows the recording and copies the
 * files that may be gone by its end. -EINVAL if $MMAP3_CACHE_LIMIT is no size;
 * -ETIMEDOUT if the cache's file system does not answer.
 */
MMAP3_API int mmap3_keeper_start(const struct mmap3_keeper_opts *opts,
				 struct mmap3_keeper **keeper);

/* The recording holds whole records up to offset @end. Never blocks; takes NULL. */
MMAP3_API void mmap3_keeper_notify(struct mmap3_keeper *keeper, __u64 end);

/*
 * Once the recording is complete: keep the rest of what was sampled, trim the
 * cache and free @keeper. Both arguments may be NULL. After -EINTR and -ETIMEDOUT,
 * a thread stays behind until the file system that it waits for answers.
 */
MMAP3_API int mmap3_keeper_finish(struct mmap3_keeper *keeper, struct mmap3_keeper_stats *stats);

#ifdef __cplusplus
}
#endif

#endif /* MMAP3_SYMBOLS_H */
