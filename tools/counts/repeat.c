// SPDX-License-Identifier: GPL-2.0
/* Welford's running mean and variance, over every count of a table. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "counts/repeat.h"
#include "counts/student.h"
#include "util/alloc.h"

/* Multiplexing errors are independent from run to run, so they shrink in the mean. */
static void blend(struct count *mean, const struct count *count, unsigned int runs)
{
	double latest = 1.0 / runs, earlier = 1 - latest;
	double value = mean->value + (count->value - mean->value) * latest;

	if (count->status > mean->status || !mean->reason)
		mean->reason = count->reason;
	if (count->status > mean->status)
		mean->status = count->status;
	mean->low = value - hypot(earlier * (mean->value - mean->low),
				  latest * (count->value - count->low));
	mean->high = value + hypot(earlier * (mean->high - mean->value),
				   latest * (count->high - count->value));
	mean->value = value;
	mean->running += (count->running - mean->running) * latest;
	mean->disturbed += (count->disturbed - mean->disturbed) * latest;
	for (unsigned int r = 0; r < COUNT_REPLICATES; r++)
		mean->errors[r] = (float)(earlier * mean->errors[r] + latest * count->errors[r]);
}

static void add_count(struct count *mean, double *squares, const struct count *count,
		      unsigned int runs)
{
	double before = mean->value, half_width;

	if (runs == 1) {
		*mean = *count;
		*squares = 0;
		return;
	}
	blend(mean, count, runs);
	*squares += (count->value - before) * (count->value - mean->value);
	half_width = student_t95(runs - 1) * sqrt(*squares / (runs - 1) / runs);
	mean->mean_low = half_width > mean->value ? 0 : mean->value - half_width;
	mean->mean_high = mean->value + half_width;
}

static void copy_slices(struct count_part *mean, const struct count_part *part,
			unsigned int nr_events)
{
	mean->nr_slices = part->nr_slices;
	mean->slices = xcalloc(part->nr_slices + 1, sizeof(*mean->slices));
	for (unsigned int i = 0; i < part->nr_slices; i++) {
		mean->slices[i].counts = xcalloc(nr_events, sizeof(*part->counts));
		memcpy(mean->slices[i].counts, part->slices[i].counts,
		       nr_events * sizeof(*part->counts));
	}
}

static bool have_same_events(const struct count_slice *a, const struct count_slice *b,
			     unsigned int nr_events)
{
	for (unsigned int event = 0; event < nr_events; event++)
		if (count_slice_has(a, event) != count_slice_has(b, event))
			return false;
	return true;
}

static void blend_slice(struct count_slice *mean, const struct count_part *part,
			const struct count_table *table)
{
	for (unsigned int i = 0; i < part->nr_slices; i++) {
		if (!have_same_events(&part->slices[i], mean, table->nr_events))
			continue;
		for (unsigned int event = 0; event < table->nr_events; event++)
			blend(&mean->counts[event], &part->slices[i].counts[event], table->runs);
		return;
	}
	free(mean->counts);
	mean->counts = NULL;
}

static void add_part(const struct count_table *table, struct count_part *mean,
		     struct count_part *squares, const struct count_part *part)
{
	for (unsigned int i = 0; i < table->nr_events; i++)
		add_count(&mean->counts[i], &squares->counts[i].value, &part->counts[i],
			  table->runs);
	if (table->runs == 1)
		copy_slices(mean, part, table->nr_events);
	for (unsigned int i = 0; table->runs > 1 && i < mean->nr_slices; i++)
		blend_slice(&mean->slices[i], part, table);
}

static void blend_time(uint64_t *mean, uint64_t time, unsigned int runs)
{
	*mean = (*mean * (runs - 1) + time) / runs;
}

static void add_elapsed(struct count_table *mean, double *squares, uint64_t elapsed)
{
	double deviation = (double)elapsed - (double)mean->elapsed, runs = mean->runs;

	/* 0 is unknown, and so is a mean that has it. */
	if (!elapsed || (!mean->elapsed && runs > 1)) {
		mean->elapsed = 0;
		mean->elapsed_error = 0;
		return;
	}
	blend_time(&mean->elapsed, elapsed, mean->runs);
	*squares += deviation * deviation * (runs - 1) / runs;
	mean->elapsed_error = runs > 1 ? sqrt(*squares / (runs - 1) / runs) : 0;
}

static void add_run(struct repeats *repeats, const struct count_table *run)
{
	struct count_table *mean = repeats->mean ?: count_table_like(run);
	struct count_table *squares = repeats->squares ?: count_table_like(run);

	repeats->mean = mean;
	repeats->squares = squares;
	mean->runs++;
	/* Runs may go different ways, and the mean is then only as good as perf events are. */
	if (!mean->via || !strcmp(run->via, "perf"))
		mean->via = run->via;
	add_elapsed(mean, &squares->elapsed_error, run->elapsed);
	blend_time(&mean->user_time, run->user_time, mean->runs);
	blend_time(&mean->system_time, run->system_time, mean->runs);
	add_part(mean, &mean->total, &squares->total, &run->total);
	for (const struct count_part *part = run->by_cpu; part < run->by_cpu + run->nr_cpus; part++)
		add_part(mean, count_table_cpu(mean, part->cpu),
			 count_table_cpu(squares, part->cpu), part);
	for (unsigned int i = 0; i < run->nr_core_types; i++) {
		const struct count_part *part = &run->by_core_type[i];

		add_part(mean, count_table_core_type(mean, part->core_type),
			 count_table_core_type(squares, part->core_type), part);
	}
	notes_add_all(&mean->warnings, &run->warnings);
}

void repeats_add(struct repeats *repeats, const struct count_table *run, enum run_outcome outcome)
{
	repeats->runs[outcome]++;
	if (outcome == RUN_CUT_SHORT || (repeats->mean && outcome > repeats->outcome))
		return;
	if (outcome < repeats->outcome)
		repeats_free(repeats);
	repeats->outcome = outcome;
	add_run(repeats, run);
}

void repeats_warn(const struct repeats *repeats)
{
	static const char *const causes[] = {
		[RUN_FAILED] = "failed",
		[RUN_INVALID] = "had an invalid count",
		[RUN_CUT_SHORT] = "a signal cut short",
	};
	char *list = NULL;

	for (unsigned int i = RUN_FAILED; i < ARRAY_SIZE(causes); i++)
		if (repeats->runs[i] && i != repeats->outcome)
			list_append(&list, ", and ", "%u run%s that %s", repeats->runs[i],
				    repeats->runs[i] == 1 ? "" : "s", causes[i]);
	if (list)
		notes_add(&repeats->mean->warnings, NOTE_WARNING, "runs-left-out",
			  "The mean leaves out %s.", list);
	free(list);
}

void repeats_free(struct repeats *repeats)
{
	count_table_free(repeats->mean);
	count_table_free(repeats->squares);
	repeats->mean = NULL;
	repeats->squares = NULL;
}
