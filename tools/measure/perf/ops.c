// SPDX-License-Identifier: GPL-2.0
/* The life of a measurement through perf events, and its counts. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "measure/perf/perf.h"
#include "measure/session.h"

/* Less of the target's time than this in all turns together, and someone else had the counters. */
#define LEAST_COVERED 0.9

static void release(struct perf_measurement *perf)
{
	perf_close_sites(perf);
	perf_samples_close(perf);
	hash_clear(&perf->execs, NULL);
	close(perf->timer);
	perf->timer = -1;
}

static void perf_close(struct measurement *measurement)
{
	struct perf_measurement *perf = measurement->private;

	if (!perf)
		return;
	release(perf);
	for (unsigned int type = 0; type < PMUSTALL_MAX_CORE_TYPES; type++)
		free(perf->plans[type]);
	free(perf);
	close(measurement->fd);
	measurement->private = NULL;
	measurement->fd = -1;
}

/* Each type of core is tried on one CPU: this one if it will do, as that takes no migration. */
static void find_taken(const struct measurement *measurement, bool look)
{
	struct machine *machine = measurement->machine;
	unsigned int first = MAX(sched_getcpu(), 0), tried = 0;
	uint64_t left[PMUSTALL_MAX_CORE_TYPES];

	for (unsigned int i = 0; i < machine->info.nr_cpus; i++) {
		unsigned int cpu = (first + i) % machine->info.nr_cpus;
		struct pmustall_cpu_info *info = &machine->cpus[cpu];

		info->taken_counters = 0;
		if (!look || !measurement_has_cpu(measurement, cpu))
			continue;
		if (!(tried >> info->core_type & 1))
			left[info->core_type] = perf_pmu_free_counters(machine, cpu);
		tried |= 1U << info->core_type;
		info->taken_counters = info->counters & ~left[info->core_type];
	}
}

static int perf_check(struct measurement *measurement, struct error *error)
{
	struct perf_measurement *perf = xcalloc(1, sizeof(*perf));

	*perf = (struct perf_measurement){ measurement, .timer = -1 };
	pthread_mutex_init(&perf->lock, NULL);
	measurement->refusal = (struct pmustall_refusal){ 0 };
	measurement->private = perf;
	measurement->fd = epoll_create1(EPOLL_CLOEXEC);
	find_taken(measurement, false);
	if (!perf_check_target(measurement, error) && !perf_plan(perf, 0, error))
		return 0;
	perf_close(measurement);
	return -1;
}

/* The events fit an empty PMU, or the measurement would not have opened. */
static int refuse_taken(struct measurement *measurement, struct error *error)
{
	measurement->refusal.reason = PMUSTALL_REASON_OWNED;
	return error_set(
		error,
		"the NMI watchdog, perf or the module has counters that this needs; 'pmustall-read doctor' helps to find who");
}

/* The kernel knows of limits on events that we do not. Fewer at a time get around most. */
static int open_groups(struct perf_measurement *perf, struct error *error)
{
	int result = 1;

	for (unsigned int spare = 0; result > 0 && spare < PMUSTALL_COUNTER_FIXED; spare++) {
		perf_close_sites(perf);
		if (perf_plan(perf, spare, error))
			return spare ? -1 : refuse_taken(perf->measurement, error);
		result = perf_open_sites(perf, error);
	}
	return result;
}

static void wake_on(const struct measurement *measurement, int fd)
{
	epoll_ctl(measurement->fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN });
}

/* The clocks go on last and off first, so an event that kept its counter has all their time. */
static void switch_all(const struct perf_measurement *perf, bool on)
{
	for_each_place(place, perf) {
		for_each_site(site, place)
			if (!on)
				ioctl(site->clock, PERF_EVENT_IOC_DISABLE, 0);
		perf_switch_group(place, ALWAYS, on);
		perf_switch_group(place, place->order[place->turn], on);
		for_each_site(site, place)
			if (on)
				ioctl(site->clock, PERF_EVENT_IOC_ENABLE, 0);
	}
}

static int perf_start(struct measurement *measurement, struct error *error)
{
	struct perf_measurement *perf = measurement->private;
	const struct pmustall_event *first = measurement->set->requests;
	int failure;

	release(perf);
	find_taken(measurement, first->source == PMUSTALL_SOURCE_COUNTER);
	if (((first->period || first->frequency) && perf_samples_open(perf, error)) ||
	    open_groups(perf, error))
		return -1;
	failure = perf_rotation_start(perf);
	if (failure)
		return perf_refuse_open(measurement, -1, failure, error);
	wake_on(measurement, perf->timer);
	wake_on(measurement, perf->rings.all ? perf->rings.epoll : -1);
	wake_on(measurement, perf->sideband ? sideband_fd(perf->sideband) : -1);
	measurement->refusal = (struct pmustall_refusal){ 0 };
	perf->running = true;
	if (!target_is_command(&measurement->target))
		switch_all(perf, true);
	return 0;
}

static void perf_stop(struct measurement *measurement)
{
	struct perf_measurement *perf = measurement->private;

	pthread_mutex_lock(&perf->lock);
	switch_all(perf, false);
	perf->running = false;
	pthread_mutex_unlock(&perf->lock);
}

static void add_place(const struct place *place, struct pmustall_count *counts, unsigned int nr)
{
	uint64_t enabled = perf_read_place(place, -1).running;

	for (unsigned int i = 0; i < nr; i++) {
		struct perf_reading reading = perf_read_place(place, (int)i);

		if (place->plan->slices[i] == ABSENT) {
			counts[i].flags |= enabled ? PMUSTALL_COUNT_PARTIAL : 0;
			continue;
		}
		counts[i].count += reading.count;
		counts[i].enabled += enabled;
		counts[i].running += MIN(reading.running, enabled);
		counts[i].lost += reading.lost;
		counts[i].flags &= ~PMUSTALL_COUNT_UNSUPPORTED;
		counts[i].flags |= reading.running < enabled ? PMUSTALL_COUNT_MULTIPLEXED : 0;
	}
}

static bool is_alive(const struct place *place)
{
	uint64_t before = perf_read(place->heartbeat).enabled;

	return place->heartbeat < 0 || perf_read(place->heartbeat).enabled > before;
}

/* The kernel drops a CPU's events when it goes offline, also for a suspend. */
static bool lacks_a_cpu(const struct perf_measurement *perf)
{
	const struct measurement *measurement = perf->measurement;
	unsigned int nr_cpus = measurement->machine->info.nr_cpus;
	bool *unmeasured, any = false;

	if (measurement->lumps_cpus)
		return false;
	unmeasured = proc_read_cpus(PROC_ONLINE_CPUS, nr_cpus);
	for_each_place(place, perf)
		if (unmeasured && is_alive(place))
			unmeasured[place->cpu] = false;
	for (unsigned int cpu = 0; unmeasured && cpu < nr_cpus; cpu++)
		any |= unmeasured[cpu] && target_has_cpu(&measurement->target, cpu);
	free(unmeasured);
	return any;
}

static int perf_read_counts(const struct measurement *measurement, int cpu,
			    struct pmustall_count *counts, struct error *error)
{
	struct perf_measurement *perf = measurement->private;
	unsigned int nr = measurement->set->nr_requests;
	bool all = cpu == PMUSTALL_ALL_CPUS;

	for (unsigned int i = 0; i < nr; i++)
		counts[i] = (struct pmustall_count){ .flags = PMUSTALL_COUNT_UNSUPPORTED };
	for_each_place(place, perf)
		if (all || cpu == MAX(place->cpu, 0))
			add_place(place, counts, nr);
	perf->invalidations += all && lacks_a_cpu(perf);
	for (unsigned int i = 0; all && i < nr; i++) {
		counts[i].samples = perf->delivered[i] + counts[i].lost;
		counts[i].invalidations = perf->invalidations;
		if (perf->invalidations)
			counts[i].flags |= PMUSTALL_COUNT_INCOMPLETE | PMUSTALL_COUNT_INVALID;
	}
	return 0;
}

static bool was_displaced(const struct place *place)
{
	const struct perf_plan *plan = place->plan;
	uint64_t enabled = perf_read_place(place, -1).running, in_turns = 0;

	for (unsigned int i = 0; i < plan->nr; i++) {
		if (plan->leaders[i] != i || plan->slices[i] == ABSENT)
			continue;
		if (plan->slices[i] != ALWAYS)
			in_turns += perf_read_place(place, (int)i).running;
		else if (perf_read_place(place, (int)i).running < enabled)
			return true;
	}
	return plan->nr_slices && (double)in_turns < LEAST_COVERED * (double)enabled;
}

static const char *perf_why_no_interval(const struct measurement *measurement)
{
	const struct perf_measurement *perf = measurement->private;

	if (measurement->target.kind == PMUSTALL_TARGET_CPUS)
		return "whole CPUs take turns by the clock, idle or not, and the turns' own work is counted, so there is no interval; the module gives one";
	for_each_place(place, perf)
		if (was_displaced(place))
			return "the events were off the counters for some of the time, as when other perf events have them, so there is no interval";
	return NULL;
}

struct exec_watch {
	struct hash_table *execs;
	struct pmustall_notice unfollowed; /* its kind is 0 unless there is such a task */
};

/* An exec maps its program. A task that "exits" before that has had its events taken away. */
static void follow_exec(void *data, struct pmustall_record header, const void *from)
{
	const struct perf_event_header *record = from;
	uint32_t pid = *(const uint32_t *)(record + 1);
	struct exec_watch *watch = data;

	if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		hash_set(watch->execs, pid, 0, watch->execs);
	if ((record->type != PERF_RECORD_MMAP2 && record->type != PERF_RECORD_EXIT) ||
	    !hash_get(watch->execs, pid, 0))
		return;
	hash_remove(watch->execs, pid, 0);
	header.type = PMUSTALL_RECORD_NOTICE;
	header.size = sizeof(watch->unfollowed);
	if (record->type == PERF_RECORD_EXIT)
		watch->unfollowed =
			(struct pmustall_notice){ header, PMUSTALL_NOTICE_UNFOLLOWED, pid };
}

static int perf_drain(const struct measurement *measurement, pmustall_skim_fn skim,
		      pmustall_visit_fn visit, void *data, struct error *error)
{
	struct perf_measurement *perf = measurement->private;
	struct exec_watch watch = { &perf->execs };

	if (perf_rotate(perf, visit, data) || perf_drain_samples(perf, visit, data))
		return -1;
	/* A map that was lost would look the same. */
	if (perf->sideband && sideband_drain(perf->sideband, session_now(), follow_exec, &watch)) {
		hash_clear(&perf->execs, NULL);
		return 0;
	}
	return watch.unfollowed.kind ? visit(&watch.unfollowed.header, data) : 0;
}

const struct measurement_ops perf_ops = {
	.name = "perf",
	.misses_ends = true,
	.describe = perf_describe,
	.open = perf_check,
	.start = perf_start,
	.stop = perf_stop,
	.read = perf_read_counts,
	.why_no_interval = perf_why_no_interval,
	.drain = perf_drain,
	.close = perf_close,
};
