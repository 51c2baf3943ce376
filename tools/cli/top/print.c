// SPDX-License-Identifier: GPL-2.0
/* A window as text. The screen shows the same text as a block has, with a line of keys below. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "cli/report/report.h"
#include "cli/top/screen.h"
#include "cli/top/view.h"
#include "measure/session.h"
#include "output/notes.h"

/* Of the screen's lines, a table's headings and its last line take two, and so does the bottom. */
#define LINES_BESIDE_ROWS 4

static void print_time_of_day(FILE *out, uint64_t time)
{
	double ago = (double)(session_now() - time) / 1e9;
	struct timespec now;
	struct tm parts;

	clock_gettime(CLOCK_REALTIME, &now);
	now.tv_sec += (time_t)floor((double)now.tv_nsec / 1e9 - ago);
	localtime_r(&now.tv_sec, &parts);
	fprintf(out, "%02d:%02d:%02d", parts.tm_hour, parts.tm_min, parts.tm_sec);
}

static void print_opening(FILE *out, const struct view *view)
{
	const struct summary *summary = &view->windows.last_summary;
	const struct trace_info *info = view->windows.samples->info;
	const struct window *window = &view->windows.last;
	struct notes notes = { 0 };

	print_time_of_day(out, window->end);
	fprintf(out, "  %s samples, %s lost, over %.2f s", text_grouped(summary->samples).text,
		text_grouped(summary->losses.samples).text,
		(double)(window->end - window->start) / 1e9);
	if (summary->residency.span)
		fprintf(out, "; idle %.1f%%", residency_percent(&summary->residency));
	else if (!strcmp(info->properties[TRACE_VIA], "perf"))
		fputs(info->target == PMUSTALL_TARGET_CPUS ? ", via perf, so no idle time" :
							     ", via perf",
		      out);
	fputc('\n', out);
	losses_warn(&summary->losses, (double)summary->samples, &notes);
	notes_print_text(out, &notes, NOTE_WARNING);
	notes_clear(&notes);
}

static void print_event(FILE *out, const struct view *view, const struct report *report,
			unsigned int event)
{
	report_print_amount(out, report->samples, event);
	text_printf(out, *view->task ? "; rows only of '%s'\n" : "\n", view->task);
	report_print_table(out, report, (int)event);
}

void view_print(const struct view *view)
{
	struct window_ranking ranked;
	struct report report = { &ranked.samples, .top = view->rows,
				 .screen_width = text_screen(view->out).columns };

	windows_rank(&view->windows, view->keys, view->task, &ranked);
	report.ranking = ranked.ranking;
	print_opening(view->out, view);
	for (unsigned int event = 0; event < ranked.samples.info->nr_events; event++)
		print_event(view->out, view, &report, event);
	fputc('\n', view->out);
	ranking_free(ranked.ranking);
}

/* Draws the lines of @text from @row on, and frees it. Returns the next row. */
static int draw_lines(char *text, int row, enum screen_look first, enum screen_look second)
{
	char *rest = text;

	for (int i = 0; *rest; i++)
		screen_line(row++, i > 1 ? LOOK_PLAIN : i ? second : first, strsep(&rest, "\n"));
	free(text);
	return row;
}

static void draw_window(const struct view *view, struct screen_size screen)
{
	struct window_ranking ranked;
	struct report report = { &ranked.samples, .is_live = true, .screen_width = screen.columns };
	char *text;
	size_t size;
	FILE *out = allocated(open_memstream(&text, &size));
	int row;

	print_opening(out, view);
	fclose(out);
	row = draw_lines(text, 0, LOOK_BOLD, LOOK_PLAIN);
	windows_rank(&view->windows, view->keys, view->task, &ranked);
	report.ranking = ranked.ranking;
	report.top = MAX(screen.rows - (row + 1) - LINES_BESIDE_ROWS, 1);
	out = allocated(open_memstream(&text, &size));
	print_event(out, view, &report, view->event);
	fclose(out);
	draw_lines(text, row, LOOK_PLAIN, LOOK_REVERSE);
	ranking_free(ranked.ranking);
}

static char *describe_keys(const struct view *view)
{
	char *task = text_printable(view->task), *keys;

	if (view->typing)
		keys = xasprintf("Task's name or pid: %s_   Enter keeps, Esc clears", task);
	else
		keys = xasprintf("q quit   s sort   / filter by task   %s%s%s",
				 *task ? "Esc all tasks   " : "",
				 view->windows.samples->info->nr_events > 1 ? "e event   " : "",
				 view->paused ? "p resume   PAUSED" : "p pause");
	free(task);
	return keys;
}

void view_draw(const struct view *view)
{
	struct screen_size screen = screen_begin();
	char *output = capture_last_line(&view->capture), *keys = describe_keys(view);

	if (view->windows.last.rows)
		draw_window(view, screen);
	else
		screen_line(0, LOOK_BOLD, "Taking the first samples");
	screen_line(screen.rows - 2, LOOK_DIM, output);
	screen_line(screen.rows - 1, LOOK_REVERSE, keys);
	screen_end();
	free(keys);
	free(output);
}
