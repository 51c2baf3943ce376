/* SPDX-License-Identifier: GPL-2.0 */
/* The formats that a trace is exported to. Each escapes users' text its own way. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include <stdio.h>

#include "breakdown/breakdown.h"
#include "profile/lines.h"
#include "profile/notes.h"
#include "profile/sharing.h"
#include "profile/stacks.h"
#include "profile/timeline.h"
#include "trace/reader.h"

struct export_view {
	const struct samples *samples; /* read to the end */
	const struct stacks *stacks;
	const struct ranking *ranking; /* by symbol and context; only html needs it */
	const struct ranking *by_data; /* and level; the same */
	const struct sharing *sharing; /* the same */
	const struct lines *lines; /* the same */
	const struct timeline *timeline; /* the same */
	struct breakdowns *breakdowns; /* the same; NULL without top-down */
	const struct notes *notes;
	unsigned int event; /* for the formats that hold only one */
	bool count_samples; /* folded: in place of the events that they stand for */
};

void export_folded(FILE *out, const struct export_view *view);
void export_svg(FILE *out, const struct export_view *view);
void export_html(FILE *out, const struct export_view *view);

/* The page's table of level 1 for the functions of @event, if the trace gives that. */
void topdown_print(FILE *out, const struct export_view *view, unsigned int event);

/* Its source lines of the hottest functions, if they have any. */
void source_print(FILE *out, const struct export_view *view, unsigned int event);

/*
 * Writes all of @reader, opened with TRACE_SYMBOLS_FIRST, to @out: in perf's pipe
 * form if @out cannot seek. The caller checks @out for write errors. Returns 0 or -1.
 */
int export_perf(struct trace_reader *reader, FILE *out, struct error *error);

#endif
