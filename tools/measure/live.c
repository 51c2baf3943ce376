// SPDX-License-Identifier: GPL-2.0
/* A counting run: a table for each interval. */
#include <sys/param.h>

#include "measure/hardware.h"
#include "measure/live.h"
#include "measure/software.h"
#include "util/alloc.h"

struct run {
	struct session *session;
	const struct live_request *request;
	struct session_hooks hooks;
	struct hardware_counts hardware;
	struct software_counts *software;
	uint64_t reported_until; /* from the start */
	bool consumer_done;
};

static struct count_table *new_table(const struct run *run)
{
	const struct session *session = run->session;
	struct count_table *table = count_table_new();

	for (unsigned int row = 0; row < session->set->nr; row++) {
		const struct event *event = &session->set->events[row];

		count_table_add_event(table, event->name, event_is_time(event) ? "ns" : NULL,
				      event->request.group);
		if (event->unsupported)
			table->total.counts[row] =
				count_missing(COUNT_UNSUPPORTED,
					      "this CPU has no such event, or no counter for it");
	}
	for (unsigned int i = 0; i < session->threads.nr; i++)
		count_table_thread(table, session->threads.all[i].tid,
				   session->threads.all[i].comm.text);
	table->cpu_model = xstrdup(session->set->model->name);
	table->via = session->ops->name;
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
	for (unsigned int row = 0; row < table->nr_events; row++) {
		const struct event *event = &run->session->set->events[row];

		if (event->is_difference)
			count_table_subtract(table, row);
		else if (event->same_as)
			count_table_copy(table, row, event->same_as - 1);
	}
	if (run->hardware.unfollowed) {
		mark_incomplete(table, &table->total, 1);
		mark_incomplete(table, table->by_cpu, table->nr_cpus);
		mark_incomplete(table, table->by_core_type, table->nr_core_types);
		mark_incomplete(table, table->by_thread, table->nr_threads);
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

	hardware_take(&run->hardware, from, record);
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
	return session_drain(run->session, &run->hooks, error) ?:
		       hardware_read(&run->hardware, NULL, error);
}

static void end_window(void *data)
{
	struct run *run = data;

	software_stop(run->software);
}

/*
 * Software events take milliseconds to open, so that comes first. But a queue would leave them
 * with stale tasks, and a set that is planned again has other rows.
 */
static int claim(struct run *run, struct error *error)
{
	struct event_set *set = run->request->set;
	bool start_first = run->session->options->wait || set->replan;

	run->session->by_cpu = run->request->by_cpu;
	if (session_configure(run->session, set, error) ||
	    (start_first && session_start(run->session, error)))
		return -1;
	run->software = software_open(run->session);
	return start_first ? 0 : session_start(run->session, error);
}

/* With --per-thread, a thread that is born between the listing and the start is in no row. */
static int claim_every_thread(struct run *run, struct error *error)
{
	struct session *session = run->session;

	for (int listing = 1;; listing++) {
		if (claim(run, error))
			return -1;
		if (!threads_are_stale(&session->threads, &session->target))
			return 0;
		if (listing == THREAD_LISTINGS)
			break;
		software_close(run->software);
		run->software = NULL;
	}
	notes_add(
		session->options->notes, NOTE_WARNING, "new-threads",
		"a thread was created while the measurement was starting, and may be left out; without --per-thread it would not be");
	return 0;
}

static int measure(struct run *run, struct error *error)
{
	run->hooks = (struct session_hooks){
		.data = run,
		.starting = begin_window,
		.record = take_record,
		.drained = follow_hotplug,
		.interval = report,
		.interval_ms = run->request->interval_ms,
		.stopping = end_window,
	};
	if (claim_every_thread(run, error))
		return -1;
	hardware_init(&run->hardware, run->session);
	run->hooks.fd = software_hotplug_fd(run->software);
	return session_run(run->session, &run->hooks, error) ?: report(run, error);
}

int counts_measure(struct session *session, const struct live_request *request, struct error *error)
{
	struct run run = { .session = session, .request = request };
	int result = measure(&run, error);

	software_close(run.software);
	hardware_free(&run.hardware);
	return run.consumer_done ? 0 : result;
}
