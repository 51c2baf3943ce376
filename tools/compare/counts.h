/* SPDX-License-Identifier: GPL-2.0 */
/* Compares two files of counts: their events, and the top-down nodes that those give. */
#ifndef COMPARE_COUNTS_H
#define COMPARE_COUNTS_H

#include "compare/comparison.h"
#include "metrics/topdown/stalls.h"

struct count_options {
	struct stalls_request topdown; /* but for its level */
	unsigned int runs; /* of a file that has a spread and does not say; 0 to assume few */
};

/* Reads the comparison's paths, and fills it in. Returns 0 or -1. */
int compare_counts(struct comparison *comparison, const struct count_options *options,
		   struct error *error);

/* readings.c */

/* A count or a node of one file. */
struct reading {
	struct compared row; /* but for its change */
	struct counted is;
	unsigned int runs; /* that it is the mean of */
	double running;
	bool paired;
};

/* Starts zeroed. */
struct readings {
	struct reading *all;
	size_t nr;
	struct reading elapsed; /* without a name if it is unknown */
	const char *cpu_model; /* or NULL */
	const struct builtin_model *model; /* that its nodes are computed by, or NULL */
};

/* Those of the comparison's file on @side. Returns 0 or -1; free readings->all either way. */
int readings_take(struct readings *readings, struct comparison *comparison, enum side side,
		  const struct count_options *options, struct notes *warnings, struct error *error);

#endif
