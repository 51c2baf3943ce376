/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of pmustall-read stalls. */
#ifndef CLI_STALLS_STALLS_H
#define CLI_STALLS_STALLS_H

#include "cli/counting.h"
#include "measure/live.h"
#include "output/counts.h"
#include "metrics/topdown/stalls.h"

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

static inline struct value as_figure(const struct figure *figure, double value)
{
	return figure->what.unit == UNIT_COUNT ? as_count(round(value)) : as_real(value);
}

/* The record command that finds the bottleneck's code, or NULL. Free it. */
char *stalls_record_command(const struct breakdown *breakdown, const struct target_options *target);

/* Prints the perf command that counts what @request needs on @model. Returns 0 or -1. */
int stalls_print_perf_command(FILE *out, struct cpu_model *model, struct stalls_request request,
			      const struct target_options *target, struct error *error);

/* Starts zeroed. */
struct stalls_options {
	struct counting counting;
	struct stalls_request request;
	bool print_events;
};

extern const struct cli_option stalls_options[];

/* Returns 0 or EXIT_USAGE. */
int stalls_parse_options(struct stalls_options *options, char **argv);

#endif
