/* SPDX-License-Identifier: GPL-2.0 */
/* The formats that are drawn from a whole profile. Each escapes users' text its own way. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include <stdio.h>

#include "profile/notes.h"
#include "profile/stacks.h"
#include "profile/timeline.h"

struct export_view {
	const struct samples *samples; /* read to the end */
	const struct stacks *stacks;
	const struct ranking *ranking; /* by symbol and context; only html needs it */
	const struct timeline *timeline; /* the same */
	const struct notes *notes;
	unsigned int event; /* for the formats that hold only one */
	bool count_samples; /* folded: in place of the events that they stand for */
};

void export_folded(FILE *out, const struct export_view *view);
void export_svg(FILE *out, const struct export_view *view);
void export_html(FILE *out, const struct export_view *view);

#endif
