// SPDX-License-Identifier: GPL-2.0
/* Software counts, through perf_event_open(). */
#include <dirent.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "counts/software.h"
#include "util/alloc.h"

static const unsigned int perf_configs[] = {
	[SOFTWARE_TASK_CLOCK] = PERF_COUNT_SW_TASK_CLOCK,
	[SOFTWARE_CPU_CLOCK] = PERF_COUNT_SW_CPU_CLOCK,
	[SOFTWARE_CONTEXT_SWITCHES] = PERF_COUNT_SW_CONTEXT_SWITCHES,
	[SOFTWARE_CPU_MIGRATIONS] = PERF_COUNT_SW_CPU_MIGRATIONS,
	[SOFTWARE_PAGE_FAULTS] = PERF_COUNT_SW_PAGE_FAULTS,
	[SOFTWARE_MINOR_FAULTS] = PERF_COUNT_SW_PAGE_FAULTS_MIN,
	[SOFTWARE_MAJOR_FAULTS] = PERF_COUNT_SW_PAGE_FAULTS_MAJ,
};

struct source {
	int fd;
	int cpu; /* -1 for any */
	unsigned int event;
	uint64_t reported;
};

struct software_counts {
	const struct session *session;
	const struct live_request *request;
	struct source *sources;
	unsigned int nr_sources;
	const char **failures; /* for each event, why it is incomplete, or NULL */
	struct rlimit file_limit;
};

static const char *failure_reason(int code)
{
	if (code == EMFILE || code == ENFILE)
		return "each thread and CPU takes a descriptor, and there are too few; raise ulimit -n";
	if (code == EACCES || code == EPERM)
		return "the kernel does not permit its software events; run as root";
	return "the kernel does not offer this software event";
}

static void open_source(struct software_counts *software, unsigned int index, pid_t tid, int cpu)
{
	const struct live_event *event = &software->request->events[index];
	bool on_exec = software->session->config.flags & PMUSTALL_CONFIG_ON_EXEC;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = perf_configs[event->software],
		.disabled = on_exec,
		.enable_on_exec = on_exec,
		.inherit = tid > 0,
		.exclude_user = !!(event->event.flags & PMUSTALL_EVENT_EXCLUDE_USER),
		.exclude_kernel = !!(event->event.flags & PMUSTALL_EVENT_EXCLUDE_KERNEL),
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0) {
		/* A thread that has just exited has nothing left to count. */
		if (errno != ESRCH)
			software->failures[index] = failure_reason(errno);
		return;
	}
	software->sources =
		array_grow(software->sources, software->nr_sources, sizeof(*software->sources));
	software->sources[software->nr_sources++] = (struct source){ fd, cpu, index, 0 };
}

/* @tid is -1 for whatever runs. */
static void open_task(struct software_counts *software, pid_t tid)
{
	const struct session *session = software->session;
	bool each_cpu = tid < 0 || session->target->cpu_list || software->request->by_cpu;

	for (unsigned int i = 0; i < software->request->nr_events; i++) {
		if (!software->request->events[i].software)
			continue;
		if (!each_cpu)
			open_source(software, i, tid, -1);
		for (unsigned int cpu = 0; each_cpu && cpu < session->info.nr_cpus; cpu++)
			if (session->measured[cpu])
				open_source(software, i, tid, (int)cpu);
	}
}

/* The list is taken first: a thread that is born later inherits, and would count twice. */
static void open_threads(struct software_counts *software, pid_t pid)
{
	char *path = xasprintf("/proc/%d/task", pid);
	struct dirent **threads = NULL;
	int nr = scandir(path, &threads, NULL, NULL);

	for (int i = 0; i < nr; i++) {
		pid_t tid = (pid_t)strtol(threads[i]->d_name, NULL, 10);

		if (tid > 0)
			open_task(software, tid);
		free(threads[i]);
	}
	free(threads);
	free(path);
}

struct software_counts *software_open(const struct session *session,
				      const struct live_request *request)
{
	struct software_counts *software = xcalloc(1, sizeof(*software));
	struct rlimit raised;

	software->session = session;
	software->request = request;
	software->failures = xcalloc(request->nr_events, sizeof(*software->failures));
	getrlimit(RLIMIT_NOFILE, &software->file_limit);
	raised = software->file_limit;
	raised.rlim_cur = raised.rlim_max;
	setrlimit(RLIMIT_NOFILE, &raised);
	if (session->target->pid && !session->target->thread)
		open_threads(software, session->pid);
	else
		open_task(software, session->pid ?: -1);
	return software;
}

void software_stop(struct software_counts *software)
{
	for (unsigned int i = 0; i < software->nr_sources; i++)
		ioctl(software->sources[i].fd, PERF_EVENT_IOC_DISABLE, 0);
}

void software_close(struct software_counts *software)
{
	if (!software)
		return;
	for (unsigned int i = 0; i < software->nr_sources; i++)
		close(software->sources[i].fd);
	/* The next run's command must not inherit the raised limit. */
	setrlimit(RLIMIT_NOFILE, &software->file_limit);
	free(software->failures);
	free(software->sources);
	free(software);
}

void software_read(struct software_counts *software, struct count_table *table)
{
	for (unsigned int i = 0; i < software->nr_sources; i++) {
		struct source *source = &software->sources[i];
		uint64_t total;
		struct count count;

		if (software->failures[source->event] ||
		    read(source->fd, &total, sizeof(total)) != sizeof(total))
			continue;
		count = count_exact((double)(total - source->reported));
		source->reported = total;
		count_add(&table->total.counts[source->event], &count);
		if (source->cpu >= 0)
			count_add(&count_table_cpu(table, source->cpu)->counts[source->event],
				  &count);
	}
	for (unsigned int i = 0; i < software->request->nr_events; i++)
		if (software->failures[i])
			table->total.counts[i] =
				count_missing(COUNT_NOT_COUNTED, software->failures[i]);
}
