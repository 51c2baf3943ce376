/* SPDX-License-Identifier: GPL-2.0 */
/* A trace's samples, filtered, with their tasks' names and their addresses resolved. */
#ifndef PROFILE_SAMPLES_H
#define PROFILE_SAMPLES_H

#include "profile/summary.h"
#include "symbols/tasks.h"

#define MAX_FILTER_IDS 64
#define MAX_CALLERS (UINT16_MAX / sizeof(uint64_t)) /* all that a record can hold */

/* Empty lets everything pass. */
struct id_filter {
	size_t nr;
	struct {
		uint32_t first, last;
	} ranges[MAX_FILTER_IDS];
};

/* Zeroed, these give every sample. */
struct samples_options {
	struct search_options search;
	struct id_filter pids, tids, cpus;
	const char *event; /* as the trace names it */
	uint64_t from, until; /* nanoseconds into the recording; until 0 for its end */
	void (*progress)(double share); /* called now and then */
	/* Sees each of the module's records that passes the filter. */
	void (*observe)(void *observer, const struct pmustall_record *record);
	void *observer;
};

/* Valid until the next one is read; places, functions and names last until samples_close(). */
struct sample {
	const struct pmustall_sample *raw;
	const struct thread *thread;
	struct place landed; /* of the raw IP */
	struct place place; /* of the exact address if it has one, else the same */
};

struct samples {
	struct trace_reader *reader;
	const struct trace_info *info;
	struct samples_options options;
	int only_event; /* or -1 */
	struct summary summary; /* of what has been read */
	struct objects objects;
	struct tasks *tasks;
	struct function *withheld, *guest, *unknown;
	struct place *callers;
	uint64_t nr_records;
};

/* Takes over @reader, opened with TRACE_SYMBOLS_FIRST. NULL if it lacks the event asked for. */
struct samples *samples_open(struct trace_reader *reader, const struct samples_options *options,
			     struct error *error);
void samples_close(struct samples *samples);

/* Starts again. Of the functions seen so far, only those of files stay valid. */
void samples_rewind(struct samples *samples);

/* Returns 1 with the next sample, 0 at the end, or -1. */
int samples_next(struct samples *samples, struct sample *sample, struct error *error);

/*
 * Resolves a user address as @sample's task saw it, or one from x86's branch records or IBS,
 * which is the kernel's if its top bit is set.
 */
struct place samples_locate(struct samples *samples, const struct sample *sample, uint64_t address);

/* Points *@callers at the places of @sample's calls, innermost first, and returns their number. */
size_t samples_callers(struct samples *samples, const struct sample *sample,
		       const struct place **callers);

#endif
