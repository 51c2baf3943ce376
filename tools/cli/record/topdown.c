// SPDX-License-Identifier: GPL-2.0
/*
 * The events of record --topdown. Each is sampled by itself, so a function's samples of an event
 * estimate its own count of it, however fast functions alternate. The periods are fixed: one that
 * adapts is long just after code with many events, and the code that follows would get its weight.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/cli.h"
#include "cli/record/record.h"
#include "metrics/topdown/level1.h"
#include "metrics/topdown/stalls.h"
#include "util/alloc.h"
#include "util/procfs.h"

/* -F times the period of cycles. A real CPU is faster, and its other events are rarer. */
#define NOMINAL_CYCLES_PER_SECOND 1000000000
/* The other events count slots, and errors are least if every sample stands for about as many. */
#define SLOTS_PER_CYCLE 4

/* Intel's reference clock, and its ticks while the sibling sleeps. */
#define REFERENCE_CLOCK 0x13c
#define ONE_THREAD_ACTIVE 0x23c

static bool is_prime(uint64_t number)
{
	for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return false;
	return number > 1;
}

/* A round period would keep step with a loop of a round length, and hit one part of it. */
static uint64_t next_prime(uint64_t number)
{
	while (!is_prime(number))
		number++;
	return number;
}

static uint64_t config_of(const struct event *event)
{
	return event->request.encodings[__builtin_ctz(event->request.core_types ?: 1)].config;
}

static bool is_among(const struct event_set *set, const struct event *event)
{
	for (const struct event *other = set->events; other < set->events + set->nr; other++)
		if (other->request.core_types == event->request.core_types &&
		    config_of(other) == config_of(event))
			return true;
	return false;
}

static int add_for_each_core_type(struct event_set *set, const char *name, struct error *error)
{
	const struct cpu_model *model = set->model;
	int status = 0;

	if (model->nr_core_types == 1)
		return event_set_parse(set, name, error);
	for (unsigned int type = 0; !status && type < model->nr_core_types; type++) {
		char *text = xasprintf("%s/%s/", model->core_types[type].name, name);

		status = set->counters[type] ? event_set_parse(set, text, error) : 0;
		free(text);
	}
	return status;
}

/*
 * The trace format wants the cycles first and the instructions last. If the counters are too
 * few, that also keeps as much of level 1 as will fit in the same turns.
 */
static int add_events(struct event_set *set, struct error *error)
{
	bool smt_on = *proc_read("/sys/devices/system/cpu/smt/active").text == '1';
	struct event_set level1 = *set, last = *set;
	int status = level1_add_events(&level1, smt_on, error)		  ?:
			     add_for_each_core_type(set, "cycles", error) ?:
			     add_for_each_core_type(&last, "instructions", error);

	for (unsigned int i = 0; !status && i < level1.nr; i++)
		if (!is_among(set, &level1.events[i]) && !is_among(&last, &level1.events[i]))
			event_set_add(set, &level1.events[i]);
	for (unsigned int i = 0; !status && i < last.nr; i++)
		event_set_add(set, &last.events[i]);
	event_set_clear(&level1);
	event_set_clear(&last);
	return status;
}

static uint64_t cycles_period(const struct record_options *options, const struct event_set *set,
			      const struct machine *machine)
{
	uint64_t frequency = options->frequency ?: DEFAULT_FREQUENCY;

	/* All events share the limit, and a fixed period needs room for a fast CPU. */
	if (frequency == FREQUENCY_MAX)
		frequency = MAX(machine->info.max_sample_rate / set->nr / 2, 1);
	return options->period ?: NOMINAL_CYCLES_PER_SECOND / frequency;
}

int record_add_topdown(struct event_set *set, const struct record_options *options,
		       const struct machine *machine)
{
	uint64_t period;
	struct error error;

	if (!(machine->info.features & PMUSTALL_FEATURE_COUNTERS)) {
		error_set(
			&error,
			"--topdown needs performance counters, and this machine offers none; 'pmustall-read doctor' says why. Without --topdown, record samples the clock");
		return cli_fail(&error);
	}
	if (add_events(set, &error)) {
		struct error why = error;

		error_set(
			&error,
			"--topdown: %.400s. 'pmustall-read stalls' says what this CPU can tell of a whole run",
			why.text);
		return cli_fail(&error);
	}
	set->topdown_model = plan_cpu_name(set->model);
	period = cycles_period(options, set, machine);
	for (struct event *event = set->events; event < set->events + set->nr; event++) {
		bool cycles = event->generic && !strcmp(event->generic, "cycles");

		event->optional = false;
		/* These tick at a rate that we do not know, and that no code changes. */
		if (config_of(event) != REFERENCE_CLOCK && config_of(event) != ONE_THREAD_ACTIVE)
			event->request.period =
				next_prime(cycles ? period : SLOTS_PER_CYCLE * period);
	}
	return EXIT_SUCCESS;
}
