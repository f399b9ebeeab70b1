/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the subcommands share: messages, option parsing, opening a recording, and escaping. */
#ifndef MMAP3_CMD_CLI_H
#define MMAP3_CMD_CLI_H

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include <mmap3/mmap3.h>

#include "util.h"

#define DEFAULT_FILE	"mmap3.data"

/* Beside EXIT_SUCCESS and EXIT_FAILURE */
#define EXIT_USAGE	2
#define EXIT_DAMAGED	3

/* message.c: one line on stderr after "mmap3 NAME: ", escaped for a terminal */
extern const char *cmd_name;
void cmd_warn(const char *fmt, ...) __printf(1, 2);
/* The same, returning EXIT_FAILURE and EXIT_USAGE. */
int cmd_error(const char *fmt, ...) __printf(1, 2);
int cmd_usage_error(const char *fmt, ...) __printf(1, 2);
/* Shown on a terminal only, once work has taken a while. @total may be 0. */
void progress_show(const char *what, __u64 done, __u64 total);
void progress_clear(void);

/* watchdog.c */
enum wait_limit { WAIT_WITH_DEADLINE, WAIT_WITHOUT_DEADLINE };

/*
 * Say what the command may block on from now on, as @what followed by @name. Both must stay
 * valid until the next call. A @what of NULL is a wait that is no news, as for a pager.
 */
void may_wait_for(const char *what, const char *name, enum wait_limit limit);
void may_wait_for_file(const char *path);
/* For a handler of a signal that is to end the command. If it is blocked, it exits soon. */
void watchdog_signal(void);

/* options.c */
/* getopt_long() that explains a bad option itself, and then returns '?'. */
int cmd_getopt(int argc, char **argv, const char *shortopts, const struct option *longopts);
/* The exit status for an option that the command does not handle: -h prints @text. */
int help_or_usage(int c, const char *text);
/* Cut the blanks and line breaks off both ends of @text. */
char *trim(char *text);
/* Cut the next item off a list that has commas, blanks or line breaks. NULL at its end. */
char *next_item(char **list);
/* A decimal or 0x number up to @limit. Returns 0 or, having said why, EXIT_USAGE. */
int parse_number(const char *option, const char *text, __u64 limit, __u64 *value);
/* Nanoseconds, or seconds if there is a decimal point, as dump and perf print them. */
int parse_time(const char *option, const char *text, __u64 *ns);
/* Whether @text is a length of time, and no point in it: it has a sign or a unit. */
bool is_duration(const char *text);
/* Such a length, without regard to its sign. The unit is ns, us, ms, s (the default), m or h. */
int parse_duration(const char *option, const char *text, __u64 *ns);
/* The optional FILE after the options. */
int parse_file_operand(int argc, char **argv, const char **path);

/* alloc.c: these exit if memory runs out, since a partial result would mislead. */
/* Returns its argument, unless that is NULL. */
void *must(void *allocated);
/* mmap3_grow() for an array whose indices have 32 bits */
void must_grow(void *arrayp, size_t *capacity, size_t need, size_t elem_size);
/* asprintf(), for the caller to free */
char *format_string(const char *fmt, ...) __printf(1, 2);
/* What put_text() would write, for the caller to free */
char *escaped(const char *text);

/* input.c: a @path of "-" is standard input. */
int input_stat(const char *path, struct stat *st);
/* Whether writing to @other would overwrite the input */
bool input_is_at(const char *path, const char *other);
/* Returns an exit status: a failure if a recording at @output, or the backup of an earlier one, would replace it. */
int input_check_output(const char *path, const char *output);
/* @opts may be NULL. On failure it says why, and returns NULL. */
struct mmap3_reader *input_open(const char *path, const struct mmap3_reader_opts *opts);
/* mmap3_reader_next() with progress. */
int input_next(struct mmap3_reader *reader, const struct mmap3_record **record);
/* A sentence for the caller to free if the records were too far out of order, or else NULL */
char *late_records_note(const struct mmap3_reader *reader);
void warn_of_late_records(const struct mmap3_reader *reader);
/* Turn input_next()'s last result into an exit status, and explain it. */
int input_status(struct mmap3_reader *reader, const char *path, int err);

/*
 * Call it for each record, with *@start at first 0. A recording starts with the first that the kernel
 * has stamped. A flight recorder's file has older ones in its snapshot, and so says when it starts.
 */
static inline void note_start(__u64 *start, const struct mmap3_reader *reader, const struct mmap3_record *record)
{
	if (unlikely(!*start) && record->event && record->time)
		*start = strtoull(mmap3_reader_info(reader, "samples_since") ?: "0", NULL, 10) ?: record->time;
}

/**
 * struct output - set @path and @is_recording, and zero the rest
 * @is_recording: the file is private, and an earlier one is kept as PATH.old
 * @keeps_inode: the earlier file has other names or another owner, so it is overwritten at the end
 * @temp: the name under which @target is being written, or "" if it is written in place
 */
struct output {
	const char *path;
	bool is_recording, keeps_inode;
	char target[PATH_MAX], temp[PATH_MAX + 8];
	int fd;
};

/* output.c: all return an exit status */
int output_open(struct output *out);
/* Call it after closing the descriptor. With a @status of EXIT_FAILURE the file is dropped. */
int output_commit(struct output *out, int status);
/* Close the descriptor, unless it is standard output, and commit. */
int output_close(struct output *out, int status);

/* text.c */
/* The length of the valid UTF-8 character at @s, or 0. */
size_t utf8_char(const char *s, __u32 *code);
/* For terminals: \\ for a backslash, \xNN for controls and for what is not UTF-8. */
void put_text(FILE *out, const char *s);
/* A quoted JSON string, or null. A byte that is not UTF-8 becomes the text \xNN. */
void put_json(FILE *out, const char *s);
/* Lower-case hex of the recorded part of the ID; empty without one. */
#define BUILD_ID_HEX_SIZE 41
const char *build_id_hex(const struct mmap3_file *file, char buf[BUILD_ID_HEX_SIZE]);
/* "rw-p" and so on, as in /proc/PID/maps */
#define PROT_TEXT_SIZE 5
const char *prot_text(__u32 prot, __u32 flags, char buf[PROT_TEXT_SIZE]);
/* "OK", "ABSENT", ... and "MMAP", "FORK", ... */
const char *build_id_state_name(unsigned int state);
const char *origin_name(unsigned int origin);

#endif /* MMAP3_CMD_CLI_H */
