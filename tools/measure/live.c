// SPDX-License-Identifier: GPL-2.0
/* A counting run: which events go to the module, and a table for each interval. */
#include <stdlib.h>
#include <sys/param.h>

#include "measure/hardware.h"
#include "measure/live.h"
#include "measure/software.h"
#include "util/alloc.h"

/* A second or so of slices, at their shortest. */
#define RING_BYTES (256U << 10)

struct run {
	struct session *session;
	const struct live_request *request;
	struct live_event *events; /* the request's, as the machine's refusals have changed them */
	struct pmustall_event module_events[PMUSTALL_MAX_EVENTS];
	const char *names[PMUSTALL_MAX_EVENTS];
	struct hardware_counts hardware;
	struct software_counts *software;
	uint64_t reported_until; /* from the start */
	bool consumer_done;
};

struct live_event live_event_from(const struct event *event)
{
	static const enum software_count software[] = {
		[EVENT_TASK_CLOCK] = SOFTWARE_TASK_CLOCK,
		[EVENT_CONTEXT_SWITCHES] = SOFTWARE_CONTEXT_SWITCHES,
		[EVENT_CPU_MIGRATIONS] = SOFTWARE_CPU_MIGRATIONS,
		[EVENT_PAGE_FAULTS] = SOFTWARE_PAGE_FAULTS,
		[EVENT_MINOR_FAULTS] = SOFTWARE_MINOR_FAULTS,
		[EVENT_MAJOR_FAULTS] = SOFTWARE_MAJOR_FAULTS,
	};
	struct live_event live = {
		.name = event->name,
		.event = event->request,
		.software = software[event->kind],
		.unsupported = event->kind == EVENT_UNSUPPORTED,
	};

	if (event->kind == EVENT_MEASURED && event->request.source == PMUSTALL_SOURCE_CLOCK)
		live.software = SOFTWARE_CPU_CLOCK;
	live.event.period = 0;
	live.event.frequency = 0;
	return live;
}

static uint32_t ring_bytes(const struct pmustall_info *info)
{
	uint32_t bytes = RING_BYTES;

	while ((uint64_t)bytes * info->nr_cpus > info->max_total_ring_bytes / 4)
		bytes /= 2;
	return bytes;
}

static int configure(struct run *run, struct error *error)
{
	const struct pmustall_info *info = &run->session->machine.info;
	struct session_request request = {
		.events = run->module_events,
		.names = run->names,
		.ring_bytes = ring_bytes(info),
	};

	for (unsigned int row = 0; row < run->request->nr_events; row++) {
		const struct live_event *event = &run->events[row];

		if (!event->software && !(info->features & PMUSTALL_FEATURE_COUNTERS))
			return error_set(
				error,
				"this machine has no performance counters, as is usual in a VM; enable its virtual PMU ('pmustall-read doctor' says how). 'record' and 'stat -e task-clock,page-faults' work without");
		if (event->software || event->unsupported)
			continue;
		if (request.nr_events == PMUSTALL_MAX_EVENTS)
			return error_set(
				error,
				"a measurement takes up to %d hardware events; split the list",
				PMUSTALL_MAX_EVENTS);
		run->hardware.rows[request.nr_events] = row;
		run->names[request.nr_events] = event->name;
		run->module_events[request.nr_events++] = event->event;
	}
	return session_configure(run->session, &request, error);
}

static void break_up_group(struct run *run, uint32_t group)
{
	for (unsigned int row = 0; row < run->request->nr_events; row++)
		if (run->events[row].event.group == group)
			run->events[row].event.group = 0;
}

/* Asks for less, if the refusal was of something that we can do without. */
static bool give_way(struct run *run)
{
	struct pmustall_refusal *refusal = &run->session->refusal;
	enum pmustall_reason reason = refusal->reason;
	struct live_event *event;

	refusal->reason = PMUSTALL_REASON_NONE;
	if (!reason || (unsigned int)refusal->event >= run->session->request.nr_events)
		return false;
	event = &run->events[run->hardware.rows[refusal->event]];
	if (event->loose && event->event.group) {
		break_up_group(run, event->event.group);
		return true;
	}
	event->unsupported =
		event->optional &&
		(reason == PMUSTALL_REASON_EVENT_ABSENT || reason == PMUSTALL_REASON_NO_COUNTER ||
		 reason == PMUSTALL_REASON_ENCODING || reason == PMUSTALL_REASON_COUNTER_DEAD);
	return event->unsupported;
}

static struct count_table *new_table(const struct run *run)
{
	const struct session *session = run->session;
	struct count_table *table = count_table_new();

	for (unsigned int row = 0; row < run->request->nr_events; row++) {
		const struct live_event *event = &run->events[row];
		bool is_time = event->software == SOFTWARE_TASK_CLOCK ||
			       event->software == SOFTWARE_CPU_CLOCK;

		count_table_add_event(table, event->name, is_time ? "ns" : NULL,
				      event->event.group);
		if (event->unsupported)
			table->total.counts[row] =
				count_missing(COUNT_UNSUPPORTED,
					      "this CPU has no such event, or no counter for it");
	}
	if (run->request->model)
		table->cpu_model = xstrdup(run->request->model->name);
	table->is_interval = run->request->interval_ms;
	table->time = MAX((session->end_time ?: session_now()) - session->start_time,
			  run->reported_until);
	table->elapsed = session->end_unknown ? 0 : table->time - run->reported_until;
	if (!table->is_interval) {
		table->user_time = session->user_time;
		table->system_time = session->system_time;
	}
	return table;
}

/* A task that has left the measurement makes every count a lower bound, and a 0 meaningless. */
static void mark_incomplete(const struct count_table *table, struct count_part *parts,
			    unsigned int nr)
{
	static const char reason[] =
		"leaves out a set-user-ID program, which is not followed; measure with -a";

	for (struct count_part *part = parts; part < parts + nr; part++) {
		for (unsigned int row = 0; row < table->nr_events; row++) {
			if (part->counts[row].value == 0)
				part->counts[row] = count_missing(COUNT_NOT_COUNTED, reason);
			else if (count_has_value(&part->counts[row]))
				part->counts[row].reason = reason;
		}
	}
}

static int report(void *data, struct error *error)
{
	struct run *run = data;
	struct count_table *table = new_table(run);
	int result = hardware_read(&run->hardware, table, error);

	run->reported_until = table->time;
	software_read(run->software, table);
	if (run->hardware.unfollowed) {
		mark_incomplete(table, &table->total, 1);
		mark_incomplete(table, table->by_cpu, table->nr_cpus);
		mark_incomplete(table, table->by_core_type, table->nr_core_types);
	}
	if (!result)
		run->consumer_done = run->request->consume(table, run->request->data);
	count_table_free(table);
	return run->consumer_done ? -1 : result;
}

static int take_record(void *data, unsigned int from, const struct pmustall_record *record,
		       struct error *error)
{
	const struct pmustall_notice *notice = (const void *)record;
	struct run *run = data;
	struct notes *notes = run->session->options->notes;

	estimator_take(run->hardware.estimator, record);
	if (record->type != PMUSTALL_RECORD_NOTICE)
		return 0;
	run->hardware.unfollowed |= notice->kind == PMUSTALL_NOTICE_UNFOLLOWED;
	if (notice->kind == PMUSTALL_NOTICE_UNFOLLOWED && !notes_find(notes, "unfollowed"))
		notes_add(
			notes, NOTE_WARNING, "unfollowed",
			"task %u ran a set-user-ID or unreadable program, and is not measured from there on; -a would include it",
			notice->tid);
	/* After a suspend, only the module tells that the CPUs are back. */
	if (notice->kind == PMUSTALL_NOTICE_CPU_ONLINE)
		software_rejoin_cpu(run->software, record->cpu);
	return 0;
}

static int follow_hotplug(void *data, struct error *error)
{
	struct run *run = data;

	software_follow_hotplug(run->software);
	return 0;
}

/*
 * Switching the software events of many threads takes a while. The module's window begins after
 * they are on and ends after they are off, so the two are equally long.
 */
static int begin_window(void *data, struct error *error)
{
	struct run *run = data;

	if (target_is_command(&run->session->target) || !software_start(run->software))
		return 0;
	return hardware_skip(&run->hardware, error);
}

static void end_window(void *data)
{
	struct run *run = data;

	software_stop(run->software);
}

/* Software events take milliseconds to open. A queue would leave them with stale tasks. */
static int claim(struct run *run, struct error *error)
{
	bool wait = run->session->options->wait;

	if (configure(run, error) || (wait && session_start(run->session, error)))
		return -1;
	if (!run->software)
		run->software = software_open(run->session, run->request);
	return wait ? 0 : session_start(run->session, error);
}

static int measure(struct run *run, struct error *error)
{
	int hotplug;
	const struct session_hooks hooks = {
		.data = run,
		.starting = begin_window,
		.record = take_record,
		.drained = follow_hotplug,
		.interval = report,
		.interval_ms = run->request->interval_ms,
		.stopping = end_window,
		.fds = &hotplug,
		.nr_fds = 1,
	};

	if (run->request->ready && run->request->ready(run->request->data, error))
		return -1;
	while (claim(run, error))
		if (!give_way(run))
			return -1;
	hardware_init(&run->hardware, run->session->measurements);
	hotplug = software_hotplug_fd(run->software);
	return session_run(run->session, &hooks, error) ?: report(run, error);
}

int counts_measure(struct session *session, const struct live_request *request, struct error *error)
{
	struct run run = {
		.session = session,
		.request = request,
		.events = xcalloc(request->nr_events, sizeof(*run.events)),
		.hardware = { .session = session, .model = request->model },
	};
	int result;

	for (unsigned int row = 0; row < request->nr_events; row++)
		run.events[row] = request->events[row];
	result = measure(&run, error);
	software_close(run.software);
	hardware_free(&run.hardware);
	free(run.events);
	return run.consumer_done ? 0 : result;
}
