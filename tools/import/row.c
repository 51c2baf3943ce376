// SPDX-License-Identifier: GPL-2.0
/* Enters perf's rows in the table, whichever format they came in: units, groups and CPUs. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "counts/student.h"
#include "import/importer.h"
#include "import/number.h"
#include "util/alloc.h"

static bool is_cpu(const char *label)
{
	return !strncmp(label, "CPU", 3) && number_is_digits(label + 3);
}

bool perf_is_label(const char *word, bool *has_cpu_count)
{
	const char *dash = strrchr(word, '-');

	/* A socket, die, cache, core or node: S0-D0-C1, N1. Else a CPU, or a thread: bash-42. */
	*has_cpu_count = (*word == 'S' || *word == 'N') && isdigit((unsigned char)word[1]) &&
			 !word[strspn(word, DIGITS "-SDCLIN")];
	return *has_cpu_count || is_cpu(word) ||
	       (dash && word + strspn(word, DIGITS "-.,:/") < dash && number_is_digits(dash + 1));
}

/* Old versions give the clocks in milliseconds with no unit, the newest in whole nanoseconds. */
static const char *unit_of(const struct perf_row *row)
{
	if (*row->unit ||
	    (strncasecmp(row->name, "task-clock", 10) && strncasecmp(row->name, "cpu-clock", 9)))
		return row->unit;
	return fmod(number_count(row->value), 1) ? "msec" : "ns";
}

static int read_count(struct importer *importer, const struct perf_row *row, bool in_msec,
		      struct count *count)
{
	double value = in_msec ? round(1e6 * number_decimal(row->value)) : number_count(row->value);
	unsigned int runs = importer->table->runs;

	if (*row->value == '<' || !strcasecmp(row->value, "nan")) {
		*count = count_missing(strcasestr(row->value, "supported") ? COUNT_UNSUPPORTED :
									     COUNT_NOT_COUNTED,
				       NULL);
		return 0;
	}
	if (isnan(value))
		return importer_fail(importer, "'%.40s' is not a count of %.80s", row->value,
				     row->name);
	if (isnan(row->percent_running))
		return importer_fail(importer, "the running share of %.80s is not a number",
				     row->name);
	*count = count_scaled(value, row->percent_running / 100);
	if (runs > 1) {
		double half_width = student_t95(runs - 1) * value * row->percent_spread / 100;

		count->mean_low = half_width > value ? 0 : value - half_width;
		count->mean_high = value + half_width;
	}
	return importer_check_count(importer, count, NULL);
}

static int find_event(const struct count_table *table, unsigned int from, const char *name)
{
	for (unsigned int i = from; i < table->nr_events; i++)
		if (!strcasecmp(table->events[i].name, name))
			return (int)i;
	return -1;
}

/* A group is a run of lines with one running share, and ends where a name repeats. */
static int add_event(struct importer *importer, const struct perf_row *row, const char *unit)
{
	if (!importer->group || row->percent_running != importer->group_running ||
	    find_event(importer->table, importer->group_start, row->name) >= 0) {
		importer->group++;
		importer->group_start = importer->table->nr_events;
		importer->group_running = row->percent_running;
	}
	return importer_add_event(importer, row->name, unit, importer->group);
}

static struct origin *find_origin(struct importer *importer, const char *label)
{
	/* It is nearly always the last one or the next. */
	for (unsigned int i = 0; i < importer->nr_origins; i++) {
		unsigned int index = (importer->last_origin + i) % importer->nr_origins;

		if (!strcmp(importer->origins[index].label, label)) {
			importer->last_origin = index;
			return &importer->origins[index];
		}
	}
	if (importer->nr_origins == IMPORT_MAX_PARTS) {
		importer_fail(importer, "more than %u CPUs or threads; let perf add them up",
			      IMPORT_MAX_PARTS);
		return NULL;
	}
	importer->last_origin = importer->nr_origins++;
	importer->origins =
		array_grow(importer->origins, importer->last_origin, sizeof(*importer->origins));
	importer->origins[importer->last_origin].label = xstrdup(label);
	return &importer->origins[importer->last_origin];
}

static int add_part(struct importer *importer, const struct perf_row *row, const char *unit,
		    const struct count *count)
{
	struct origin *origin = find_origin(importer, row->label);
	int index;

	if (!origin)
		return -1;
	index = find_event(importer->table, origin->next_event, row->name);
	if (index < 0)
		index = add_event(importer, row, unit);
	if (index < 0)
		return -1;
	origin->next_event = index + 1;
	count_add(&importer->table->total.counts[index], count);
	if (is_cpu(row->label)) {
		struct count_part *part =
			importer_part(importer, number_decimal(row->label + 3), NULL);

		if (!part)
			return -1;
		part->counts[index] = *count;
	}
	return 0;
}

int importer_add_row(struct importer *importer, const struct perf_row *row)
{
	const char *unit = unit_of(row);
	bool in_msec = !strcasecmp(unit, "msec");
	struct count count;
	int index;

	if (!isnan(row->time))
		importer_enter_interval(importer, number_to_u64(row->time * 1e9));
	else if (importer->has_intervals)
		return 0; /* --summary repeats what the intervals have said */
	if (read_count(importer, row, in_msec, &count))
		return -1;
	if (in_msec)
		unit = "ns";
	if (row->label)
		return add_part(importer, row, unit, &count);
	index = add_event(importer, row, unit);
	if (index < 0)
		return -1;
	importer->table->total.counts[index] = count;
	return 0;
}
