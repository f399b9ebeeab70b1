/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The flight recorder: --switch-output and --overwrite. The session writes one endless stream of
 * records, and this makes files of it. docs/flight-recorder.md explains how.
 */
#ifndef MMAP3_SESSION_FLIGHT_H
#define MMAP3_SESSION_FLIGHT_H

#include <sys/stat.h>

#include "flight/history.h"
#include "flight/slice.h"
#include "output.h"

#define NEVER	(~0ULL)

/* A file that this session has finished, as it was then */
struct rotated_file {
	TAILQ_ENTRY(rotated_file) link;
	struct stat st;
	char path[];
};

TAILQ_HEAD(rotated_list, rotated_file);

/* @stamp is the time in the last name, in hundredths of a second. */
struct rotation {
	struct rotated_list files;
	size_t nr;
	__u64 stamp;
};

/**
 * struct flight
 * @window: the records that are in no file yet, oldest first. Without --overwrite it is empty
 *	but while the recorder is @switching.
 * @spare: an empty slice whose memory can be used again, or NULL
 * @window_size: the bytes in @window
 * @window_limit: with --overwrite, how many of them are kept at least
 * @history: all that came before @window
 * @since: the time from which the present file has all samples
 * @dropped_until: samples from before this time were dropped from @window
 * @recorded: the bytes that have come since the last switch
 * @prologue_size: the size of the present file before its first sample
 * @lost: the session's count of lost records at the last switch
 * @switch_at: the time of the next switch, or NEVER
 * @nr_files: how many have been finished
 * @sampling: sampling has started. Until then @since is not known.
 * @cutting: a switch is draining the rings, so that @window has records for both files
 */
struct flight {
	struct record_source source;
	struct slice_list window;
	struct slice *spare;
	__u64 window_size, window_limit;
	struct history history;
	__u64 since, dropped_until, recorded, prologue_size, lost, switch_at, nr_files;
	struct rotation rotation;
	bool sampling, switching, cutting, warned_keeper_behind;
};

/* rotation.c */
/* Give the finished file, whose status is @st, its lasting name, and delete those beyond --switch-max-files. */
int mmap3_rotation_add(struct mmap3_session *s, const struct stat *st, char name[PATH_MAX]);
void mmap3_rotation_free(struct rotation *rotation);

/* intake.c */
/* A new and empty slice, which is not in the window yet. NULL without memory. */
struct slice *mmap3_flight_new_slice(struct flight *f, __u64 since);
/* Free a slice that is no longer in the window. */
void mmap3_flight_drop_slice(struct flight *f, struct slice *slice);
/* Write the window to the file or, with --overwrite, bring it down to its limit. */
int mmap3_flight_settle(struct mmap3_session *s);
/* Put the flight recorder between s->writer and the output. */
int mmap3_flight_open(struct mmap3_session *s);
void mmap3_flight_close(struct mmap3_session *s);

/* switch.c, which comes after rings.c */
/* Write the first file's header, once s->writer has begun. */
int mmap3_flight_begin(struct mmap3_session *s);
/* Call it just before sampling starts. It does nothing without a flight recorder. */
int mmap3_flight_note_start(struct mmap3_session *s);
/* By the size or the time. It is false without a flight recorder. */
bool mmap3_flight_switch_is_due(const struct mmap3_session *s);
int mmap3_flight_switch(struct mmap3_session *s);
/* After the last drain */
int mmap3_flight_finish(struct mmap3_session *s);

#endif /* MMAP3_SESSION_FLIGHT_H */
