/* SPDX-License-Identifier: GPL-2.0 */
/* A finished report, and how it is printed. */
#ifndef CLI_REPORT_REPORT_H
#define CLI_REPORT_REPORT_H

#include "annotate/mispredicts.h"
#include "breakdown/breakdown.h"
#include "output/printer.h"
#include "profile/notes.h"
#include "profile/sharing.h"

struct report {
	const struct samples *samples;
	const struct ranking *ranking;
	const struct mispredicts *mispredicts;
	const struct sharing *sharing;
	struct breakdowns *breakdowns; /* or NULL */
	struct notes notes;
	bool attributed; /* rows are by cause, not by where the interrupts landed */
	uint64_t top; /* rows of each event; 0 for all */
	bool all_callers; /* of every row shown, not of the first few */
};

void report_print(FILE *out, enum format format, const struct report *report);

/* The rest is for its parts. */
#define HEADING(text) "\n" STYLE_BOLD text STYLE_PLAIN
#define INLINED_MARK " (inlined)"
#define ALL_EVENTS (-1)

/* The text shows the percentage and its interval, at @place, unless @heading is NULL. */
void put_share(struct printer *printer, const struct tally *part, struct share share,
	       const char *heading, int place);

/* JSON and CSV have the rows of all events together, and the text a table for each. */
void report_put_rows(struct printer *printer, const struct report *report);
void report_put_callers(struct printer *printer, const struct report *report,
			const struct row *row);
void report_put_topdown(struct printer *printer, const struct row_breakdown *breakdown, int place);
void report_print_table(FILE *out, const struct report *report, int event);
void report_print_callers(FILE *out, const struct report *report, int event);
void report_print_row_name(FILE *out, const struct report *report, const struct row *row);

/* These serve text and JSON. */
void report_put_overshoot(struct printer *printer, const struct samples *samples,
			  unsigned int index);
void report_put_contexts(struct printer *printer, const struct samples *samples,
			 unsigned int index);
void report_put_idle(struct printer *printer, const struct samples *samples);
void report_put_branches(struct printer *printer, const struct report *report);
void report_put_shared_lines(struct printer *printer, const struct report *report);

/* Whether the row at @index is of @event, and within --top. Idle entry and wake-up always are. */
static inline bool report_shows_row(const struct report *report, size_t index, int event)
{
	struct row *const *rows = report->ranking->rows;
	const struct row *row = rows[index];

	if (event == ALL_EVENTS ? !event_is_shown(report->samples, row->event) :
				  event != (int)row->event)
		return false;
	return !report->top || index < report->top ||
	       rows[index - report->top]->event != row->event ||
	       (is_idle_edge(row->context) && row->self.samples > 0);
}

static inline bool report_has_chains(const struct report *report)
{
	return report->samples->info->config_flags & PMUSTALL_CONFIG_CALLCHAIN &&
	       report->ranking->options.keys & KEYS_OF_CODE;
}

#endif
