/* SPDX-License-Identifier: GPL-2.0 */
/* The ratios that stand beside counts: instructions per cycle, miss rates, clock rate. */
#ifndef METRICS_RATIOS_H
#define METRICS_RATIOS_H

#include "counts/table.h"
#include "events/event_set.h"

/* An event as one side of a ratio. Only events of one scope are set against each other. */
struct operand {
	const char *generic; /* its generic name, or NULL */
	char scope[40];
};

struct operand operand_of_event(const struct event *event);

/* For a name in a saved file: "cycles:u", "cpu_core/branch-instructions/". */
struct operand operand_of_name(const char *name);

/* Has the two events of each ratio take their turns together, unless the user has grouped either. */
void operands_group_ratios(const struct operand *operands, struct event_set *set);

struct ratio {
	const char *name; /* "ipc"; NULL if the event has none */
	const char *unit; /* "instructions per cycle"; begins with % for a percentage */
	struct bounded is;
	const char *reason; /* why the ratio is NAN */
};

/* The ratio beside @event in @part of @table. @operands has one for each event. */
struct ratio ratio_beside(const struct count_table *table, const struct count_part *part,
			  const struct operand *operands, unsigned int event);

#endif
