/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of pmustall-read stalls. */
#ifndef CLI_STALLS_STALLS_H
#define CLI_STALLS_STALLS_H

#include "measure/live.h"
#include "output/counts.h"
#include "stalls/stalls.h"

struct stalls_output {
	FILE *out;
	const struct target_options *target;
	const struct stalls_request *request;
	bool continued; /* this is not the first interval */
	char *said; /* the codes of the warnings that earlier intervals have shown; free it */
	struct parts *parts; /* see counts_print_json() */
};

typedef void stalls_print_fn(struct stalls_output *output, const struct count_table *table,
			     const struct stalls_result *result);
stalls_print_fn stalls_print_text, stalls_print_json, stalls_print_csv;

static inline struct value as_figure(enum quantity quantity, double value)
{
	return quantities[quantity].unit == UNIT_COUNT ? as_count(round(value)) : as_real(value);
}

/* The record command that finds the bottleneck's code, or NULL. Free it. */
char *stalls_record_command(const struct breakdown *breakdown, const struct target_options *target);

/* Prints the perf command that counts what @request needs on @model. False if only rates. */
bool stalls_print_perf_command(FILE *out, const struct cpu_model *model,
			       const struct stalls_request *request,
			       const struct target_options *target);

/* What to count live. Starts zeroed. */
struct stalls_events {
	struct live_event *live;
	unsigned int nr;
	unsigned int nr_groups;
	char *lacks; /* as in struct stalls_request */
};

/* Tells @request what the machine lacks, and the SMT mode that it allows. */
int stalls_choose_events(struct stalls_events *events, struct cpu_model *model,
			 const struct session *session, struct stalls_request *request,
			 struct error *error);
void stalls_free_events(struct stalls_events *events);

#endif
