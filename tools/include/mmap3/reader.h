/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A reader takes perf records from a recording or from the caller's own rings,
 * hands them out in time order, and keeps every process's address space as it
 * was at the record handed out last.
 */
#ifndef MMAP3_READER_H
#define MMAP3_READER_H

#include <mmap3/common.h>

#ifdef __cplusplus
extern "C" {
#endif

struct mmap3_reader;

/* As a pid: the kernel's own address space. */
#define MMAP3_KERNEL		((__u32)-1)
/* As a time: that of the record handed out last. */
#define MMAP3_NOW		((__u64)-1)
/* As a pid, tid or cpu of a record: it does not say. */
#define MMAP3_UNKNOWN		((__u32)-1)

/* The recording gives device and inode. Old MMAP records do not. */
#define MMAP3_FILE_INODE	(1U << 0)
/* The build ID is from the recording's table of paths, not from the mapping. */
#define MMAP3_FILE_ID_BY_PATH	(1U << 1)
/* That table gives no length: the ID may be shorter, and padded with zeros. */
#define MMAP3_FILE_ID_PADDED	(1U << 2)
/* The kernel or one of its modules. */
#define MMAP3_FILE_KERNEL	(1U << 3)
/* With KERNEL: one function that the kernel made, such as a BPF program. The path is its name. */
#define MMAP3_FILE_KSYMBOL	(1U << 4)
/* "perf inject --jit" wrote the file together with the recording. Since libmmap3 0.2. */
#define MMAP3_FILE_INJECTED	(1U << 5)

/**
 * struct mmap3_file - what a mapping maps
 * @path: as recorded, also "//anon", "[vdso]" and the like; any bytes but NUL
 * @index: counts from 0 in order of appearance, for the caller's own tables
 * @flags: MMAP3_FILE_*
 * @build_id_size: the ID's true length, which exceeds 20 if it is truncated
 * @build_id_state: PERF_BUILD_ID_*; UNAVAILABLE if an older record has no ID
 * @file_id: the record's "file block": the file's size and change time, followed by
 *	its handle; NULL without one. Only libmmap3 0.2 and later have this member.
 *
 * Equal files are one object, which lives as long as the reader. Files whose
 * blocks differ are not equal, even if only by a change time.
 */
struct mmap3_file {
	const char *path;
	__u32 index;
	__u32 flags;
	__u32 maj, min;
	__u64 ino, ino_generation;
	__u8 build_id[20];
	__u8 build_id_size;
	__u8 build_id_state;
	const struct perf_file_id *file_id;
};

/**
 * struct mmap3_map - a range of an address space
 * @end: the first address past it
 * @pgoff: the file offset of @start, in bytes
 * @time: of the record that reported it
 * @origin: PERF_MMAP_ORIGIN_*
 * @file: never NULL
 *
 * Valid until the next mmap3_reader_next(). Callers keep copies and pass them back
 * to the library, so unlike other structs this one will never grow.
 */
struct mmap3_map {
	__u64 start, end, pgoff;
	__u64 time;
	const struct mmap3_file *file;
	__u32 prot, flags;
	__u32 origin;
};

/**
 * struct mmap3_event - an event of the recording; lives as long as the reader
 * @attr: zero-extended if the recording's is shorter than the caller's
 * @attr_size: how much of it was recorded
 * @name: never NULL
 */
struct mmap3_event {
	const struct perf_event_attr *attr;
	const char *name;
	const __u64 *ids;
	__u32 nr_ids;
	__u32 attr_size;
	__u32 index;
};

/**
 * struct mmap3_sample - SAMPLE; since libmmap3 0.2 also CALLCHAIN_DEFERRED, with chain and cookie
 * @callchain: as the kernel wrote it, with its PERF_CONTEXT_* markers
 * @regs_abi: PERF_SAMPLE_REGS_ABI_*. It and all that follows exist since libmmap3 0.2.
 * @regs: the user's registers, one for each bit of the event's sample_regs_user; or NULL
 * @stack: a "stack dump": the @stack_size bytes from the user's stack pointer on; or NULL
 * @stack_room: the size that the dump would have if the kernel had been able to read on
 * @cookie: if not 0, the user's part of the chain is in the CALLCHAIN_DEFERRED record that
 *	has this cookie and this thread
 * @damaged_dump: the registers or the stack dump do not fit into the record
 */
struct mmap3_sample {
	__u64 ip, addr, period;
	const __u64 *callchain;
	__u32 nr_callchain;
	__u32 regs_abi;
	const __u64 *regs;
	const void *stack;
	__u32 stack_size, stack_room;
	__u64 cookie;
	bool damaged_dump;
};

/* PERF_RECORD_CALLCHAIN_DEFERRED, which older kernel headers lack */
#define MMAP3_RECORD_CALLCHAIN_DEFERRED	22

/*
 * MMAP, MMAP2 and MMAP3. @file is what this record says and no more. Since libmmap3 0.2
 * also KSYMBOL, with its PERF_RECORD_KSYMBOL_FLAGS_* in @flags.
 */
struct mmap3_mmap {
	__u64 addr, len, pgoff;
	__u32 prot, flags;
	__u32 origin;
	struct mmap3_file file;
};

struct mmap3_munmap {
	__u64 addr, len;
	__u32 reason;
};

/* FORK and EXIT */
struct mmap3_task {
	__u32 ppid, ptid;
};

/* Later versions may add kinds. */
enum mmap3_note_kind {
	/* A fact for mmap3_reader_info() */
	MMAP3_NOTE_INFO			= 1,
	/* Records were lost between the note's time and @until. */
	MMAP3_NOTE_LOSS			= 2,
	/* The records between these two describe what existed already. */
	MMAP3_NOTE_SNAPSHOT_BEGIN	= 3,
	MMAP3_NOTE_SNAPSHOT_END		= 4,
	/* The recording is complete. */
	MMAP3_NOTE_END			= 5,
};

/**
 * struct mmap3_note - a record in which our recorder describes the recording
 * @kind: an &enum mmap3_note_kind
 * @pid: the process of a snapshot, or -1 for all
 * @out_flags: the PERF_SNAPSHOT_OUT_* with which a snapshot ended
 * @count: how many records were lost; 0 if that is unknown
 * @key: with @value, the fact; either is NULL if the note is damaged
 */
struct mmap3_note {
	__u32 kind;
	__s32 pid;
	__u32 out_flags;
	__u64 until, count;
	const char *key, *value;
};

/**
 * struct mmap3_record - a decoded record, valid until the next one
 * @header: the record's bytes, aligned to 8
 * @event: NULL for the records that perf adds itself (type 64 and up)
 * @comm: the thread's name, for SAMPLE and COMM; NULL if unknown. Equal names
 *	are one string, which lives as long as the reader.
 * @time: 0 if the record has none
 * @started: for SAMPLE, the time of its process's fork or last exec; 0 if unseen
 * @doubtful: a sample whose process may have other mappings than the records
 *	tell: after a loss, around a fork, or by sharing its address space
 * @shared_vm: a mapping or unmapping that also changed other processes than
 *	@pid. Only libmmap3 0.2 and later set this member.
 * @lost: for LOST and LOST_SAMPLES
 * @note: see mmap3_record_note()
 */
struct mmap3_record {
	const struct perf_event_header *header;
	const struct mmap3_event *event;
	const char *comm;
	__u64 time;
	__u64 started;
	__u64 id;
	__u32 type;
	__u32 pid, tid;
	__u32 cpu;
	__u16 misc;
	bool doubtful;
	bool shared_vm;
	union {
		struct mmap3_sample sample;
		struct mmap3_mmap mmap;
		struct mmap3_munmap munmap;
		struct mmap3_task task;
		__u64 lost;
		struct mmap3_note note;
	};
};

/* Hand out records as they are stored, and keep no address spaces. */
#define MMAP3_READ_FILE_ORDER	(1U << 0)
/* Remember every past address space, so that any time can be resolved. */
#define MMAP3_READ_HISTORY	(1U << 1)
/* Go on listing a process that has exited, as it was last. */
#define MMAP3_READ_KEEP_EXITED	(1U << 2)

/**
 * struct mmap3_reader_opts - zero means the default; so does a NULL pointer
 * @flags: MMAP3_READ_*
 * @until: leave out the records that are later than this
 * @max_queue: bytes held for ordering before the oldest are let go; 256 MiB. SIZE_MAX
 *	stands for half of the memory that is available.
 * @errbuf: if opening fails, receives a sentence that says why
 */
struct mmap3_reader_opts {
	size_t sz;
	__u32 flags;
	__u64 until;
	size_t max_queue;
	char *errbuf;
	size_t errbuf_size;
};

/**
 * struct mmap3_stats - totals so far; lives as long as the reader
 * @lost: records that the kernel dropped because a ring was full
 * @lost_samples: the sum of LOST_SAMPLES records
 * @doubtful: samples with &mmap3_record.doubtful
 * @malformed: records skipped because they contradict their own size or event
 * @late: records that arrived after a later one had been handed out
 * @bytes_total: the size of the input, 0 for a pipe
 * @late_changes: late records that changed a process which had been sampled since their
 *	time. Those samples were resolved without the change. Since libmmap3 0.2.
 * @overflows: how often records were let go because of @max_queue. Since libmmap3 0.2.
 */
struct mmap3_stats {
	__u64 records, samples;
	__u64 lost, lost_samples;
	__u64 doubtful, malformed, late;
	__u64 bytes_read, bytes_total;
	__u64 late_changes, overflows;
};

/*
 * Open a recording in perf.data format, file or pipe mode. The descriptor stays
 * the caller's. -ENOEXEC: not a recording. -ENOTSUP: a kind that is not read.
 * -EBADMSG: too damaged to start.
 */
MMAP3_API int mmap3_reader_open(const char *path, const struct mmap3_reader_opts *opts,
				struct mmap3_reader **reader);
MMAP3_API int mmap3_reader_open_fd(int fd, const struct mmap3_reader_opts *opts,
				   struct mmap3_reader **reader);
MMAP3_API void mmap3_reader_close(struct mmap3_reader *reader);

/**
 * mmap3_reader_next() - apply the next record and hand it out
 *
 * Return: 1 with a record. 0 at the end or, for a fed reader, when it needs
 * another round. -EBADMSG in place of 0 if the input is damaged; all that was
 * intact has then been handed out. Any other error is final.
 */
MMAP3_API int mmap3_reader_next(struct mmap3_reader *reader, const struct mmap3_record **record);

/* A sentence about the error that mmap3_reader_next() returned. */
MMAP3_API const char *mmap3_reader_error(const struct mmap3_reader *reader);
MMAP3_API const struct mmap3_stats *mmap3_reader_stats(const struct mmap3_reader *reader);

/* NULL past the last. A pipe may announce more events as it goes. */
MMAP3_API const struct mmap3_event *mmap3_reader_event(const struct mmap3_reader *reader,
						       unsigned int index);

/* The files seen so far, by &mmap3_file.index; NULL past the last. */
MMAP3_API const struct mmap3_file *mmap3_reader_file(const struct mmap3_reader *reader,
						     unsigned int index);

/*
 * A fact about the recording, or NULL: "hostname", "osrelease", "arch",
 * "version", "cmdline", and in our own also "format", "abi" and "boot_id".
 * "clock_offset" is CLOCK_REALTIME minus the events' clock, in signed decimal
 * nanoseconds. "running.N" is the percentage of the time for which event N had
 * a counter, if it had to share one; it is known only after the last record.
 */
MMAP3_API const char *mmap3_reader_info(const struct mmap3_reader *reader, const char *key);

/* How much an event has counted since its previous sample */
struct mmap3_count {
	const struct mmap3_event *event;
	__u64 period;
};

/*
 * If the sample that was handed out last has PERF_SAMPLE_READ, as with "perf record -e {a,b}:S",
 * it stands for a sample of each event that has counted since. Sets *@counts to those, which are
 * valid as long as the record, and returns their number. Returns -ENODATA for any other record.
 * Since libmmap3 0.2.
 */
MMAP3_API int mmap3_reader_counts(const struct mmap3_reader *reader,
				  const struct mmap3_count **counts);

/* "MMAP3" for PERF_RECORD_MMAP3 and so on; NULL for an unknown type. */
MMAP3_API const char *mmap3_record_name(__u32 type);

/* The note that @record holds, or NULL if it is no note. Since libmmap3 0.2. */
MMAP3_API const struct mmap3_note *mmap3_record_note(const struct mmap3_record *record);

/*
 * A reader for the caller's own events. Describe each with add_event(); the IDs
 * (PERF_EVENT_IOC_ID) are needed only if there are several. Then, repeatedly:
 * feed every ring, end the round, and call mmap3_reader_next() until it gives 0.
 * A record comes out one round later, when no ring can hold an earlier one.
 */
MMAP3_API int mmap3_reader_new(const struct mmap3_reader_opts *opts, struct mmap3_reader **reader);
MMAP3_API int mmap3_reader_add_event(struct mmap3_reader *reader,
				     const struct perf_event_attr *attr, const char *name,
				     const __u64 *ids, size_t nr_ids);
/* Copy whole records, such as a snapshot's. -EBADMSG if the last is not whole. */
MMAP3_API int mmap3_reader_feed(struct mmap3_reader *reader, const void *records, size_t size);
/* Consume a forward ring. @base and @size are those of its writable mmap(). */
MMAP3_API int mmap3_reader_feed_ring(struct mmap3_reader *reader, void *base, size_t size);
MMAP3_API int mmap3_reader_end_round(struct mmap3_reader *reader);
/* Nothing earlier will come: let out all that is held. */
MMAP3_API int mmap3_reader_flush(struct mmap3_reader *reader);

/* The mapping at @addr now, or NULL. The fast way to resolve a sample. */
MMAP3_API const struct mmap3_map *mmap3_reader_find(struct mmap3_reader *reader, __u32 pid,
						    __u64 addr);

/**
 * struct mmap3_location - where an address lay
 * @offset: in @file
 * @doubtful: as &mmap3_record.doubtful; also set when nothing was found
 */
struct mmap3_location {
	size_t sz;
	const struct mmap3_map *map;
	const struct mmap3_file *file;
	__u64 offset;
	bool doubtful;
};

/**
 * mmap3_reader_resolve() - find the file and offset of an address at a time
 *
 * Return: 0; -ENOENT if nothing was mapped there; -ERANGE if the process has
 * changed since @time and the reader keeps no history.
 */
MMAP3_API int mmap3_reader_resolve(struct mmap3_reader *reader, __u32 pid, __u64 time, __u64 addr,
				   struct mmap3_location *location);

/* @comm may be NULL. */
struct mmap3_process {
	const char *comm;
	__u32 pid, ppid;
	bool exited, doubtful;
};

/* Both go in ascending order, stop at a callback's nonzero result, and return it. */
MMAP3_API int mmap3_reader_for_each_process(struct mmap3_reader *reader,
					    int (*fn)(const struct mmap3_process *, void *),
					    void *arg);
MMAP3_API int mmap3_reader_for_each_map(struct mmap3_reader *reader, __u32 pid,
					int (*fn)(const struct mmap3_map *, void *), void *arg);

#ifdef __cplusplus
}
#endif

#endif /* MMAP3_READER_H */
