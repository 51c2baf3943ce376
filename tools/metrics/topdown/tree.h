/* SPDX-License-Identifier: GPL-2.0 */
/* The figures that a request calls for on one CPU, each with its formula. */
#ifndef METRICS_TOPDOWN_TREE_H
#define METRICS_TOPDOWN_TREE_H

#include "metrics/topdown/stalls.h"

/* Their values are unknown. Returns 0 or -1; free @figures either way. */
int figures_make(struct figures *figures, struct context *context, int level, struct error *error);
void figures_free(struct figures *figures);

/* In its unit, before any check. It must have a formula. */
struct bounded figure_evaluate(const struct figure *figure, struct evaluation *evaluation);

/* Whether a request for @level and these @options calls for @quantity, whatever it takes. */
bool quantity_is_wanted(enum quantity quantity, int level, const struct metric_options *options);

/* Whether the vendor has level 1 for that core type. */
bool vendor_has_tree(const struct cpu_model *cpu, unsigned int type);

/* The event whose samples find the code behind @node. Free it. */
char *figure_sample_event(const struct figures *figures, const struct figure *node,
			  struct context *context);

#endif
