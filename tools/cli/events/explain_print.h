/* SPDX-License-Identifier: GPL-2.0 */
/* The forms of explain's output. */
#ifndef CLI_EVENTS_EXPLAIN_PRINT_H
#define CLI_EVENTS_EXPLAIN_PRINT_H

#include "events/explain.h"
#include "output/printer.h"

struct explain_report {
	struct explanations list;
	bool all_models; /* one event on many models, and so no slices */
	int nr_slices[PMUSTALL_MAX_CORE_TYPES];
};

void explain_print(FILE *out, enum format format, const struct explain_report *report);

/* The rest is for its parts. */
void explain_print_events(FILE *out, const struct explain_report *report);
void explain_print_models(FILE *out, const struct explain_report *report);
void explain_put_row(struct printer *printer, const struct explain_report *report,
		     const struct explanation *item, bool marked);

/* Whether @item is worth showing among the models. */
bool explain_is_relevant(const struct explain_report *report, const struct explanation *item);

#endif
