// SPDX-License-Identifier: GPL-2.0
/* Software counts, through perf_event_open(). */
#include <errno.h>
#include <linux/netlink.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "measure/software.h"
#include "measure/tsc.h"
#include "util/alloc.h"
#include "util/perf_rings.h"

/* Descriptors that the rest of the run needs, as for the output. */
#define SPARE_FDS 16

#define UEVENT_GROUP 1
#define UEVENT_ONLINE "online@/devices/system/cpu/cpu"

struct software_source {
	int fd; /* -1 once its event has failed */
	pid_t tid; /* -1 for any, and so the next */
	int cpu;
	unsigned int event;
	uint64_t reported;
};

struct software_counts {
	const struct session *session;
	struct software_source *sources;
	unsigned int nr_sources;
	const char **failures; /* for each event, why it is incomplete, or NULL */
	int hotplug; /* -1 for a task, whose events outlast a CPU */
	bool cpu_came_online; /* since the last read */
	pthread_mutex_t lock; /* between software_stop() and a change of the sources */
	bool running;
};

static const char *failure_reason(const struct target *target, int code)
{
	if (code == EMFILE || code == ENFILE)
		return "each thread and CPU takes a descriptor, and there are too few; raise ulimit -n";
	if ((code == EACCES || code == EPERM) && !target->nr_tasks)
		return "whole CPUs and cgroups need root, or kernel.perf_event_paranoid at 0";
	if (code == EACCES || code == EPERM)
		return "it needs root, or a task of your own and kernel.perf_event_paranoid at 1";
	if (target->kind == PMUSTALL_TARGET_CGROUP)
		return PERF_NO_CONTROLLER;
	return "the kernel does not offer this software event";
}

static bool is_clock(const struct event *event)
{
	return event_is_time(event) || (event->software && event->software->in_tsc_ticks);
}

/* The kernel accepts :u and :k on these, and then gives a number that is not of that mode. */
static const char *mode_refusal(const struct event *event)
{
	bool user_only = event->request.flags & PMUSTALL_EVENT_EXCLUDE_KERNEL;
	bool one_mode = user_only || event->request.flags & PMUSTALL_EVENT_EXCLUDE_USER;

	if (is_clock(event) && one_mode)
		return "the kernel's clocks do not tell user from kernel mode; leave out :u and :k, or count cycles";
	if (event->software && event->software->kernel_only && user_only)
		return "it happens only in the kernel; leave out :u";
	if (event->software && event->software->in_tsc_ticks && !tsc_ticks_per_ns())
		return "this machine has no time-stamp counter";
	return NULL;
}

static bool is_counted(const struct software_counts *software, unsigned int index)
{
	const struct event *event = &software->session->set->events[index];

	return event->software && !mode_refusal(event) && !software->failures[index];
}

/* A part of an event is no count, and the other events may need its descriptors. */
static void give_up(struct software_counts *software, unsigned int index, const char *reason)
{
	software->failures[index] = reason;
	for (unsigned int i = 0; i < software->nr_sources; i++) {
		if (software->sources[i].event == index) {
			close(software->sources[i].fd);
			software->sources[i].fd = -1;
		}
	}
}

/* Returns 0 or an errno. */
static int open_source(struct software_counts *software, unsigned int index, pid_t tid, int cpu)
{
	const struct event *event = &software->session->set->events[index];
	const struct target *target = &software->session->target;
	struct perf_event_attr attr = perf_dummy();
	bool is_cgroup = target->kind == PMUSTALL_TARGET_CGROUP;
	int fd;

	attr.config = event->software->perf_config;
	attr.disabled = !software->running;
	attr.enable_on_exec = target_is_command(target);
	attr.inherit = tid > 0;
	attr.exclude_user = !!(event->request.flags & PMUSTALL_EVENT_EXCLUDE_USER);
	/* The clocks ignore this, but an ordinary user may have to set it. */
	attr.exclude_kernel = is_clock(event) ||
			      event->request.flags & PMUSTALL_EVENT_EXCLUDE_KERNEL;
	fd = perf_open(&attr, is_cgroup ? target->cgroup : tid, cpu, -1,
		       is_cgroup ? PERF_FLAG_PID_CGROUP : 0);
	/* A thread that has just exited, or a CPU that is offline, has nothing to count. */
	if (fd < 0)
		return fd == -ESRCH || fd == -ENODEV ? 0 : -fd;
	if (fd >= getdtablesize() - SPARE_FDS) {
		close(fd);
		return EMFILE;
	}
	software->sources =
		array_grow(software->sources, software->nr_sources, sizeof(*software->sources));
	software->sources[software->nr_sources++] =
		(struct software_source){ fd, tid, cpu, index, 0 };
	return 0;
}

static unsigned int last_counted(const struct software_counts *software)
{
	unsigned int index = software->session->set->nr - 1;

	while (!is_counted(software, index))
		index--;
	return index;
}

/* @tid is -1 for whatever runs, and @cpu for anywhere. */
static void open_events(struct software_counts *software, pid_t tid, int cpu)
{
	for (unsigned int i = 0; i < software->session->set->nr; i++) {
		int code;

		/* Where descriptors are short, the events that were named first get them. */
		while (is_counted(software, i) && (code = open_source(software, i, tid, cpu)))
			give_up(software, code == EMFILE ? last_counted(software) : i,
				failure_reason(&software->session->target, code));
	}
}

static void open_task(struct software_counts *software, pid_t tid)
{
	const struct session *session = software->session;
	bool each_cpu = tid < 0 || session->target.cpus || session->by_cpu;

	if (!each_cpu)
		open_events(software, tid, -1);
	for (unsigned int cpu = 0; each_cpu && cpu < session->machine.info.nr_cpus; cpu++)
		if (target_has_cpu(&session->target, cpu))
			open_events(software, tid, (int)cpu);
}

/* The list is taken first: a thread that is born later inherits, and would count twice. */
static void open_threads(struct software_counts *software)
{
	const struct session *session = software->session;
	struct threads listed = { 0 };
	const struct threads *threads = session->threads.nr ? &session->threads : &listed;
	struct error ignored;

	if (!threads->nr && threads_list(&listed, &session->target, &ignored))
		for (unsigned int i = 0; i < session->set->nr; i++)
			if (is_counted(software, i))
				give_up(software, i, "/proc does not list the process's threads");
	for (unsigned int i = 0; i < threads->nr; i++)
		open_task(software, threads->all[i].tid);
	free(listed.all);
}

/* The kernel announces a CPU that comes online with a uevent. Returns -1 if we cannot hear those. */
static int listen_to_uevents(void)
{
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = UEVENT_GROUP };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			NETLINK_KOBJECT_UEVENT);

	if (fd >= 0 && bind(fd, (const void *)&address, sizeof(address))) {
		close(fd);
		return -1;
	}
	return fd;
}

struct software_counts *software_open(const struct session *session)
{
	struct software_counts *software = xcalloc(1, sizeof(*software));
	const struct target *target = &session->target;

	software->session = session;
	software->failures = xcalloc(session->set->nr, sizeof(*software->failures));
	software->hotplug = target->nr_tasks ? -1 : listen_to_uevents();
	pthread_mutex_init(&software->lock, NULL);
	if (target->nr_tasks && !target_is_command(target))
		open_threads(software);
	else
		open_task(software, target->nr_tasks ? *target->tasks : -1);
	return software;
}

bool software_start(struct software_counts *software)
{
	software->running = true;
	for (unsigned int i = 0; i < software->nr_sources; i++)
		ioctl(software->sources[i].fd, PERF_EVENT_IOC_ENABLE, 0);
	return software->nr_sources;
}

void software_stop(struct software_counts *software)
{
	pthread_mutex_lock(&software->lock);
	software->running = false;
	for (unsigned int i = 0; i < software->nr_sources; i++)
		ioctl(software->sources[i].fd, PERF_EVENT_IOC_DISABLE, 0);
	pthread_mutex_unlock(&software->lock);
}

int software_hotplug_fd(const struct software_counts *software)
{
	return software->hotplug;
}

void software_follow_hotplug(struct software_counts *software)
{
	char message[64] = "";

	while (read(software->hotplug, message, sizeof(message) - 1) > 0)
		if (!strncmp(message, UEVENT_ONLINE, strlen(UEVENT_ONLINE)))
			software_rejoin_cpu(software,
					    strtoul(message + strlen(UEVENT_ONLINE), NULL, 10));
}

void software_rejoin_cpu(struct software_counts *software, unsigned int cpu)
{
	const struct session *session = software->session;

	if (session->target.nr_tasks || !software->nr_sources ||
	    cpu >= session->machine.info.nr_cpus || !target_has_cpu(&session->target, cpu))
		return;
	pthread_mutex_lock(&software->lock);
	/* The old ones keep what they have counted. They still run if we are told twice. */
	for (unsigned int i = 0; i < software->nr_sources; i++)
		if (software->sources[i].cpu == (int)cpu)
			ioctl(software->sources[i].fd, PERF_EVENT_IOC_DISABLE, 0);
	open_events(software, -1, (int)cpu);
	pthread_mutex_unlock(&software->lock);
	software->cpu_came_online = true;
}

void software_close(struct software_counts *software)
{
	if (!software)
		return;
	for (unsigned int i = 0; i < software->nr_sources; i++)
		close(software->sources[i].fd);
	close(software->hotplug);
	free(software->failures);
	free(software->sources);
	free(software);
}

static void read_source(const struct session *session, struct software_source *source,
			struct count_table *table)
{
	struct count count;
	uint64_t total = perf_read(source->fd).count;

	if (source->fd < 0)
		return;
	count = count_exact((double)(total - source->reported));
	if (session->set->events[source->event].software->in_tsc_ticks)
		count = count_exact(round(count.value * tsc_ticks_per_ns()));
	source->reported = total;
	count_add(&table->total.counts[source->event], &count);
	if (session->threads.nr)
		count_add(&count_table_thread(table, source->tid, "")->counts[source->event],
			  &count);
	if (source->cpu >= 0 &&
	    (total || !session->target.nr_tasks || session->measured[source->cpu]))
		count_add(&count_table_cpu(table, source->cpu)->counts[source->event], &count);
}

void software_read(struct software_counts *software, struct count_table *table)
{
	for (unsigned int i = 0; i < software->nr_sources; i++)
		read_source(software->session, &software->sources[i], table);
	for (unsigned int i = 0; i < software->session->set->nr; i++) {
		const char *refusal = mode_refusal(&software->session->set->events[i]);

		if (refusal)
			table->total.counts[i] = count_missing(COUNT_UNSUPPORTED, refusal);
		else if (software->failures[i])
			table->total.counts[i] =
				count_missing(COUNT_NOT_COUNTED, software->failures[i]);
	}
	if (software->cpu_came_online)
		notes_add(
			&table->warnings, NOTE_WARNING, "cpu-online",
			"A CPU came online. Software events leave out its first moments, before the kernel announced it.");
	software->cpu_came_online = false;
}
