/* SPDX-License-Identifier: GPL-2.0 */
/* A table of counts as rows, and the JSON document that stat and stalls put around them. */
#ifndef OUTPUT_COUNTS_H
#define OUTPUT_COUNTS_H

#include "metrics/ratios.h"
#include "metrics/selection.h"
#include "output/printer.h"

struct counts_result {
	const struct count_table *table;
	const struct operand *operands; /* one for each event; without them there are no ratios */
	bool by_cpu; /* text and CSV have rows for CPUs too; JSON always has */

	/* For the document: */
	const char *kind, *cpu_model;
	const struct notes *notes;
	void (*put_rest)(struct printer *printer, const void *data); /* the command's own keys */
	const void *data;
};

/* A row for each event, followed by those of its parts; JSON has them inside it. */
void put_counts(struct printer *printer, const struct counts_result *result);

/* A row for each value; JSON has the parts inside the whole's. In CSV they continue the counts. */
void put_metric_values(struct printer *printer, const struct counts_result *result,
		       const struct metric_values *values);

/* @value of @event: events and nanoseconds are rounded to integers, joules are not. */
static inline struct value as_amount(const struct count_event *event, double value)
{
	return count_is_whole(event, value) ? as_u64(count_round(value)) : as_real(value);
}

/*
 * Results of named tables wait in *@parts, which starts NULL, and are printed with their last
 * sibling as the "parts" of one document. Free it in case that sibling never comes.
 */
struct parts;
void counts_print_json(FILE *out, const struct counts_result *result, struct parts **parts);
void parts_free(struct parts *parts);

#endif
