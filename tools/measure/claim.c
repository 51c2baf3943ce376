// SPDX-License-Identifier: GPL-2.0
/* Getting the counters from whoever has them, and giving them back. */
#include <sys/param.h>
#include <unistd.h>

#include "measure/session.h"
#include "util/signals.h"

#define QUEUE_POLL_US 20000
#define MAX_POLLS_SKIPPED 500

static bool is_rival(const struct session *session, unsigned int rival)
{
	return session->refusal.reason == PMUSTALL_REASON_WATCHDOG_OR_PERF &&
	       session->refusal.value == rival;
}

void session_stop(struct session *session)
{
	for_each_measurement(measurement, session)
		if (measurement->private)
			session->ops->stop(measurement);
}

/* Starts all or none. */
static int start_all(struct session *session, struct error *error)
{
	if (session->set->measure_skid && !session->skid.samples)
		session->skid = skid_measure(session);
	session->refusal = (struct pmustall_refusal){ 0 };
	for_each_measurement(measurement, session) {
		if (!measurement->private || !session->ops->start(measurement, error) ||
		    !session_refused(session, measurement, error))
			continue;
		session_stop(session);
		if (measurement->keep_watchdog && is_rival(session, PMUSTALL_RIVAL_WATCHDOG))
			error_set(
				error,
				"the NMI watchdog holds the counters; leave out --keep-watchdog to have it paused, or write 0 to " PMUSTALL_WATCHDOG_SYSCTL);
		return -1;
	}
	return 0;
}

/* Only a start shows which counters are held, dead or taken. */
static int try_to_start(struct session *session, struct error *error)
{
	for (;;) {
		int result = start_all(session, error);

		if (!session_fall_back(session) &&
		    !event_set_adapt(session->set, &session->machine, &session->refusal))
			return result;
		if (session_open_measurements(session, error))
			return -1;
	}
}

static void note_avoided(const struct session *session, bool dead)
{
	unsigned int nr_cpus = 0, first = 0, counter;
	uint64_t avoided = 0;

	for (unsigned int cpu = 0; cpu < session->machine.info.nr_cpus; cpu++) {
		const struct pmustall_cpu_info *info = &session->machine.cpus[cpu];
		uint64_t counters = dead ? info->dead_counters & ~info->host_counters :
					   info->held_counters;

		if (counters && !nr_cpus++) {
			first = cpu;
			avoided = counters;
		}
	}
	for (; avoided; avoided &= avoided - 1) {
		counter = __builtin_ctzll(avoided);
		notes_add(session->options->notes, NOTE_INFO, "counter-avoided",
			  "%s counter %u %s on CPU %u%s; using the other counters",
			  counter < PMUSTALL_COUNTER_FIXED ? "general" : "fixed",
			  counter % PMUSTALL_COUNTER_FIXED,
			  dead ? "does not count" : "is held by firmware or another tool", first,
			  nr_cpus > 1 ? ", and other CPUs have such counters too" : "");
	}
}

static void note_queue(const struct session *session)
{
	struct notes *notes = session->options->notes;
	pid_t owner = session->refusal.pid;

	if (session->ops == &perf_ops)
		notes_add(notes, NOTE_PROGRESS, "waiting",
			  "waiting for perf or the module to give up the counters");
	else if (owner > 0)
		notes_add(notes, NOTE_PROGRESS, "waiting", "waiting for pid %d to finish measuring",
			  owner);
	else if (session->refusal.reason != PMUSTALL_REASON_WATCHDOG_OR_PERF)
		notes_add(notes, NOTE_PROGRESS, "waiting",
			  "waiting for another measurement to finish");
	else
		notes_add(notes, NOTE_PROGRESS, "waiting",
			  "waiting for perf or a KVM guest to give up the counters");
}

/*
 * Behind a user that it cannot name, the module pauses and restarts the watchdog at each
 * attempt, and the kernel logs that. So those attempts thin out. Returns the polls so far.
 */
static unsigned int wait_to_retry(const struct session *session, unsigned int polls)
{
	unsigned int last = polls + (is_rival(session, 0) ? MIN(polls / 8, MAX_POLLS_SKIPPED) : 0);

	for (; polls <= last && !signals_interruption(); polls++)
		usleep(QUEUE_POLL_US);
	return polls;
}

static int take_turn(struct session *session, struct error *error)
{
	for (unsigned int polls = 0; try_to_start(session, error);) {
		bool busy = session->refusal.reason == PMUSTALL_REASON_OWNED ||
			    session->refusal.reason == PMUSTALL_REASON_MEASUREMENT_LIMIT ||
			    (session->refusal.reason == PMUSTALL_REASON_WATCHDOG_OR_PERF &&
			     !is_rival(session, PMUSTALL_RIVAL_WATCHDOG));

		if (busy && !session->options->wait)
			return error_set(error, "%s (--wait queues)", error->text);
		if (!busy || signals_interruption())
			return -1;
		if (!polls)
			note_queue(session);
		polls = wait_to_retry(session, polls);
		if (threads_are_stale(&session->threads, &session->target) &&
		    session_configure(session, session->set, error))
			return -1;
	}
	return 0;
}

int session_start(struct session *session, struct error *error)
{
	if (session->set->nr_requests && take_turn(session, error))
		return -1;
	session->way_is_settled = true;
	session_announce_way(session);
	if (!session->set->nr_requests || session->ops != &module_ops)
		return 0;
	if (session->set->requests->source == PMUSTALL_SOURCE_COUNTER &&
	    session->machine.info.features & PMUSTALL_FEATURE_WATCHDOG_PAUSED)
		notes_add(session->options->notes, NOTE_INFO, "watchdog-paused",
			  "the NMI watchdog is paused until this measurement ends");
	for (unsigned int cpu = 0; cpu < session->machine.info.nr_cpus; cpu++)
		if (session->machine.cpus[cpu].taken_counters)
			notes_add(session->options->notes, NOTE_INFO, "counters-shared",
				  "another measurement has some of the counters; using the others");
	note_avoided(session, false);
	note_avoided(session, true);
	return 0;
}
