// SPDX-License-Identifier: GPL-2.0
/* Keeps a file's runs, intervals and cgroups apart, names them, and hands their tables over. */
#include <stdlib.h>
#include <string.h>

#include "counts/import/importer.h"
#include "util/alloc.h"

/* After how many events the whole list begins again, or 0 if it does not. */
static unsigned int period_of(const struct count_table *table)
{
	for (unsigned int period = 1; 2 * period <= table->nr_events; period++) {
		unsigned int i = period;

		while (i < table->nr_events &&
		       !strcasecmp(table->events[i].name, table->events[i - period].name))
			i++;
		if (i == table->nr_events && i % period == 0)
			return period;
	}
	return 0;
}

/* A run goes by its title if no other has that. */
static char *name_run(const struct importer *importer)
{
	const char *title = importer->run.title;
	unsigned int namesakes = 0;

	if (!title)
		return xasprintf("run %u", importer->runs_begun);
	for (unsigned int i = 0; i < importer->nr_runs; i++)
		namesakes += importer->runs[i].title == title;
	return namesakes > 1 ? xasprintf("%s (run %u)", title, importer->runs_begun) :
			       xstrdup(title);
}

static void deliver(struct importer *importer, const struct section *section)
{
	struct count_table *table = section->table;
	const struct saved_run *next_run = &importer->runs[importer->runs_begun];

	if (!table->origin.run)
		table->origin = (struct count_origin){ importer->runs_begun, importer->run.title,
						       *section->name ? section->name : NULL };
	if (importer->nr_runs > 1)
		table->name = name_run(importer);
	if (*section->name || (importer->has_section_names && !table->name))
		list_append(&table->name, ": ", "%s", *section->name ? section->name : "(unnamed)");
	table->has_sibling = section + 1 < importer->sections + importer->nr_sections ||
			     (!table->is_interval && importer->runs_begun < importer->nr_runs &&
			      !next_run->has_intervals);
	while (importer->nr_warnings_given < importer->warnings.nr) {
		const struct note *note = &importer->warnings.all[importer->nr_warnings_given++];

		notes_add(&table->warnings, NOTE_WARNING, note->code, "%s", note->message);
	}
	if (importer->consume(table, importer->data))
		importer->consume = NULL;
}

void importer_flush(struct importer *importer)
{
	if (importer->nr_sections && !importer->surveyed && !importer->runs_are_marked &&
	    !importer->run.has_intervals && !importer->run_length)
		importer->run_length = period_of(importer->sections->table);
	for (unsigned int i = 0; i < importer->nr_sections; i++) {
		struct section *section = &importer->sections[i];

		if (importer->consume)
			deliver(importer, section);
		hash_clear(&section->next_event, NULL);
		count_table_free(section->table);
	}
	free(importer->sections);
	importer->sections = NULL;
	importer->section = NULL;
	importer->nr_sections = 0;
}

void importer_end_run(struct importer *importer)
{
	importer_flush(importer);
	importer->run = (struct run_state){ 0 };
}

void importer_mark_run(struct importer *importer, const char *title)
{
	importer_end_run(importer);
	importer->runs_are_marked = true;
	importer->run.title = title ? hash_intern(&importer->names, title) : NULL;
}

static int begin_run(struct importer *importer, bool has_intervals)
{
	struct run_state *run = &importer->run;

	if (++importer->runs_begun > IMPORT_MAX_RUNS)
		return importer_fail(importer, "more than %u runs; split the file",
				     IMPORT_MAX_RUNS);
	run->begun = true;
	run->has_intervals = has_intervals;
	run->time = NAN;
	if (importer->surveyed)
		return 0;
	importer->runs = array_grow(importer->runs, importer->nr_runs, sizeof(*importer->runs));
	importer->runs[importer->nr_runs++] = (struct saved_run){ run->title, has_intervals };
	return 0;
}

static int add_section(struct importer *importer, const char *name)
{
	struct count_table *table;

	if (importer->nr_sections == IMPORT_MAX_PARTS)
		return importer_fail(importer, "more than %u cgroups or parts; split the file",
				     IMPORT_MAX_PARTS);
	table = count_table_new();
	table->is_interval = importer->run.has_intervals;
	table->time = count_round(importer->run.time);
	table->elapsed = importer->run.elapsed;
	table->runs = importer->run.repeats;
	importer->sections =
		array_grow(importer->sections, importer->nr_sections, sizeof(*importer->sections));
	importer->section = &importer->sections[importer->nr_sections++];
	*importer->section = (struct section){ .name = name, .table = table };
	importer->has_section_names |= !!*name;
	return 0;
}

int importer_enter(struct importer *importer, double time, const char *name)
{
	struct run_state *run = &importer->run;
	size_t current;

	if (run->begun && run->has_intervals == !!isnan(time))
		importer_end_run(importer);
	if (!run->begun && begin_run(importer, !isnan(time)))
		return -1;
	if (run->has_intervals && time != run->time) {
		importer_flush(importer);
		/* An excerpt does not say when its first interval began. */
		run->elapsed = count_round(time - run->time);
		run->time = time;
	}
	name = hash_intern(&importer->names, name ?: "");
	/* It is nearly always the current one or the next. */
	current = importer->section ? importer->section - importer->sections : 0;
	for (unsigned int i = 0; i < importer->nr_sections; i++) {
		importer->section = &importer->sections[(current + i) % importer->nr_sections];
		if (importer->section->name == name)
			return 0;
	}
	return add_section(importer, name);
}

static int read_once(struct importer *importer)
{
	int status;

	importer->runs_begun = 0;
	importer->runs_are_marked = false;
	status = importer->format->read(importer);
	importer_end_run(importer);
	notes_clear(&importer->warnings);
	return status;
}

int importer_read(struct importer *importer, count_table_fn consume)
{
	int status = read_once(importer);

	/* What passed for one run is several, as `perf stat -x, 2>>FILE` leaves them. */
	if (!status && importer->run_length) {
		importer->nr_runs = 0;
		status = read_once(importer);
	}
	if (status)
		return -1;
	if (!importer->nr_runs)
		return error_set(
			importer->error,
			"%s has no counts. Give the output of 'perf stat' (which goes to standard error, or to its -o FILE), our own with --json or --csv, or CSV with the columns 'name' and 'count'; not that of --metric-only",
			importer->name);
	importer->surveyed = true;
	importer->consume = consume;
	return read_once(importer);
}
