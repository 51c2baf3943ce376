// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "events/event_set.h"
#include "events/known.h"
#include "util/alloc.h"

/* At 50,000 samples a second with call chains, the reader may be a sixth of a second late. */
#define SAMPLING_RING_BYTES (2U << 20)
/* At 4,000 samples a second with whole stacks, a fifth; less on a machine with many CPUs. */
#define STACK_RING_BYTES (32U << 20)
#define ALL_STACK_RING_BYTES (512U << 20)
/* A second or so of slices, at their shortest. */
#define COUNTING_RING_BYTES (256U << 10)
/* For the rings of all threads that are measured one by one. */
#define MOST_BYTES_PER_CPU (8U << 20)

static bool has_counters(const struct machine *machine)
{
	return machine->info.features & PMUSTALL_FEATURE_COUNTERS;
}

void event_set_init(struct event_set *set, struct cpu_model *model, const struct machine *machine)
{
	*set = (struct event_set){ .model = model };
	if (!machine) {
		for (unsigned int type = 0; type < model->nr_core_types; type++)
			set->counters[type] =
				known_model_core(model->core_types[type].known)->counters;
		return;
	}
	cpu_model_match_machine(model, machine);
	set->has_event = machine->has_event;
	set->user_only = machine->user_only;
	for (unsigned int cpu = machine->info.nr_cpus; cpu--;) {
		const struct pmustall_cpu_info *info = &machine->cpus[cpu];

		if (info->online && info->counters) {
			set->counters[info->core_type] = info->counters;
			set->cpus[info->core_type] = cpu;
		}
	}
}

static void truncate_to(struct event_set *set, unsigned int nr)
{
	while (set->nr > nr)
		event_free(&set->events[--set->nr]);
}

/* Without freeing what it had. */
static void make_empty(struct event_set *set)
{
	set->events = NULL;
	set->requests = NULL;
	set->rows = NULL;
	set->nr = 0;
	set->nr_groups = 0;
	set->nr_requests = 0;
}

void event_set_clear(struct event_set *set)
{
	truncate_to(set, 0);
	free(set->events);
	free(set->requests);
	free(set->rows);
	make_empty(set);
}

struct event *event_set_add(struct event_set *set, const struct event *event)
{
	struct event copy = *event;

	copy.name = xstrdup(event->name);
	copy.notes = (struct notes){ 0 };
	set->events = xreallocarray(set->events, set->nr + 1, sizeof(copy));
	set->events[set->nr] = copy;
	return &set->events[set->nr++];
}

/* As perf does, an event that may not count the kernel says so in its name. */
static void keep_to_user_mode(const struct event_set *set, struct event *event)
{
	char *name = event->name;

	if (!set->user_only || event->modes_given || (event_is_time(event) && !set->sampled) ||
	    (event->software && event->software->kernel_only))
		return;
	event->modes_given = true;
	event->request.flags |= PMUSTALL_EVENT_EXCLUDE_KERNEL;
	event->name = xasprintf("%s%su", name, name[strlen(name) - 1] == '/' ? "" : ":");
	free(name);
}

static int add_spec(struct event_set *set, const struct event_spec *spec, unsigned int group,
		    struct error *error)
{
	struct event *event;
	int status;

	set->events = xreallocarray(set->events, set->nr + 1, sizeof(*event));
	event = &set->events[set->nr++];
	status = event_from_spec(event, set->model, spec, set->events, error);
	event->request.group = group;
	keep_to_user_mode(set, event);
	return status;
}

/* The two events that a generic one is the difference of on this CPU, or NULL. */
static const char *const *difference_of(const struct event_set *set, const struct event *event)
{
	const struct generic_event *generic =
		event->unsupported ?
			generic_by_name(set->model->core_types->known, event->generic) :
			NULL;

	return generic && generic->difference[0] ? generic->difference : NULL;
}

/* Makes the last event, of @spec, a difference if it is one, and appends its two. */
static int add_difference(struct event_set *set, const struct event_spec *spec, struct error *error)
{
	struct event *event = &set->events[set->nr - 1];
	const char *const *names = difference_of(set, event);
	const char *mode = spec->user == spec->kernel ? "" : spec->user ? ":u" : ":k";
	unsigned int group;
	int status = 0;

	if (!names)
		return 0;
	group = event->request.group ?: ++set->nr_groups;
	event->request.group = group;
	event->is_difference = true;
	event->unsupported = false;
	notes_clear(&event->notes);
	notes_add(&event->notes, NOTE_INFO, "generic-event", "on %s, %s is %s - %s",
		  set->model->name, event->generic, names[0], names[1]);
	for (int i = 0; i < 2 && !status; i++) {
		struct event_spec part = { .text = xasprintf("%s%s", names[i], mode),
					   .name = (char *)names[i],
					   .user = spec->user,
					   .kernel = spec->kernel };

		status = add_spec(set, &part, group, error);
		free(part.text);
	}
	return status;
}

int event_set_parse(struct event_set *set, const char *text, struct error *error)
{
	unsigned int nr_before = set->nr, groups_before = set->nr_groups;
	struct spec_list specs;
	int status = spec_list_parse(&specs, text, error);

	set->nr_groups += specs.nr_groups;
	for (const struct event_spec *spec = specs.specs; !status && spec < specs.specs + specs.nr;
	     spec++)
		status =
			add_spec(set, spec, spec->group ? groups_before + spec->group : 0, error) ?:
				add_difference(set, spec, error);
	if (status) {
		truncate_to(set, nr_before);
		set->nr_groups = groups_before;
	}
	spec_list_free(&specs);
	return status;
}

void event_set_add_notes(const struct event_set *set, const struct machine *machine,
			 struct notes *notes)
{
	cpu_model_check_events_dir(set->model, notes);
	for (unsigned int i = 0; i < set->nr && has_counters(machine); i++) {
		const struct notes *own = &set->events[i].notes;

		/* Sampling has PEBS, and counting no addresses to be wrong. */
		for (const struct note *note = own->all; note < own->all + own->nr; note++)
			if (strcmp(note->code, set->sampled ? "needs-pebs" : "not-at-retirement") !=
			    0)
				notes_add(notes, note->topic, note->code, "%s", note->message);
	}
}

static int check_sampled(const struct event *event, const struct machine *machine,
			 struct error *error)
{
	if (event->unsupported && !has_counters(machine))
		return error_set(error, "%s: this machine has no PMU; sample with -e cpu-clock",
				 event->name);
	if (event->unsupported)
		return error_set(error, "%s", notes_find(&event->notes, "unsupported")->message);
	if (event->is_difference || (event->software && !event_is_time(event)))
		return error_set(error, "%s can only be counted; use 'pmustall-read stat'",
				 event->name);
	return 0;
}

int event_set_sample(struct event_set *set, const struct machine *machine, uint64_t period,
		     uint64_t frequency, struct error *error)
{
	uint32_t limit = machine->info.max_sample_rate;

	if (frequency == FREQUENCY_MAX)
		frequency = limit;
	set->sampled = true;
	for (struct event *event = set->events; event < set->events + set->nr; event++) {
		if (check_sampled(event, machine, error))
			return -1;
		if (event->request.period || event->request.frequency)
			continue;
		event->request.period = period;
		if (!period)
			event->request.frequency = frequency ?: MIN(DEFAULT_FREQUENCY, limit);
	}
	return 0;
}

static bool is_part_of_difference(const struct event_set *set, unsigned int row)
{
	return (row >= 1 && set->events[row - 1].is_difference) ||
	       (row >= 2 && set->events[row - 2].is_difference);
}

/* A miss rate's references are counted already, as a part of its misses, and need no turn more. */
static void share_with_difference(struct event_set *set, struct event *event)
{
	if (event->software || event->unsupported || (event->request.group && !event->loose))
		return;
	for (unsigned int row = 0; row < set->nr && !event->same_as; row++) {
		const struct pmustall_event *part = &set->events[row].request;

		if (is_part_of_difference(set, row) && part->flags == event->request.flags &&
		    !memcmp(part->encodings, event->request.encodings, sizeof(part->encodings))) {
			event->same_as = row + 1;
			event->request.group = part->group;
		}
	}
}

int event_set_prepare(struct event_set *set, const struct machine *machine, struct error *error)
{
	set->requests = xreallocarray(set->requests, set->nr + 1, sizeof(*set->requests));
	set->rows = xreallocarray(set->rows, set->nr + 1, sizeof(*set->rows));
	set->nr_requests = 0;
	for (unsigned int row = 0; row < set->nr; row++) {
		struct event *event = &set->events[row];
		struct pmustall_event request;

		keep_to_user_mode(set, event);
		share_with_difference(set, event);
		request = event->request;
		if (!event->software && !has_counters(machine) && why_no_sparc_counters(set->model))
			return error_set(error, "%s: %s", event->name,
					 why_no_sparc_counters(set->model));
		if (!set->sampled && !event->software && !has_counters(machine))
			return error_set(
				error,
				"this machine has no performance counters, as is usual in a VM; enable its virtual PMU ('pmustall-read doctor' says how). 'record' and 'stat -e task-clock,page-faults' work without");
		if (event->unsupported || event->is_difference || event->same_as ||
		    (event->software && !set->sampled))
			continue;
		if (!set->sampled) {
			request.period = 0;
			request.frequency = 0;
			request.flags &= ~(PMUSTALL_EVENT_PRECISION | PMUSTALL_EVENT_MEMORY);
		}
		set->rows[set->nr_requests] = row;
		set->requests[set->nr_requests++] = request;
	}
	if (set->nr_requests > machine->info.max_events)
		return error_set(error,
				 "a measurement takes up to %u hardware events; split the list",
				 machine->info.max_events);
	return 0;
}

/* Most of the module's memory is left to other measurements. */
uint32_t event_set_ring_bytes(const struct event_set *set, const struct machine *machine,
			      unsigned int nr_measurements)
{
	const struct pmustall_info *info = &machine->info;
	uint64_t share = info->max_total_ring_bytes / (set->sampled ? 2 : 4) / info->nr_cpus;
	uint32_t bytes = set->sampled ? SAMPLING_RING_BYTES : COUNTING_RING_BYTES;
	uint32_t most = MOST_BYTES_PER_CPU;

	if (set->flags & PMUSTALL_CONFIG_USER_STACK) {
		bytes = STACK_RING_BYTES;
		most = MAX(ALL_STACK_RING_BYTES / info->nr_cpus, SAMPLING_RING_BYTES);
	}
	share = MIN(share, most) / nr_measurements;
	while (bytes > MIN(share, info->max_ring_bytes) && bytes > (uint32_t)getpagesize())
		bytes /= 2;
	return bytes;
}

/* Returns false if a core type has no general counter left, so that no plan would help. */
static bool find_counters_left(const struct event_set *set, const struct machine *machine,
			       uint64_t *left)
{
	memcpy(left, set->counters, sizeof(set->counters));
	for (unsigned int cpu = 0; cpu < machine->info.nr_cpus; cpu++) {
		const struct pmustall_cpu_info *info = &machine->cpus[cpu];
		uint64_t lost = info->held_counters | info->dead_counters | info->taken_counters;

		/* The set may have been planned for the module, which can know more than perf. */
		if (info->online && info->counters)
			left[info->core_type] &= info->counters;
		left[info->core_type] &= ~lost;
		if (lost && !(left[info->core_type] & PMUSTALL_GENERAL_COUNTERS))
			return false;
	}
	return true;
}

static bool replan(struct event_set *set, const uint64_t *counters)
{
	struct event_set fresh = *set;

	if (!set->replan || !memcmp(counters, set->counters, sizeof(set->counters)))
		return false;
	make_empty(&fresh);
	memcpy(fresh.counters, counters, sizeof(set->counters));
	if (!set->replan(&fresh, set->replan_data)) {
		event_set_clear(&fresh);
		return false;
	}
	event_set_clear(set);
	*set = fresh;
	return true;
}

static void break_up_group(struct event_set *set, uint32_t group)
{
	for (unsigned int row = 0; row < set->nr; row++)
		if (set->events[row].request.group == group)
			set->events[row].request.group = 0;
}

static bool lower_precision(struct event *event)
{
	unsigned int level = PMUSTALL_PRECISION_OF(event->request.flags);
	bool needs_some = notes_find(&event->notes, "needs-pebs") ||
			  event->request.flags & PMUSTALL_EVENT_MEMORY;

	if (!event->most_precise || level <= needs_some)
		return false;
	request_precision(&event->request, level - 1);
	return true;
}

bool event_set_adapt(struct event_set *set, const struct machine *machine,
		     const struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason = refusal->reason;
	/* A guest may have an event, and not the extra register that goes with it. */
	bool absent = reason == PMUSTALL_REASON_EVENT_ABSENT ||
		      reason == PMUSTALL_REASON_ENCODING || reason == PMUSTALL_REASON_EXTRA;
	uint64_t left[PMUSTALL_MAX_CORE_TYPES];
	bool some_left = find_counters_left(set, machine, left);
	struct event *event;

	if (some_left && replan(set, left))
		return true;
	/* Whoever waits for all the counters should still have its groups when they come. */
	if (!reason || (unsigned int)refusal->event >= set->nr_requests ||
	    (reason == PMUSTALL_REASON_OWNED && (!some_left || set->replan)))
		return false;
	event = &set->events[set->rows[refusal->event]];
	if (reason == PMUSTALL_REASON_NOT_PRECISE)
		return lower_precision(event);
	if (!absent && event->loose && event->request.group) {
		break_up_group(set, event->request.group);
		return true;
	}
	event->unsupported = event->optional && (absent || reason == PMUSTALL_REASON_NO_COUNTER ||
						 reason == PMUSTALL_REASON_COUNTER_DEAD);
	return event->unsupported;
}
