// SPDX-License-Identifier: GPL-2.0
/* Opening, configuring and closing a session. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "measure/measurement.h"
#include "measure/watcher.h"
#include "util/alloc.h"
#include "util/procfs.h"

/* What our time namespace adds to the kernel's clock: "monotonic SECONDS NANOSECONDS". */
static int64_t clock_offset;

static void read_clock_offset(void)
{
	struct proc_text line = proc_read("/proc/self/timens_offsets");
	char *nanoseconds;
	int64_t seconds = strtoll(line.text + strcspn(line.text, " "), &nanoseconds, 10);

	clock_offset = seconds * 1000000000 + strtoll(nanoseconds, NULL, 10);
}

uint64_t session_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec - clock_offset;
}

static int first_with_counters(const struct machine *machine)
{
	for (unsigned int cpu = 0; cpu < machine->info.nr_cpus; cpu++)
		if (machine->cpus[cpu].online && machine->cpus[cpu].counters)
			return (int)cpu;
	return -1;
}

int session_refused(struct session *session, struct measurement *measurement, struct error *error)
{
	const struct pmustall_refusal *refusal = &measurement->refusal;
	int other_cpu = first_with_counters(&session->machine);

	if (refusal->reason == PMUSTALL_REASON_NO_TASK && session->threads.nr &&
	    !target_has_gone(&session->target)) {
		session->ops->close(measurement);
		return 0;
	}
	session->refusal = *refusal;
	if (refusal->reason == PMUSTALL_REASON_NO_PMU && refusal->cpu >= 0 &&
	    !session->machine.cpus[refusal->cpu].counters && other_cpu >= 0)
		return error_set(
			error,
			"CPU %d has no performance counters that this kernel can use; measure CPUs that have, such as -C %d ('pmustall-read doctor' shows all), or sample time with the event cpu-clock",
			refusal->cpu, other_cpu);
	if (refusal->reason == PMUSTALL_REASON_NO_TASK)
		return error_set(error, "%d: %s",
				 refusal->pid > 0 ? refusal->pid : *measurement->target.tasks,
				 error->text);
	if (refusal->reason && (unsigned int)refusal->event < session->set->nr_requests)
		return error_set(error, "%s: %s",
				 session->set->events[session->set->rows[refusal->event]].name,
				 error->text);
	if (session->threads.nr > 1 &&
	    (!refusal->reason || refusal->reason == PMUSTALL_REASON_RING_MEMORY))
		return error_set(
			error,
			"%s. --per-thread takes a descriptor for each of %u threads, and a ring and two mappings for each on each CPU; name fewer with -t or -C, or raise vm.max_map_count",
			error->text, session->threads.nr);
	return -1;
}

struct session *session_open(const struct target_options *options, struct error *error)
{
	struct session *session = xcalloc(1, sizeof(*session));
	struct machine *machine = &session->machine;

	session->options = options;
	read_clock_offset();
	if (session_choose_way(session, error) ||
	    target_init(&session->target, options, machine, error)) {
		session_close(session, 0);
		return NULL;
	}
	session->measured = xcalloc(machine->info.nr_cpus, sizeof(*session->measured));
	for (unsigned int cpu = 0; cpu < machine->info.nr_cpus; cpu++)
		session->measured[cpu] = machine->cpus[cpu].online &&
					 target_has_cpu(&session->target, cpu);
	return session;
}

/* It is forked before any measurement is opened, and so holds none of their descriptors. */
static int hold_command(struct session *session, struct error *error)
{
	if (child_hold(&session->child, session->options->command, session->options->user, error))
		return -1;
	if (target_is_command(&session->target))
		*session->target.tasks = session->child.pid;
	witness_start(&session->witness);
	return 0;
}

void session_close_measurements(struct session *session)
{
	for_each_measurement(measurement, session)
		session->ops->close(measurement);
	free(session->measurements);
	session->measurements = NULL;
	session->nr_measurements = 0;
}

static int add_measurement(struct session *session, const struct target *target,
			   struct error *error)
{
	struct measurement *measurement = &session->measurements[session->nr_measurements++];

	*measurement = (struct measurement){
		.ops = session->ops,
		.machine = &session->machine,
		.set = session->set,
		.target = *target,
		.ring_bytes = session->options->ring_bytes ?:
				      event_set_ring_bytes(session->set, &session->machine,
							   session->threads.nr ?: 1),
		.keep_watchdog = session->options->keep_watchdog,
		.by_cpu = session->by_cpu,
		.notes = session->options->notes,
		.fd = -1,
	};
	if (session->set->nr_requests && session->ops->open(measurement, error))
		return session_refused(session, measurement, error);
	return 0;
}

static int add_measurements(struct session *session, struct error *error)
{
	struct target thread = session->target;
	unsigned int limit = session->machine.info.max_measurements;

	/* All at once, as an open measurement must not move. */
	session->measurements = xcalloc(session->threads.nr ?: 1, sizeof(*session->measurements));
	if (!session->threads.nr)
		return add_measurement(session, &session->target, error);
	if (session->set->nr_requests && session->threads.nr > limit)
		return error_set(
			error,
			"--per-thread takes a measurement for each of %u threads, and the limit is %u; name fewer with -t",
			session->threads.nr, limit);
	thread.kind = PMUSTALL_TARGET_THREAD;
	thread.nr_tasks = 1;
	for (unsigned int i = 0; i < session->threads.nr; i++) {
		thread.tasks = &session->threads.all[i].tid;
		if (add_measurement(session, &thread, error))
			return -1;
	}
	return 0;
}

int session_open_measurements(struct session *session, struct error *error)
{
	do {
		session_close_measurements(session);
		session->refusal = (struct pmustall_refusal){ 0 };
		if (event_set_prepare(session->set, &session->machine, error))
			return -1;
		if (!add_measurements(session, error))
			return 0;
	} while (session_fall_back(session) ||
		 event_set_adapt(session->set, &session->machine, &session->refusal));
	return -1;
}

/* Each thread and CPU may take several descriptors. The command keeps the limit that it was given. */
static void allow_many_files(struct rlimit *before)
{
	if (!before->rlim_max && !getrlimit(RLIMIT_NOFILE, before))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ before->rlim_max, before->rlim_max });
}

int session_configure(struct session *session, struct event_set *set, struct error *error)
{
	session->set = set;
	if (session->options->command && !session->child.pid && hold_command(session, error))
		return -1;
	allow_many_files(&session->file_limit);
	if (session->options->per_thread &&
	    threads_list(&session->threads, &session->target, error))
		return -1;
	return session_open_measurements(session, error);
}

int session_close(struct session *session, int status)
{
	if (!session)
		return status;
	session_close_measurements(session);
	if (session->watcher)
		watcher_close(session->watcher);
	child_dismiss(&session->child);
	witness_stop(&session->witness);
	status = session->child.status ?: status;
	if (session->file_limit.rlim_max)
		setrlimit(RLIMIT_NOFILE, &session->file_limit);
	free(session->threads.all);
	target_free(&session->target);
	free(session->measured);
	free(session->machine.cpus);
	free(session);
	return status;
}
