// SPDX-License-Identifier: GPL-2.0
/* A row's samples of each event estimate its count of that event. The formulas are level1.h's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "breakdown/breakdown.h"
#include "breakdown/visits.h"
#include "util/alloc.h"

#define Z_95 1.959964
/* A ratio's interval is a straight-line guess, which fails where the divisor is uncertain. */
#define FEWEST_CYCLE_SAMPLES 20
/* In points, as for a whole run. */
#define TOLERANCE 5
/* Where a trace has no slices: the longest of the module's turns, and the usual tick of perf's. */
#define LONGEST_TURN 4e6

/* One core type's formulas, and the trace's numbers of its cycles and instructions. */
struct core {
	struct level1 *level1;
	unsigned int cycles, instructions;
};

struct breakdowns {
	const struct ranking *ranking;
	const struct trace_info *info;
	const struct summary *summary;
	struct core cores[PMUSTALL_MAX_CORE_TYPES];
	struct visits visits;
	struct count *counts; /* room for one row's */
	bool understood; /* every core type has its formulas */
};

static unsigned int type_of(const struct trace_info *info, unsigned int event)
{
	return __builtin_ctz(info->events[event].event.core_types ?: 1) % PMUSTALL_MAX_CORE_TYPES;
}

static void open_cores(struct breakdowns *breakdowns)
{
	const struct trace_info *info = breakdowns->info;
	const char *names[PMUSTALL_EVENT_LIMIT];

	for (unsigned int i = 0; i < info->nr_events; i++)
		names[i] = info->events[i].name;
	breakdowns->understood = true;
	for (unsigned int i = 0; i < info->nr_events && breakdowns->understood; i++) {
		unsigned int type = type_of(info, i);
		struct core *core = &breakdowns->cores[type];
		const char *name = info->events[i].event.core_types ? info->core_types[type].name :
								      NULL;

		core->instructions = i;
		if (core->level1)
			continue;
		core->cycles = i;
		core->level1 =
			level1_open(info->properties[TRACE_TOPDOWN], name, names, info->nr_events);
		breakdowns->understood = core->level1;
	}
}

struct breakdowns *breakdowns_new(const struct ranking *ranking)
{
	const struct samples *samples = ranking->samples;
	struct breakdowns *breakdowns;

	if (!samples->info->properties[TRACE_TOPDOWN] || samples->only_event >= 0)
		return NULL;
	breakdowns = xcalloc(1, sizeof(*breakdowns));
	breakdowns->ranking = ranking;
	breakdowns->info = samples->info;
	breakdowns->summary = &samples->summary;
	breakdowns->counts = xcalloc(samples->info->nr_events, sizeof(struct count));
	open_cores(breakdowns);
	return breakdowns;
}

void breakdowns_free(struct breakdowns *breakdowns)
{
	if (!breakdowns)
		return;
	for (size_t type = 0; type < ARRAY_SIZE(breakdowns->cores); type++)
		level1_close(breakdowns->cores[type].level1);
	visits_clear(&breakdowns->visits);
	free(breakdowns->counts);
	free(breakdowns);
}

static const struct core *core_of(const struct breakdowns *breakdowns, unsigned int event)
{
	return &breakdowns->cores[type_of(breakdowns->info, event)];
}

void breakdowns_add(struct breakdowns *breakdowns, const struct sample *sample)
{
	unsigned int event = sample->raw->event;

	if (breakdowns && event == core_of(breakdowns, event)->instructions)
		visits_add(&breakdowns->visits, sample->place, sample->weight);
}

/* The share of the time that an event was on a counter. */
static double running_share(const struct event_summary *event)
{
	const struct trace_total *total = &event->total;

	return total->enabled ? (double)total->running / (double)total->enabled : 1;
}

static bool is_spoiled(const struct breakdowns *breakdowns, const struct event_summary *event)
{
	const char *via = breakdowns->info->properties[TRACE_VIA] ?: "";
	uint32_t flags = event->total.flags;

	/* Only the totals say how to scale for turns, and perf events take turns without a record. */
	if (!event->has_total)
		return breakdowns->summary->slices || !strcmp(via, "perf");
	return !(running_share(event) > 0) ||
	       (flags & PMUSTALL_COUNT_INVALID && !(flags & PMUSTALL_COUNT_INCOMPLETE));
}

/*
 * The variance that @part gains because the event missed some of the time that @cycles saw, or
 * the other way round. At worst all samples of a turn stand or fall together.
 */
static double variance_of_turns(const struct summary *summary, const struct event_summary *event,
				const struct event_summary *cycles, const struct tally *part)
{
	double turn = summary->slices ? (double)summary->slice_time / (double)summary->slices :
					LONGEST_TURN;
	double missed = 2 - running_share(event) - running_share(cycles);

	if (!((event->total.flags | cycles->total.flags) & PMUSTALL_COUNT_MULTIPLEXED) ||
	    event->total.running == cycles->total.running)
		return 0;
	return fmax(missed, 0) * part->squares *
	       (1 + event->recorded.samples * turn / (double)event->total.running);
}

/*
 * Where the kernel is counted, so is each sample's interrupt, and its events go to the code that
 * it interrupted. The overshoot measures the way in, which is about a third of the interrupt.
 */
static double events_of_interrupts(const struct breakdowns *breakdowns, const struct row *row,
				   unsigned int index)
{
	const struct overshoot *overshoot = &breakdowns->summary->events[index].overshoot;
	const struct row *value = row;
	double samples = 0;

	if (!overshoot->nr ||
	    breakdowns->info->events[index].event.flags & PMUSTALL_EVENT_EXCLUDE_KERNEL)
		return 0;
	do {
		samples += ranking_measure(breakdowns->ranking, value)->samples;
		value = value->next_event;
	} while (value != row);
	return 3 * samples * overshoot->sum / (double)overshoot->nr;
}

/* Gaps that all events share leave their ratios alone, but perf throttles each event by itself. */
static double uneven_loss(const struct summary *summary, const struct event_summary *event,
			  const struct event_summary *cycles)
{
	if (!summary->gaps.samples && !summary->gaps.throttles)
		return 0;
	return event->coverage > 0 ? fmax(fabs(cycles->coverage / event->coverage - 1), 0) : 0;
}

static struct count estimate_count(const struct breakdowns *breakdowns, const struct row *row,
				   unsigned int index)
{
	const struct event_summary *event = &breakdowns->summary->events[index];
	const struct event_summary *cycles = ranking_event(breakdowns->ranking, row);
	const struct row *value = row_value(row, index);
	struct tally part = value ? *ranking_measure(breakdowns->ranking, value) :
				    (struct tally){ 0 };
	struct share share = share_of(&part, &event->recorded, 1);
	double turns = variance_of_turns(breakdowns->summary, event, cycles, &part);
	/* A count between two multiples of the period looks like the lower one. */
	double error = (double)breakdowns->info->events[index].event.period;
	double scale = 1 / running_share(event);
	struct count count = count_exact(scale * part.weight);

	if (event->recorded.weight > 0)
		error = hypot(error, event->recorded.weight * share.error / 100);
	error = scale * hypot(error, Z_95 * sqrt(turns));
	error = hypot(error, events_of_interrupts(breakdowns, row, index));
	error += count.value * uneven_loss(breakdowns->summary, event, cycles);
	count.status = COUNT_ESTIMATED;
	count.low = count.value - error;
	count.high = count.value + error;
	return count;
}

/* What the trace has of an event outside the current row, and a period more, so that it is never 0. */
static double count_elsewhere(const struct breakdowns *breakdowns, unsigned int index)
{
	const struct event_summary *event = &breakdowns->summary->events[index];

	return event->all.weight / running_share(event) - breakdowns->counts[index].value +
	       (double)breakdowns->info->events[index].event.period;
}

/* The share of @row's instructions whose samples are those of the code that ran before. */
static double find_skid_share(struct breakdowns *breakdowns, const struct core *core,
			      const struct row *row)
{
	const struct trace_skid *skid = &breakdowns->summary->skid;
	const struct row *instructions = row_value(row, core->instructions);

	if (!skid->samples)
		return NAN;
	if (!row->site.function || !instructions || instructions->self.weight <= 0)
		return 0;
	/* Even without skid, the IP is that of the next instruction. */
	return ((double)skid->most + 1) *
	       visits_per_instruction(&breakdowns->visits, row->site.function) *
	       instructions->self.weight /
	       ranking_measure(breakdowns->ranking, instructions)->weight;
}

static struct bounded widened(struct bounded figure, double by)
{
	return (struct bounded){ figure.value, figure.low - by, figure.high + by };
}

static struct bounded clamped(struct bounded figure, double most)
{
	return (struct bounded){ fmin(fmax(figure.value, 0), most), fmin(fmax(figure.low, 0), most),
				 fmin(fmax(figure.high, 0), most) };
}

/* Whether shares from 0 to 100 that add up lie within the bounds. */
static bool is_possible(const struct row_breakdown *result)
{
	double least = 0, most = 0;

	for (unsigned int i = 0; i < result->nr_nodes; i++) {
		const struct bounded *percent = &result->nodes[i].percent;

		if (!(percent->high >= -TOLERANCE))
			return false;
		least += fmax(percent->low, 0);
		most += percent->high;
	}
	return least <= 100 + TOLERANCE && most >= 100 - TOLERANCE;
}

static double quotient(const double *values, void *unused)
{
	return values[0] / values[1];
}

/* The instructions that skid brings in are taken to be as slow as the rest of the program. */
static void allow_for_skid(struct breakdowns *breakdowns, const struct core *core,
			   const struct row *row, struct row_breakdown *result)
{
	double of_instructions = find_skid_share(breakdowns, core, row);
	double of_cycles = of_instructions * result->ipc.value *
			   count_elsewhere(breakdowns, core->cycles) /
			   count_elsewhere(breakdowns, core->instructions);

	result->skid_percent = NAN;
	if (isnan(of_cycles))
		return;
	result->skid_percent = 100 * fmin(of_cycles, 1);
	result->ipc = widened(result->ipc, result->ipc.value * fmax(of_instructions, of_cycles));
	for (unsigned int i = 0; i < result->nr_nodes; i++)
		result->nodes[i].percent = widened(result->nodes[i].percent, result->skid_percent);
}

enum outcome {
	KNOWN,
	UNKNOWN,
	IMPOSSIBLE,
};

static enum outcome compute(struct breakdowns *breakdowns, const struct row *row,
			    struct row_breakdown *result)
{
	const struct core *core = core_of(breakdowns, row->event);
	struct count *counts = breakdowns->counts;
	const struct count *ratio[] = { &counts[core->instructions], &counts[core->cycles] };

	for (unsigned int i = 0; i < breakdowns->info->nr_events; i++)
		counts[i] = estimate_count(breakdowns, row, i);
	result->nr_nodes = level1_compute(core->level1, counts, result->nodes);
	/* The code of idle entry and wake-up did not cause its samples; inlined code has no ways in. */
	if (ranking_measure(breakdowns->ranking, row)->samples < FEWEST_CYCLE_SAMPLES ||
	    is_idle_edge(row->context) || (row->site.function && row->site.function->inlined))
		return UNKNOWN;
	result->ipc = count_formula(ratio, 2, quotient, NULL);
	allow_for_skid(breakdowns, core, row, result);
	result->ipc = clamped(result->ipc, INFINITY);
	return is_possible(result) ? KNOWN : IMPOSSIBLE;
}

/* Says why no row has a breakdown, and returns true; or false if they can have. */
static bool note_obstacle(const struct breakdowns *breakdowns, struct notes *notes)
{
	const struct trace_info *info = breakdowns->info;

	if (!breakdowns->understood) {
		notes_add(
			notes, NOTE_WARNING, "topdown-unknown",
			"The trace's events do not give top-down level 1 of '%s' as this version knows it. Read it with the version that recorded it.",
			info->properties[TRACE_TOPDOWN]);
		return true;
	}
	if (breakdowns->ranking->options.keys & KEY_LINE) {
		notes_add(
			notes, NOTE_PROFILE, "topdown-by-line",
			"Source lines get no top-down, as skid moves each event's samples by more than a line. Sort by symbol.");
		return true;
	}
	for (unsigned int i = 0; i < info->nr_events; i++) {
		/* A core type that the target never ran on has no turns, and no rows. */
		if (breakdowns->summary->events[core_of(breakdowns, i)->cycles].all.samples <= 0 ||
		    !is_spoiled(breakdowns, &breakdowns->summary->events[i]))
			continue;
		notes_add(
			notes, NOTE_WARNING, "topdown-spoiled",
			"There is no top-down, since nothing says how much of the time %s was sampled: it was disturbed, had no turn on a counter, or the trace was cut short. Record again.",
			info->events[i].name);
		return true;
	}
	return false;
}

bool breakdown_of_row(struct breakdowns *breakdowns, const struct row *row,
		      struct row_breakdown *result)
{
	const struct bounded unknown = { NAN, NAN, NAN };
	bool known;

	if (!breakdowns || note_obstacle(breakdowns, NULL))
		return false;
	known = compute(breakdowns, row, result) == KNOWN;
	for (unsigned int i = 0; i < result->nr_nodes; i++)
		result->nodes[i].percent = known ? clamped(result->nodes[i].percent, 100) : unknown;
	if (!known) {
		result->ipc = unknown;
		result->skid_percent = NAN;
	}
	return true;
}

static void note_row(struct breakdowns *breakdowns, const struct row *row, struct notes *notes)
{
	struct row_breakdown result;
	enum outcome outcome = compute(breakdowns, row, &result);

	if (outcome == IMPOSSIBLE)
		notes_add(
			notes, NOTE_PROFILE, "topdown-impossible",
			"Some rows have no top-down because their shares came out negative or did not add up, by more than their errors allow: their samples belong to other code.");
	else if (outcome == KNOWN && result.skid_percent >= LARGE_SKID_PERCENT)
		notes_add(
			notes, NOTE_PROFILE, "topdown-skid",
			"Skid is large against the functions marked ~, or they have too few samples to rule that out. Samples land up to %llu instruction%s late, so the figures of a short function mix with those of the code that ran before. The errors allow for that; with -g, --total joins a function with its callees.",
			(unsigned long long)breakdowns->summary->skid.most + 1,
			breakdowns->summary->skid.most ? "s" : "");
}

void breakdowns_add_notes(struct breakdowns *breakdowns, struct notes *notes)
{
	if (!breakdowns || note_obstacle(breakdowns, notes) || !breakdowns->ranking->nr_rows)
		return;
	notes_add(
		notes, NOTE_PROFILE, "topdown",
		"Top-down figures are percentages of a row's own slots, and IPC is its instructions a cycle, with 95%% errors. A row needs %d samples for them; four times the samples halve the errors.",
		FEWEST_CYCLE_SAMPLES);
	if (!breakdowns->summary->skid.samples)
		notes_add(
			notes, NOTE_PROFILE, "topdown-skid-unknown",
			"The skid was not measured, and the errors leave it out. A function that runs under a few hundred instructions at a time can have the figures of the code that ran before it.");
	for (size_t i = 0; i < breakdowns->ranking->nr_rows; i++) {
		const struct row *row = breakdowns->ranking->rows[i];

		if (row->event == core_of(breakdowns, row->event)->cycles &&
		    ranking_measure(breakdowns->ranking, row)->samples >= FEWEST_CYCLE_SAMPLES)
			note_row(breakdowns, row, notes);
	}
}

double bounded_error(struct bounded figure)
{
	return fmax(figure.value - figure.low, figure.high - figure.value);
}
