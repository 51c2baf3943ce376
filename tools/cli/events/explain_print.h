/* SPDX-License-Identifier: GPL-2.0 */
/* The forms of explain's output. */
#ifndef CLI_EVENTS_EXPLAIN_PRINT_H
#define CLI_EVENTS_EXPLAIN_PRINT_H

#include <stdio.h>

#include "events/explain.h"

struct explain_report {
	struct explanations list;
	bool all_models; /* one event on many models, and so no slices */
	int nr_slices[PMUSTALL_MAX_CORE_TYPES];
};

void explain_print_events(FILE *out, const struct explain_report *report);
void explain_print_models(FILE *out, const struct explain_report *report);
void explain_print_json(FILE *out, const struct explain_report *report);
void explain_print_csv(FILE *out, const struct explain_report *report);

/* Whether @item is worth showing among the models. */
bool explain_is_relevant(const struct explain_report *report, const struct explanation *item);

#endif
