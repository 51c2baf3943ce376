/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How far call chains can be trusted. The recorder says how an unwound one ended. One that the
 * kernel made from frame pointers is judged here, by the unwind tables of the code that it passes.
 */
#ifndef PROFILE_CHAINS_H
#define PROFILE_CHAINS_H

#include "profile/samples.h"
#include "util/notes.h"

struct chain_judge;

/* For the code of ELF's @machine. */
struct chain_judge *chain_judge_new(unsigned int machine, struct function *missing);
void chain_judge_free(struct chain_judge *judge);

/*
 * How @sample's @chain ended, given its @places. Where callers are known to be left out, it puts
 * in the function @missing and raises chain->nr, up to MAX_CALLERS - 1.
 */
enum chain_end chain_judge(struct chain_judge *judge, const struct sample *sample,
			   struct callchain *chain, struct place *places);

/* A word for all that chain_judge() takes from @sample, other than its chain and its function. */
uint64_t chain_judge_facts(const struct chain_judge *judge, const struct sample *sample);

/* The share, from 0 to 1, of @event's chains that ended so; NAN if none was looked at. */
double chains_share(const struct event_summary *event, enum chain_end end);

/* "99.7% of call chains complete", rounded down; or "" if none was looked at. */
struct coverage_text chains_text(const struct event_summary *event);

/* Warns if many of them are not complete. */
void chains_warn(struct notes *notes, const struct event_summary *event, const char *name);

#endif
