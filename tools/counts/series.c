// SPDX-License-Identifier: GPL-2.0
/* Gathers the tables that the importer hands over one at a time. */
#include <stdlib.h>
#include <string.h>

#include "counts/import/import.h"
#include "counts/series.h"
#include "util/alloc.h"

struct reading {
	struct file_series *file;
	const char *path;
	char *command; /* of the first run that names one */
	struct error *error;
	int status;
};

static bool have_same_events(const struct count_table *a, const struct count_table *b)
{
	for (unsigned int i = 0; a->nr_events == b->nr_events && i < a->nr_events; i++)
		if (strcasecmp(a->events[i].name, b->events[i].name))
			return false;
	return a->nr_events == b->nr_events;
}

static void add_part(struct count_part *sum, const struct count_part *part, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++) {
		count_add(&sum->counts[i], &part->counts[i]);
		/* A file's own words last only as long as its table. */
		if (sum->counts[i].reason)
			sum->counts[i].reason = count_status_name(sum->counts[i].status);
	}
}

static void add_table(struct count_table *sum, const struct count_table *table)
{
	add_part(&sum->total, &table->total, table->nr_events);
	for (unsigned int i = 0; i < table->nr_core_types; i++)
		add_part(count_table_core_type(sum, table->by_core_type[i].core_type),
			 &table->by_core_type[i], table->nr_events);
	sum->elapsed = table->is_interval ? 0 : table->elapsed;
	sum->elapsed_error = table->elapsed_error;
	sum->runs = table->runs;
}

static struct count_table *begin_run(const struct count_table *like)
{
	struct count_table *table = count_table_like(like);

	table->name = like->origin.cgroup ? xstrdup(like->origin.cgroup) : NULL;
	return table;
}

static bool is_of_cgroup(const struct series *series, const struct count_table *table)
{
	return !strcmp(series->table->name ?: "", table->origin.cgroup ?: "");
}

/* NULL for an interval whose events are not those of the intervals before it. */
static struct series *find_series(struct file_series *file, const struct count_table *table)
{
	bool has_others = false;
	struct series *series;

	for (size_t i = 0; i < file->nr; i++) {
		series = &file->all[i];
		if (is_of_cgroup(series, table) && have_same_events(series->table, table))
			return series;
		if (is_of_cgroup(series, table) && table->is_interval &&
		    series->run == table->origin.run)
			return NULL;
		has_others |= is_of_cgroup(series, table);
	}
	if (has_others)
		notes_add(
			&file->warnings, NOTE_WARNING, "runs-differ",
			"Its runs count different lists of events. Each list is averaged apart, and an event in several comes from the one with most runs.");
	file->all = array_grow(file->all, file->nr, sizeof(*file->all));
	series = &file->all[file->nr++];
	*series = (struct series){ begin_run(table), table->origin.run };
	return series;
}

static int gather(struct reading *reading, const struct count_table *table)
{
	const char *command = table->origin.command;
	struct series *series;

	if (command && !reading->command)
		reading->command = xstrdup(command);
	if (command && strcmp(command, reading->command))
		return error_set(
			reading->error,
			"%s has runs of '%.200s' and of '%.200s'. A file's runs are averaged, so give each command a file of its own",
			reading->path, reading->command, command);
	series = find_series(reading->file, table);
	if (!series)
		return error_set(
			reading->error,
			"%s: the interval at %.3f s has other events than the first, so they cannot be added up; complete it or delete it",
			reading->path, (double)table->time / 1e9);
	if (series->run != table->origin.run) {
		repeats_add(&series->repeats, series->table, RUN_SUCCEEDED);
		count_table_free(series->table);
		series->table = begin_run(table);
		series->run = table->origin.run;
	}
	add_table(series->table, table);
	notes_add_all(&reading->file->warnings, &table->warnings);
	return 0;
}

static int take_table(const struct count_table *table, void *data)
{
	struct reading *reading = data;

	return reading->status = gather(reading, table);
}

/* A single run stays as it is, with the spread that it may have brought. */
static void take_mean(struct series *series)
{
	struct count_table *last = series->table;

	if (!series->repeats.mean)
		return;
	repeats_add(&series->repeats, last, RUN_SUCCEEDED);
	series->table = series->repeats.mean;
	series->table->name = last->name;
	last->name = NULL;
	series->repeats.mean = last;
	repeats_free(&series->repeats);
}

int series_read(struct file_series *file, const char *path, struct error *error)
{
	struct reading reading = { .file = file, .path = path, .error = error };
	int status = import_counts(path, take_table, &reading, error);

	for (size_t i = 0; i < file->nr; i++)
		take_mean(&file->all[i]);
	free(reading.command);
	return status ?: reading.status;
}

void series_clear(struct file_series *file)
{
	for (size_t i = 0; i < file->nr; i++)
		count_table_free(file->all[i].table);
	free(file->all);
	notes_clear(&file->warnings);
}
