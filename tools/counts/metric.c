// SPDX-License-Identifier: GPL-2.0
/* Ratios of counts, and the reasons why there may be none. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "counts/metric.h"
#include "events/generic.h"
#include "events/syntax.h"
#include "util/alloc.h"
#include "util/names.h"

struct ratio {
	const char *numerator;
	const char *denominator; /* NULL for the elapsed time */
	const char *name;
	const char *unit;
};

static const struct ratio ratios[] = {
	{ "task-clock", NULL, "cpus_utilized", "CPUs utilized" },
	{ "cycles", "task-clock", "ghz", "GHz" },
	{ "instructions", "cycles", "ipc", "instructions per cycle" },
	{ "branch-misses", "branches", "miss_rate", "% of branches" },
	{ "cache-misses", "cache-references", "miss_rate", "% of cache references" },
	{ "L1-dcache-load-misses", "L1-dcache-loads", "miss_rate", "% of L1 data loads" },
	{ "L1-icache-load-misses", "L1-icache-loads", "miss_rate", "% of L1 instruction loads" },
	{ "LLC-load-misses", "LLC-loads", "miss_rate", "% of last-level loads" },
	{ "LLC-store-misses", "LLC-stores", "miss_rate", "% of last-level stores" },
	{ "dTLB-load-misses", "dTLB-loads", "miss_rate", "% of data TLB loads" },
	{ "dTLB-store-misses", "dTLB-stores", "miss_rate", "% of data TLB stores" },
	{ "stalled-cycles-frontend", "cycles", "stall_rate", "% of cycles" },
	{ "stalled-cycles-backend", "cycles", "stall_rate", "% of cycles" },
};

/* Files have the vendors' names too, and no CPU to look them up on. */
static const char *const aliases[][2] = {
	{ "cpu_clk_unhalted.thread", "cycles" }, { "ls_not_halted_cyc", "cycles" },
	{ "inst_retired.any", "instructions" },	 { "inst_retired", "instructions" },
	{ "ex_ret_instr", "instructions" },	 { "cpu-clock", "task-clock" },
	{ "task-clock", "task-clock" },
};

struct operand operand_of_event(const struct event *event)
{
	const struct pmustall_event *request = &event->request;
	unsigned int modes = request->flags &
			     (PMUSTALL_EVENT_EXCLUDE_USER | PMUSTALL_EVENT_EXCLUDE_KERNEL);
	struct operand operand = { .generic = event_is_time(event) ? "task-clock" :
								     event->generic };

	/* "cpu_core/cycles/" is not "cycles", whichever types have an encoding for either. */
	snprintf(operand.scope, sizeof(operand.scope), "%u %x", modes,
		 strchr(event->name, '/') ? request->core_types : 0);
	return operand;
}

static const char *generic_of_saved(const char *name)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(aliases); i++)
		if (names_equal(name, aliases[i][0]))
			return aliases[i][1];
	return generic_name(name);
}

struct operand operand_of_name(const char *name)
{
	struct operand operand = { 0 };
	struct event_spec spec;

	if (spec_parse_saved(&spec, name) && spec.name && !spec.nr_terms)
		operand.generic = generic_of_saved(spec.name);
	snprintf(operand.scope, sizeof(operand.scope), "%d %s", spec.user - spec.kernel,
		 spec.pmu ?: "cpu");
	spec_free(&spec);
	return operand;
}

static const struct ratio *ratio_of(const struct operand *numerator)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(ratios); i++)
		if (numerator->generic && !strcmp(numerator->generic, ratios[i].numerator))
			return &ratios[i];
	return NULL;
}

static bool operands_make_ratio(const struct operand *a, const struct operand *b)
{
	const struct ratio *ratio = ratio_of(a);

	return ratio && ratio->denominator && b->generic &&
	       !strcmp(b->generic, ratio->denominator) && !strcmp(a->scope, b->scope);
}

void operands_group_ratios(const struct operand *operands, struct event_set *set)
{
	for (unsigned int a = 0; a < set->nr; a++) {
		for (unsigned int b = 0; b < set->nr; b++) {
			struct event *one = &set->events[a], *other = &set->events[b];

			if (one->request.group || other->request.group || other->software ||
			    !operands_make_ratio(&operands[a], &operands[b]))
				continue;
			one->request.group = ++set->nr_groups;
			one->loose = true;
			other->request.group = set->nr_groups;
			other->loose = true;
		}
	}
}

/* One that has a value, and then one from the numerator's group; -1 if there is none at all. */
static int find_denominator(const struct count_table *table, const struct operand *operands,
			    unsigned int event)
{
	int best = -1, best_score = -1;

	for (unsigned int i = 0; i < table->nr_events; i++) {
		int score = 2 * count_has_value(&table->total.counts[i]) +
			    (table->events[i].group == table->events[event].group);

		if (score > best_score && operands_make_ratio(&operands[event], &operands[i])) {
			best = (int)i;
			best_score = score;
		}
	}
	return best;
}

/* A saved file has no slices to tell by. */
static bool took_different_turns(const struct count_part *part, unsigned int a, unsigned int b)
{
	if (part->counts[a].status == COUNT_EXACT || part->counts[b].status == COUNT_EXACT)
		return false;
	for (unsigned int i = 0; i < part->nr_slices; i++)
		if (!part->slices[i].counts ||
		    (count_slice_has(&part->slices[i], a) && count_slice_has(&part->slices[i], b)))
			return false;
	return part->nr_slices;
}

static double divide(const double *values, void *scale)
{
	return *(double *)scale * values[0] / values[1];
}

static void compute(struct metric *metric, const struct count *numerator,
		    const struct count *denominator)
{
	const struct count *inputs[] = { numerator, denominator };
	bool is_share = *metric->unit == '%';
	double scale = is_share ? 100 : 1;

	if (!count_has_value(numerator) || !count_has_value(denominator)) {
		metric->reason = "a count that it needs has no value";
	} else if (denominator->value == 0) {
		metric->reason = "the denominator is 0";
	} else if (is_share && numerator->value > denominator->value) {
		metric->reason =
			"it would exceed 100%, so the two events do not count the same things";
	} else {
		metric->ratio = count_formula(inputs, 2, divide, &scale);
		if (metric->ratio.low < 0)
			metric->ratio.low = 0;
	}
}

struct metric metric_beside(const struct count_table *table, const struct count_part *part,
			    const struct operand *operands, unsigned int event)
{
	const struct ratio *ratio = ratio_of(&operands[event]);
	struct metric metric = { .ratio = { NAN, NAN, NAN } };
	struct count elapsed = count_exact((double)table->elapsed);
	int other = ratio && ratio->denominator ? find_denominator(table, operands, event) : -1;

	if (!ratio || (ratio->denominator ? other < 0 : !table->elapsed))
		return metric;
	/* Time is not kept by core type, nor by CPU unless asked for. */
	if (other >= 0 && part != &table->total && count_is_absent(&part->counts[other]))
		return metric;
	metric.name = ratio->name;
	metric.unit = ratio->unit;
	if (other < 0)
		compute(&metric, &part->counts[event], &elapsed);
	else if (took_different_turns(part, event, other))
		metric.reason = "its two events took different turns; group them as {a,b}";
	else
		compute(&metric, count_beside(part, event, other),
			count_beside(part, other, event));
	return metric;
}
