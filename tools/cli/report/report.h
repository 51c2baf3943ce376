/* SPDX-License-Identifier: GPL-2.0 */
/* A finished report, and the three ways to print it. */
#ifndef CLI_REPORT_REPORT_H
#define CLI_REPORT_REPORT_H

#include <stdio.h>

#include "annotate/mispredicts.h"
#include "profile/notes.h"

struct report {
	const struct samples *samples;
	const struct ranking *ranking;
	const struct mispredicts *mispredicts;
	struct notes notes;
	bool attributed; /* rows are by cause, not by where the interrupts landed */
	uint64_t top; /* rows of each event; 0 for all */
	bool all_callers; /* of every row shown, not of the first few */
};

void report_print_text(FILE *out, const struct report *report);
void report_print_json(FILE *out, const struct report *report);
void report_print_csv(FILE *out, const struct report *report);

/* Parts of the text. */
void report_print_table(FILE *out, const struct report *report, unsigned int event);
void report_print_callers(FILE *out, const struct report *report, unsigned int event);

/* The mispredicted branches of a trace with branch records. */
struct json_object;
void report_print_branches(FILE *out, const struct report *report);
void report_add_branches(struct json_object *document, const struct report *report);

/* Whether the row at @index is within --top. Idle entry and wake-up always are. */
static inline bool report_shows_row(const struct report *report, size_t index)
{
	struct row *const *rows = report->ranking->rows;
	const struct row *row = rows[index];

	return !report->top || index < report->top ||
	       rows[index - report->top]->event != row->event ||
	       (is_idle_edge(row->context) && row->self.samples > 0);
}

static inline bool report_has_chains(const struct report *report)
{
	return report->samples->info->config_flags & PMUSTALL_CONFIG_CALLCHAIN &&
	       report->ranking->options.keys & KEYS_OF_CODE;
}

/* These give NULL for what the keys leave out. */
static inline const char *row_symbol(const struct row *row)
{
	return row->site.function ? function_name(row->site.function) : NULL;
}

static inline const char *row_context(const struct row *row)
{
	return row->context == ANY_CONTEXT ? NULL : trace_context_name(row->context);
}

#endif
