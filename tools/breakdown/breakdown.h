/* SPDX-License-Identifier: GPL-2.0 */
/* Top-down level 1 and instructions a cycle for the rows of a trace of record --topdown. */
#ifndef BREAKDOWN_BREAKDOWN_H
#define BREAKDOWN_BREAKDOWN_H

#include "metrics/topdown/level1.h"
#include "profile/ranking.h"

/* From this skid_percent on, a row is marked. */
#define LARGE_SKID_PERCENT 10

/* Bounds allow for sampling, multiplexing, interrupts and skid. What the samples cannot tell is NAN. */
struct row_breakdown {
	struct level1_node nodes[LEVEL1_MOST_NODES];
	unsigned int nr_nodes; /* the same for all rows of a trace */
	struct bounded ipc;
	double skid_percent; /* of its cycles, those that skid may have brought from other code */
};

struct breakdowns;

/* NULL unless @ranking's trace is of record --topdown. The others take NULL, and do nothing. */
struct breakdowns *breakdowns_new(const struct ranking *ranking);
void breakdowns_free(struct breakdowns *breakdowns);

/* Takes each sample that the ranking does. */
void breakdowns_add(struct breakdowns *breakdowns, const struct sample *sample);

/* After ranking_snapshot(): says how to read the figures, and why any are missing. */
void breakdowns_add_notes(struct breakdowns *breakdowns, struct notes *notes);

/* For a @row of cycles. Returns false, for every row, if there are no breakdowns to show. */
bool breakdown_of_row(struct breakdowns *breakdowns, const struct row *row,
		      struct row_breakdown *result);

/* The distance to the farther bound. */
double bounded_error(struct bounded figure);

#endif
