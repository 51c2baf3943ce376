// SPDX-License-Identifier: GPL-2.0
/* Opens the planned groups for each thread and CPU of the target, and reads them. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "measure/perf/perf.h"

/* Room for some fifty execs between two passes. */
#define EXEC_RING_BYTES (64U << 10)

static bool is_cgroup(const struct target *target)
{
	return target->kind == PMUSTALL_TARGET_CGROUP;
}

static pid_t pid_of(const struct target *target, pid_t thread)
{
	return is_cgroup(target) ? target->cgroup : thread;
}

static unsigned long flags_of(const struct target *target)
{
	return is_cgroup(target) ? PERF_FLAG_PID_CGROUP : 0;
}

static struct perf_event_attr attr_of(const struct measurement *measurement)
{
	struct perf_event_attr attr = perf_dummy();

	attr.inherit = measurement->target.nr_tasks &&
		       !(measurement->target.flags & PMUSTALL_CONFIG_NO_INHERIT);
	attr.enable_on_exec = target_is_command(&measurement->target);
	return attr;
}

static int open_clock(const struct measurement *measurement, pid_t thread, int cpu)
{
	const struct target *target = &measurement->target;
	const struct perf_event_attr attr = attr_of(measurement);

	return perf_open(&attr, pid_of(target, thread), cpu, -1, flags_of(target));
}

int perf_check_target(struct measurement *measurement, struct error *error)
{
	const struct target *target = &measurement->target;
	unsigned int cpu = 0;

	while (cpu + 1 < measurement->machine->info.nr_cpus &&
	       !measurement_has_cpu(measurement, cpu))
		cpu++;
	for (unsigned int i = 0; i < (target->nr_tasks ?: 1); i++) {
		int fd =
			open_clock(measurement, target->nr_tasks ? target->tasks[i] : -1, (int)cpu);

		/* A process outlives its first thread. */
		if (fd < 0 && fd != -ESRCH)
			return perf_refuse_open(measurement, -1, -fd, error);
		close(fd);
	}
	return 0;
}

static int open_member(struct perf_measurement *perf, const struct place *place,
		       const struct site *site, unsigned int member, pid_t thread)
{
	const struct target *target = &perf->measurement->target;
	const struct perf_plan *plan = place->plan;
	const struct pmustall_event *event = &plan->members[member];
	struct perf_event_attr attr = attr_of(perf->measurement);
	int leader = site->fds[plan->leaders[member]];

	attr.config = PERF_COUNT_SW_CPU_CLOCK;
	if (plan->pmu)
		perf_pmu_encode(plan->pmu, event_encoding(event, plan->core_type), &attr);
	attr.disabled = leader < 0;
	attr.enable_on_exec &= leader < 0 && (plan->slices[member] == ALWAYS ||
					      plan->slices[member] == *place->order);
	attr.exclude_user = !!(event->flags & PMUSTALL_EVENT_EXCLUDE_USER);
	attr.exclude_kernel = !!(event->flags & PMUSTALL_EVENT_EXCLUDE_KERNEL);
	attr.exclude_hv = attr.exclude_user || attr.exclude_kernel;
	attr.exclude_guest = !(target->flags & PMUSTALL_CONFIG_GUESTS);
	if (event->period || event->frequency)
		return perf_open_sampled(perf, plan->pmu, member, attr, pid_of(target, thread),
					 place->cpu, leader, flags_of(target));
	return perf_open(&attr, pid_of(target, thread), place->cpu, leader, flags_of(target));
}

/* Leaders open first, and then the events that others need beside them. */
static int rank_of(const struct perf_measurement *perf, const struct perf_plan *plan,
		   unsigned int member)
{
	if (plan->leaders[member] == member)
		return 0;
	return member >= perf->measurement->set->nr_requests ? 1 : 2;
}

/* Returns 0, or an errno with the member at fault in *@member. */
static int open_site(struct perf_measurement *perf, struct place *place, pid_t thread, int *member)
{
	const struct perf_plan *plan = place->plan;
	int clock = open_clock(perf->measurement, thread, place->cpu);
	struct site *site;

	*member = -1;
	if (clock < 0)
		return -clock;
	place->sites = array_grow(place->sites, place->nr_sites, sizeof(*site));
	site = &place->sites[place->nr_sites++];
	*site = (struct site){ clock, xcalloc(plan->nr, sizeof(*site->fds)) };
	memset(site->fds, -1, plan->nr * sizeof(*site->fds));
	for (int rank = 0; rank <= 2; rank++) {
		for (unsigned int i = 0; i < plan->nr; i++) {
			if (plan->slices[i] == ABSENT || rank_of(perf, plan, i) != rank)
				continue;
			*member = (int)i;
			site->fds[i] = open_member(perf, place, site, i, thread);
			if (site->fds[i] < 0)
				return -site->fds[i];
		}
	}
	return 0;
}

static int open_place(struct perf_measurement *perf, int cpu, const struct perf_plan *plan,
		      const struct threads *threads, struct error *error)
{
	struct perf_event_attr heartbeat = perf_dummy();
	struct place *place;

	heartbeat.disabled = 0;
	perf->places = array_grow(perf->places, perf->nr_places, sizeof(*place));
	place = &perf->places[perf->nr_places++];
	*place = (struct place){ cpu, plan };
	place->heartbeat = threads->nr ? -1 : perf_open(&heartbeat, -1, cpu, -1, 0);
	perf_rotation_init(perf, place);
	for (unsigned int i = 0; i < (threads->nr ?: 1); i++) {
		int member, code = open_site(perf, place, threads->nr ? threads->all[i].tid : -1,
					     &member);

		if (!code || code == ESRCH)
			continue;
		perf_refuse_open(perf->measurement,
				 member < (int)perf->measurement->set->nr_requests ? member : -1,
				 code, error);
		return code == EINVAL && member >= 0 && plan->leaders[member] != member ? 1 : -1;
	}
	return place->nr_sites ? 0 : perf_refuse_open(perf->measurement, -1, ESRCH, error);
}

/* A task's events on each CPU are copied at each of its forks, so one set serves where it can. */
static bool needs_each_cpu(const struct perf_measurement *perf)
{
	const struct measurement *measurement = perf->measurement;

	return !measurement->target.nr_tasks || measurement->target.cpus || measurement->by_cpu ||
	       perf->rings.all || measurement->machine->info.nr_core_types > 1;
}

static int open_places(struct perf_measurement *perf, const struct threads *threads,
		       struct error *error)
{
	struct measurement *measurement = perf->measurement;
	const struct machine *machine = measurement->machine;
	int result = 0;

	measurement->lumps_cpus = !needs_each_cpu(perf);
	if (measurement->lumps_cpus)
		return open_place(perf, -1, *perf->plans, threads, error);
	for (unsigned int cpu = 0; cpu < machine->info.nr_cpus && !result; cpu++)
		if (measurement_has_cpu(measurement, cpu))
			result = open_place(perf, (int)cpu,
					    perf->plans[machine->cpus[cpu].core_type], threads,
					    error);
	return result;
}

/* The kernel takes its events from a task at a set-user-ID exec, and tells only the side band. */
static void watch_execs(struct perf_measurement *perf, const struct threads *threads)
{
	perf->sideband = sideband_of_threads(threads, perf->measurement->machine, EXEC_RING_BYTES);
	if (!perf->sideband)
		notes_add(
			perf->measurement->notes, NOTE_WARNING, "no-side-band",
			"cannot watch for set-user-ID programs, which would be left out unnoticed (%s); raise ulimit -n and ulimit -l",
			strerror(errno));
}

/* A thread that is born before its parent has the events does not inherit them. */
static int open_tasks(struct perf_measurement *perf, struct threads *threads, struct error *error)
{
	const struct target *target = &perf->measurement->target;

	for (int attempt = 1;; attempt++) {
		int result = threads_list(threads, target, error) ?:
								    open_places(perf, threads, error);

		if (result || !threads_are_stale(threads, target))
			return result;
		if (attempt == THREAD_LISTINGS)
			break;
		perf_close_sites(perf);
	}
	notes_add(
		perf->measurement->notes, NOTE_WARNING, "new-threads",
		"a thread was created while the measurement was starting, and may be left out; with the module, or with -G, it would not be");
	return 0;
}

int perf_open_sites(struct perf_measurement *perf, struct error *error)
{
	const struct target *target = &perf->measurement->target;
	struct threads threads = { 0 };
	int result = target->nr_tasks ? open_tasks(perf, &threads, error) :
					open_places(perf, &threads, error);

	if (!result && threads.nr && !(target->flags & PMUSTALL_CONFIG_NO_INHERIT))
		watch_execs(perf, &threads);
	free(threads.all);
	return result;
}

void perf_close_sites(struct perf_measurement *perf)
{
	for_each_place(place, perf) {
		for_each_site(site, place) {
			for (unsigned int i = 0; i < place->plan->nr; i++)
				close(site->fds[i]);
			close(site->clock);
			free(site->fds);
		}
		close(place->heartbeat);
		free(place->sites);
		free(place->before);
	}
	free(perf->places);
	perf->places = NULL;
	perf->nr_places = 0;
	sideband_close(perf->sideband);
	perf->sideband = NULL;
}

void perf_switch_group(const struct place *place, unsigned int slice, bool on)
{
	const struct perf_plan *plan = place->plan;

	for (unsigned int i = 0; i < plan->nr; i++)
		if (plan->slices[i] == slice && plan->leaders[i] == i)
			for_each_site(site, place)
				ioctl(site->fds[i],
				      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* Groups are not read whole, which fails for good once a child has inherited a part of one. */
struct perf_reading perf_read_place(const struct place *place, int member)
{
	struct perf_reading sum = { 0 };

	for_each_site(site, place) {
		struct perf_reading one = perf_read(member < 0 ? site->clock : site->fds[member]);

		sum.count += one.count;
		sum.running += one.running;
		sum.lost += one.lost;
	}
	return sum;
}
