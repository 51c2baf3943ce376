/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Samples, filtered, with their tasks' names and their addresses resolved. Records come from a
 * trace's reader through samples_next(), or from any other source through samples_take().
 */
#ifndef PROFILE_SAMPLES_H
#define PROFILE_SAMPLES_H

#include "profile/summary.h"
#include "symbols/frames.h"
#include "symbols/tasks.h"

#define MAX_FILTER_IDS 64
#define MAX_CALLERS (UINT16_MAX / sizeof(uint64_t)) /* all that a record can hold */
#define MAX_STACK_FRAMES (MAX_CALLERS + MAX_FRAMES_AT_PLACE)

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
	const char *task_names, *object_names, *symbol_names; /* each with commas between */
	const char *event; /* as the trace names it */
	uint64_t from, until; /* nanoseconds into the recording; until 0 for its end */
	void (*progress)(double share); /* called now and then */
	/* Sees each of the module's records that passes the filter. */
	void (*observe)(void *observer, const struct pmustall_record *record);
	void *observer;
};

/* What tells a sample's chain from others before any of it is resolved. */
struct raw_stack {
	const struct pmustall_sample *raw;
	uint64_t digest;
	bool has_kernel;
};

/* Valid until the next one is read; places, functions and names last until samples_close(). */
struct sample {
	const struct pmustall_sample *raw;
	const struct thread *thread;
	struct place landed; /* of the raw IP */
	struct place place; /* of the exact address if it has one, else the same */
	double weight; /* see sample_weight() */
	const struct pmustall_memory *access; /* NULL unless its event samples memory */
	struct datum data; /* of that access */
};

struct samples {
	struct trace_reader *reader; /* or NULL */
	const struct trace_info *info;
	struct samples_options options;
	int only_event; /* or -1 */
	struct summary summary; /* of what has been read */
	struct objects objects;
	struct tasks *tasks;
	struct function *withheld, *guest, *unknown;
	struct function *missing; /* stands for callers that a chain leaves out */
	struct chain_judge *judge;
	uint64_t last_judged;
	struct place *callers, *frames;
	uint64_t nr_records;
	/* Of the last sample, and of the one that is likely to follow, if its raw is not NULL. */
	struct raw_stack stack, next;
	const struct thread *next_thread; /* or NULL */
};

/* @info must last. NULL if it lacks the event asked for. */
struct samples *samples_new(const struct trace_info *info, const struct samples_options *options,
			    struct error *error);

/*
 * The same over @reader, which it takes over. Without TRACE_SYMBOLS_FIRST nothing is read ahead,
 * and a symbol names only the samples that follow it.
 */
struct samples *samples_open(struct trace_reader *reader, const struct samples_options *options,
			     struct error *error);
void samples_close(struct samples *samples);

/* Takes the next checked record in time order. Returns whether that has filled in @sample. */
bool samples_take(struct samples *samples, const struct pmustall_record *record,
		  struct sample *sample);

/* Starts the reader again. Of the functions seen so far, only those of files stay valid. */
void samples_rewind(struct samples *samples);

/* Returns 1 with the reader's next sample, 0 at the end, or -1. */
int samples_next(struct samples *samples, struct sample *sample, struct error *error);

/*
 * Resolves a user address as @sample's task saw it, or one from x86's branch records or IBS,
 * which is the kernel's if its top bit is set.
 */
struct place samples_locate(struct samples *samples, const struct sample *sample, uint64_t address);

/*
 * Points *@callers at the frames that called @sample's real function, innermost first, with the
 * inlined ones until there are @inlined_depth. Returns their number, at most MAX_CALLERS.
 * *@end is unchecked only without a chain.
 */
size_t samples_callers(struct samples *samples, const struct sample *sample, size_t inlined_depth,
		       const struct place **callers, enum chain_end *end);

/*
 * Samples with one digest have the same function, and samples_callers() gives them the same.
 * Whoever therefore skips that counts the chain's @end with the second function.
 */
uint64_t samples_stack_digest(struct samples *samples, const struct sample *sample);
void samples_count_chain(struct samples *samples, const struct sample *sample, enum chain_end end);

#endif
