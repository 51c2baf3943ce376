// SPDX-License-Identifier: GPL-2.0
/* Whether two recordings measured the same thing, and how fully. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compare/traces.h"
#include "profile/notes.h"

#define MODES (PMUSTALL_EVENT_EXCLUDE_USER | PMUSTALL_EVENT_EXCLUDE_KERNEL)
#define SAME_DURATION 0.02

static bool is_paired(const struct trace_pair *pair, enum side side, unsigned int index)
{
	for (unsigned int i = 0; i < pair->nr_events; i++)
		if (pair->events[i].index[side] == index)
			return true;
	return false;
}

static bool can_pair(const struct trace_pair *pair, unsigned int before, unsigned int after)
{
	const struct samples *one = pair->samples[BEFORE], *other = pair->samples[AFTER];
	const struct trace_event *a = &one->info->events[before], *b = &other->info->events[after];

	return event_is_shown(one, before) && event_is_shown(other, after) &&
	       !is_paired(pair, BEFORE, before) && !is_paired(pair, AFTER, after) &&
	       is_same_event(a->name, b->name) && !((a->event.flags ^ b->event.flags) & MODES) &&
	       event_is_clock(one, before) == event_is_clock(other, after) &&
	       one->summary.events[before].of_memory == other->summary.events[after].of_memory;
}

/* NULL if there are none. Free it. */
static char *unpaired_names(const struct trace_pair *pair, enum side side)
{
	const struct samples *samples = pair->samples[side];
	char *names = NULL;

	for (unsigned int i = 0; i < samples->info->nr_events; i++)
		if (event_is_shown(samples, i) && !is_paired(pair, side, i))
			list_append(&names, ", ", "%s", samples->info->events[i].name);
	return names;
}

static void add_pair(struct trace_pair *pair, unsigned int before, unsigned int after)
{
	const struct samples *samples = pair->samples[BEFORE];

	pair->events[pair->nr_events++] = (struct event_pair){
		.name = comparison_text(pair->comparison, "%s", samples->info->events[before].name),
		.unit = event_is_clock(samples, before)		  ? TIME_UNIT :
			samples->summary.events[before].of_memory ? LATENCY_UNIT :
								    EVENTS_UNIT,
		.index = { before, after },
	};
}

int pair_events(struct trace_pair *pair, struct error *error)
{
	char *names[NR_SIDES];

	for (unsigned int a = 0; a < pair->samples[BEFORE]->info->nr_events; a++)
		for (unsigned int b = 0; b < pair->samples[AFTER]->info->nr_events; b++)
			if (can_pair(pair, a, b))
				add_pair(pair, a, b);
	for_each_side(side)
		names[side] = unpaired_names(pair, side);
	return comparison_check_events(pair->comparison, pair->nr_events, names, error);
}

static struct sampling find_sampling(const struct summary *summary, unsigned int index)
{
	const struct event_summary *event = &summary->events[index];
	const struct trace_total *total = &event->total;
	struct sampling sampling = { .scale = 1, .duty = 1, .burst = 1 };
	double weight = event->all.weight;

	if (weight > 0) {
		sampling.period = event->all.squares / weight;
		sampling.missed = weight * (1 / event->covered - 1);
	} else {
		/* All that is known of an event without samples is its count. */
		sampling.period = event->recorded.squares / fmax(event->recorded.weight, 1);
		sampling.missed = event->has_total ?
					  fmax((double)total->count - event->recorded.weight, 0) :
					  NAN;
	}
	if ((summary->gaps.samples || summary->gaps.throttles) && event->coverage > 0)
		sampling.scale = 1 / event->coverage;
	if (!(total->flags & PMUSTALL_COUNT_MULTIPLEXED) || !total->enabled)
		return sampling;
	sampling.duty = (double)total->running / (double)total->enabled;
	/* At worst all samples of a turn fall in one row. Without turns, nothing bounds the gaps. */
	if (summary->slice_time)
		sampling.burst += (1 - sampling.duty) * event->recorded.samples *
				  ((double)summary->slice_time / (double)summary->slices) /
				  (double)total->running;
	else
		sampling.burst += (1 - sampling.duty) * event->recorded.samples;
	return sampling;
}

static double seconds_of(const struct samples *samples)
{
	const struct samples_options *options = &samples->options;
	double length = (double)(samples->summary.end - samples->summary.start);

	if (options->until)
		length = fmin(length, (double)options->until);
	return fmax(length - (double)options->from, 0) / 1e9;
}

/* A launched command is recorded for as long as its work takes; anything else, as long as asked. */
static void check_targets(const struct trace_pair *pair)
{
	const struct samples *before = pair->samples[BEFORE], *after = pair->samples[AFTER];
	struct notes *notes = &pair->comparison->notes;

	if (before->info->target != after->info->target)
		notes_add(
			notes, NOTE_WARNING, "different-targets",
			"The traces are of different kinds of target, such as a command and whole CPUs, so one may hold work that the other left out.");
	if (!(before->info->config_flags & after->info->config_flags & PMUSTALL_CONFIG_ON_EXEC) &&
	    fabs(seconds_of(after) - seconds_of(before)) > SAME_DURATION * seconds_of(before))
		notes_add(
			notes, NOTE_WARNING, "different-durations",
			"The recordings last %.2f s and %.2f s. Unless each holds the same work, compare equal spans with --time.",
			seconds_of(before), seconds_of(after));
}

void pair_recordings(struct trace_pair *pair)
{
	const struct trace_info *before = pair->samples[BEFORE]->info;
	const struct trace_info *after = pair->samples[AFTER]->info;
	struct notes notes[NR_SIDES];

	comparison_check_cpus(pair->comparison, trace_machine_name(before->machine),
			      trace_machine_name(after->machine));
	comparison_check_cpus(pair->comparison, before->properties[TRACE_CPU_MODEL],
			      after->properties[TRACE_CPU_MODEL]);
	check_targets(pair);
	for_each_side(side) {
		const struct samples *samples = pair->samples[side];

		notes[side] = notes_gather(samples, NULL);
		for (struct event_pair *event = pair->events;
		     event < pair->events + pair->nr_events; event++)
			event->sampling[side] =
				find_sampling(&samples->summary, event->index[side]);
	}
	comparison_take_warnings(pair->comparison, notes);
}
