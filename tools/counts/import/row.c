// SPDX-License-Identifier: GPL-2.0
/* Enters perf's rows in the table, whichever format they came in: units, groups and CPUs. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counts/import/row.h"
#include "counts/student.h"
#include "util/alloc.h"

static bool is_cpu(const char *label)
{
	return !strncmp(label, "CPU", 3) && number_is_digits(label + 3);
}

bool perf_is_label(const char *word, bool *is_aggregate)
{
	const char *dash = strrchr(word, '-');
	bool has_id = dash && number_is_digits(dash + 1);

	/* A socket, die, cache, core or node: S0-D0-C1, N1. */
	*is_aggregate = (*word == 'S' || *word == 'N') && isdigit((unsigned char)word[1]) &&
			!word[strspn(word, DIGITS "-SDCLIN")] && !has_id;
	/* A thread may have any name, but a date is none. */
	return *is_aggregate || is_cpu(word) ||
	       (has_id && dash[1] != '0' &&
		(word[strspn(word, DIGITS "-")] || strchr(word, '-') == dash));
}

/* perf 6.12 prints "NAME [PMU]" with -A or --no-merge. Only an uncommon PMU tells rows apart. */
static char *name_of(const struct perf_row *row)
{
	const char *pmu = strstr(row->name, " [");
	int length = pmu ? (int)(pmu - row->name) : 0;

	if (!pmu || pmu[strlen(pmu) - 1] != ']')
		return xstrdup(row->name);
	pmu += 2;
	if (IS_ONE_OF(pmu, "cpu]", "software]", "tool]", "tracepoint]") ||
	    !strncasecmp(pmu, "armv", 4))
		return xasprintf("%.*s", length, row->name);
	return xasprintf("%.*s/%.*s/", (int)strlen(pmu) - 1, pmu, length, row->name);
}

static int read_count(struct importer *importer, const struct perf_row *row, const char **unit,
		      struct count *count)
{
	double value = strcasecmp(*unit, "msec") ? number_count(row->value) :
						   number_decimal(row->value);
	unsigned int runs = importer->run.repeats;

	if (!strncasecmp(row->value, "<not ", 5) || !strcasecmp(row->value, "nan")) {
		*count = count_missing(COUNT_NOT_COUNTED, NULL);
		return importer_check_count(
			importer, count, strcasestr(row->value, "supported") ? "unsupported" : NULL,
			unit);
	}
	if (isnan(value))
		return importer_fail(
			importer, "'%.40s' is not a count of %.80s; correct the line or delete it",
			row->value, row->name);
	*count = count_scaled(value, isnan(row->percent_running) ? 1 : row->percent_running / 100);
	/* perf rounds it to a hundredth of a percent. */
	count->spread = isnan(row->percent_spread) ? 0 : fmax(row->percent_spread, 0.005) / 100;
	if (runs > 1) {
		double half_width = student_t95(runs - 1) * value * row->percent_spread / 100;

		count->mean_low = half_width > value ? 0 : value - half_width;
		count->mean_high = value + half_width;
	} else if (!isnan(row->percent_spread)) {
		importer_warn(
			importer, "runs_unknown",
			"these are means of several runs, but the file does not say how many, so their spread gives no interval. perf stat -r says it only in the header of its plain output.");
	}
	return importer_check_count(importer, count, NULL, unit);
}

/* A group is a run of lines with one running share, and ends where a name repeats. */
static int add_event(struct importer *importer, const struct perf_row *row)
{
	struct section *section = importer->section;
	double running = isnan(row->percent_running) ? 100 : row->percent_running;

	if (!section->group || running != section->group_running ||
	    importer_find_event(importer, section->group_start, row->name) >= 0) {
		section->group++;
		section->group_start = section->table->nr_events;
		section->group_running = running;
	}
	return importer_add_event(importer, row->name, row->unit, section->group);
}

static int store(struct importer *importer, const struct perf_row *row, int index,
		 const struct count *count)
{
	struct count_part *part;

	count_add(&importer->section->table->total.counts[index], count);
	if (!row->label || !is_cpu(row->label))
		return 0;
	part = importer_part(importer, number_decimal(row->label + 3), NULL);
	if (part)
		part->counts[index] = *count;
	return part ? 0 : -1;
}

static bool run_is_full(const struct importer *importer)
{
	return !importer->runs_are_marked && !importer->run.has_intervals && importer->run_length &&
	       importer->section == importer->sections &&
	       importer->section->table->nr_events == importer->run_length;
}

static int add_count(struct importer *importer, const struct perf_row *row,
		     const struct count *count)
{
	uintptr_t label = (uintptr_t)hash_intern(&importer->names, row->label ?: ""), next;
	int index;

	if (importer_enter(importer, row->time * 1e9, row->cgroup))
		return -1;
	next = (uintptr_t)hash_get(&importer->section->next_event, label, 0);
	if (!next && importer->section->next_event.nr == IMPORT_MAX_PARTS)
		return importer_fail(importer, "more than %u CPUs or threads; let perf add them up",
				     IMPORT_MAX_PARTS);
	index = row->label ? importer_find_event(importer, next, row->name) : -1;
	if (index < 0 && run_is_full(importer)) {
		importer_end_run(importer);
		return add_count(importer, row, count);
	}
	if (index < 0)
		index = add_event(importer, row);
	if (index < 0)
		return -1;
	hash_set(&importer->section->next_event, label, 0, (void *)(uintptr_t)(index + 1));
	return store(importer, row, index, count);
}

static bool is_summary(const struct importer *importer, const struct perf_row *row)
{
	return importer->run.has_intervals && isnan(row->time);
}

int perf_add_row(struct importer *importer, const struct perf_row *given)
{
	struct perf_row row = *given;
	struct count count;
	char *name;
	int status;

	importer->run.in_shares = false;
	if (is_summary(importer, given)) {
		importer_warn(
			importer, "summary_left_out",
			"rows with no time are taken for the totals of --summary, and left out. If they are another run, give them a file of their own.");
		return 0;
	}
	if (importer->run.has_intervals && row.time * 1e9 < importer->run.time)
		importer_end_run(importer);
	name = name_of(given);
	row.name = name;
	if (!*row.unit)
		row.unit = importer_implied_unit(name, number_count(row.value));
	status = read_count(importer, &row, &row.unit, &count) ?: add_count(importer, &row, &count);
	free(name);
	return status;
}

bool perf_is_heading(const char *text)
{
	return !strncasecmp(text, "TopdownL", 8) || !strncasecmp(text, "PipelineL", 9);
}

static void read_heading(struct run_state *run, const char *heading)
{
	char pmu[sizeof(run->share_pmu)] = "";

	if (sscanf(heading, "%*s (%31[^)#])", pmu) != 1)
		*pmu = '\0';
	if (!run->in_shares || strcmp(pmu, run->share_pmu))
		run->unmarked_shares = 0;
	memcpy(run->share_pmu, pmu, sizeof(pmu));
	run->in_shares = true;
}

/* The plain form gives the running share only on the last line of those counted together. */
static int mark_shares(struct importer *importer, double percent_running)
{
	struct count_table *table = importer->section->table;
	const char *unit = "%";

	for (unsigned int i = table->nr_events; i-- && importer->run.unmarked_shares;
	     importer->run.unmarked_shares--) {
		struct count *count = &table->total.counts[i];

		*count = count_scaled(count->value, percent_running / 100);
		if (importer_check_count(importer, count, NULL, &unit))
			return -1;
	}
	return 0;
}

/* A share names no cgroup: it is of the rows above it. */
static int add_share(struct importer *importer, const struct perf_row *given, const char *node)
{
	const char *pmu = importer->run.share_pmu;
	char *name = *pmu ? xasprintf("%s/%s/", pmu, node) : xstrdup(node);
	const char *cgroup = importer->section ? importer->section->name : NULL;
	struct count count = count_exact(number_leading(given->value));
	struct perf_row row = { .time = given->time, .name = name, .unit = "%", .cgroup = cgroup };
	int status = importer_check_count(importer, &count, NULL, &row.unit);

	status = status ?: add_count(importer, &row, &count);
	free(name);
	importer->run.unmarked_shares++;
	if (status || isnan(given->percent_running))
		return status;
	return mark_shares(importer, given->percent_running);
}

int perf_add_metric(struct importer *importer, const char *heading, const struct perf_row *row)
{
	char node[64];

	if (heading && perf_is_heading(heading))
		read_heading(&importer->run, heading);
	if (!importer->run.in_shares || is_summary(importer, row) || !row->value ||
	    (sscanf(row->unit, " %% %63s", node) != 1 &&
	     sscanf(row->unit, " percent of slots %63s", node) != 1))
		return 0;
	if (!row->label)
		return add_share(importer, row, node);
	importer_warn(
		importer, "shares_left_out",
		"top-down shares of single CPUs or threads cannot be added up without their counts, and are left out. perf stat -M TopdownL1 gives the counts.");
	return 0;
}
