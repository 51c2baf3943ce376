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
	double least_percent; /* of a row that is shown */
	bool all_callers; /* of every row shown */
	size_t caller_rows; /* or else, in the text, of so many */
	bool verbose; /* the text has every section in full, and every explanation */
	bool is_live; /* its rows are as many as fit a screen, and no option gives more */
	int screen_width; /* that the text must fit, or 0 */
};

void report_print(FILE *out, enum format format, const struct report *report);

/* Lowers top and caller_rows until the text has fewer than @rows lines, as far as they can go. */
void report_fit(struct report *report, int rows);

/* Of the text: what an event's samples stand for, without a newline, and its table. */
void report_print_amount(FILE *out, const struct samples *samples, unsigned int index);
void report_print_table(FILE *out, const struct report *report, int event);

/* For --sort: adds the enum row_key of each name in @text to the unsigned int at @keys. */
int report_parse_keys(void *keys, const char *text);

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
void report_print_callers(FILE *out, const struct report *report, int event);
void report_print_row_name(FILE *out, const struct report *report, const struct row *row);

/* These serve text and JSON. */
void report_put_overshoot(struct printer *printer, const struct samples *samples,
			  unsigned int index);
void report_put_contexts(struct printer *printer, const struct samples *samples,
			 unsigned int index);
void report_put_idle(struct printer *printer, const struct samples *samples);

/* The text of those three: in full where they matter or are asked for, else a line each. */
void report_print_summary(struct printer *printer, const struct report *report);

void report_put_branches(struct printer *printer, const struct report *report);
void report_put_shared_lines(struct printer *printer, const struct report *report);

/* Whether the row at @index is of @event, and within the limits. Idle entry and wake-up are always within --top. */
static inline bool report_shows_row(const struct report *report, size_t index, int event)
{
	struct row *const *rows = report->ranking->rows;
	const struct row *row = rows[index];

	if (event == ALL_EVENTS ? !event_is_shown(report->samples, row->event) :
				  event != (int)row->event)
		return false;
	if (100 * ranking_measure(report->ranking, row)->weight <
	    report->least_percent * ranking_event(report->ranking, row)->all.weight)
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

static inline struct printer report_text_printer(FILE *out, const struct report *report)
{
	struct printer printer = printer_for(out, FORMAT_TEXT);

	printer.screen_width = report->screen_width;
	return printer;
}

#endif
