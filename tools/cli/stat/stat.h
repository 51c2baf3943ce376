/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of pmustall-read stat. */
#ifndef CLI_STAT_STAT_H
#define CLI_STAT_STAT_H

#include "cli/counting.h"
#include "output/counts.h"

struct stat_output {
	const char *subject; /* what was counted, for the title */
	bool by_cpu;
	bool has_metric; /* some metric has had a value */
	bool continued; /* a table has been printed before */
	struct parts *parts; /* see counts_print_json() */
};

struct stat_command {
	struct counting counting;
	const char **event_lists; /* one for each -e */
	unsigned int nr_event_lists;
	char *metric_list; /* of every -M, with commas between; or NULL */
	struct cpu_model *model; /* of a live run, or of a file's metrics */
	struct selection metrics;
	unsigned int detail; /* how often -d was given */
	uint64_t runs; /* 0 without -r */
	struct stat_output output;
};

/* Counts the target, and prints. Returns the exit status. */
int stat_measure(struct stat_command *stat);

/* Prints to the open output. A failed write gives non-zero, and is reported at its closing. */
int stat_print(struct stat_command *stat, const struct count_table *table,
	       const struct operand *operands);

#endif
