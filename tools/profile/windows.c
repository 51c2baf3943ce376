// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "profile/windows.h"

/* A file's functions stay in memory for this many nanoseconds after its last sample. */
#define FUNCTIONS_KEPT 30000000000ULL

void windows_init(struct windows *windows, struct samples *samples, unsigned int keys)
{
	const struct ranking_options finest = { keys | KEY_SYMBOL | KEY_CONTEXT | KEY_TASK |
						KEY_PID };

	*windows = (struct windows){ samples, .open.rows = ranking_new(samples, &finest) };
}

static void drop(struct window *window, struct summary *summary)
{
	if (!window->rows)
		return;
	ranking_free(window->rows);
	summary_clear(summary);
}

void windows_clear(struct windows *windows)
{
	drop(&windows->last, &windows->last_summary);
	ranking_free(windows->open.rows);
}

void windows_take(struct windows *windows, const struct pmustall_record *record)
{
	struct sample sample;

	/* Totals are of the whole run, and would pass for events that this window has missed. */
	if (record->type == TRACE_RECORD_TOTAL || !samples_take(windows->samples, record, &sample))
		return;
	sample.place.function->object->last_needed = record->time;
	sample.landed.function->object->last_needed = record->time;
	ranking_add(windows->open.rows, &sample);
}

void windows_turn(struct windows *windows, uint64_t time, bool keep)
{
	const struct ranking_options finest = windows->open.rows->options;
	struct samples *samples = windows->samples;
	const struct ranking *shown;

	if (keep) {
		ranking_snapshot(windows->open.rows);
		drop(&windows->last, &windows->last_summary);
		windows->last = windows->open;
		windows->last.end = time;
		windows->last_summary = samples->summary;
	} else {
		drop(&windows->open, &samples->summary);
	}
	summary_init(&samples->summary, samples->info);
	windows->open = (struct window){ time, .rows = ranking_new(samples, &finest) };
	shown = windows->last.rows;
	for (size_t i = 0; shown && i < shown->nr_rows; i++)
		shown->rows[i]->site.object->last_needed = time;
	if (time > FUNCTIONS_KEPT)
		tasks_forget_functions(samples->tasks, time - FUNCTIONS_KEPT);
}

static bool is_of_task(const struct row *row, const char *task)
{
	char pid[16];

	snprintf(pid, sizeof(pid), "%u", row->pid);
	return strstr(row->task, task) || !strcmp(pid, task);
}

void windows_rank(const struct windows *windows, unsigned int keys, const char *task,
		  struct window_ranking *result)
{
	const struct ranking *finest = windows->last.rows;

	result->samples = *windows->samples;
	result->samples.summary = windows->last_summary;
	result->ranking = ranking_new(&result->samples, &(struct ranking_options){ keys });
	for (size_t i = 0; i < finest->nr_rows; i++)
		if (is_of_task(finest->rows[i], task))
			ranking_add_row(result->ranking, finest->rows[i]);
	ranking_snapshot(result->ranking);
}
