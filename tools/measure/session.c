// SPDX-License-Identifier: GPL-2.0
/* Opening, configuring and closing a session. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "measure/cpulist.h"
#include "measure/private.h"
#include "measure/watcher.h"
#include "util/alloc.h"
#include "util/file.h"

/* What our time namespace adds to the kernel's clock: "monotonic SECONDS NANOSECONDS". */
static int64_t clock_offset;

static void read_clock_offset(void)
{
	struct file_line line = file_first_line("/proc/self/timens_offsets");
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

void session_say_nothing(const char *format, ...)
{
}

static int open_device(struct pmustall **handle, struct error *error)
{
	int code = pmustall_open(handle);

	if (!code)
		return 0;
	pmustall_describe_error(NULL, code, error->text, sizeof(error->text));
	return -1;
}

static int first_with_counters(const struct session *session)
{
	for (unsigned int cpu = 0; cpu < session->info.nr_cpus; cpu++)
		if (session->cpus[cpu].online && session->cpus[cpu].counters)
			return (int)cpu;
	return -1;
}

int session_refused(const struct session *session, int code, struct error *error)
{
	const struct pmustall_refusal *refusal = pmustall_last_refusal(session->handle);
	char text[512];

	pmustall_describe_error(session->handle, code, text, sizeof(text));
	if (refusal->reason == PMUSTALL_REASON_NO_PMU && refusal->cpu >= 0 &&
	    !session->cpus[refusal->cpu].counters && first_with_counters(session) >= 0)
		return error_set(
			error,
			"CPU %d has no performance counters that this kernel can use; measure CPUs that have, such as -C %d ('pmustall-read doctor' shows all), or sample time with the event cpu-clock",
			refusal->cpu, first_with_counters(session));
	if (refusal->reason == PMUSTALL_REASON_NO_TASK)
		return error_set(error, "%d: %s", session->pid, text);
	if (refusal->reason && (unsigned int)refusal->event < session->config.nr_events)
		return error_set(error, "%s: %s", session->private->names[refusal->event], text);
	return error_set(error, "%s", text);
}

int session_read_cpus(struct session *session, struct error *error)
{
	for (unsigned int cpu = 0; cpu < session->info.nr_cpus; cpu++) {
		struct pmustall_cpu_info *info = &session->cpus[cpu];
		int code;

		*info = (struct pmustall_cpu_info){ .size = sizeof(*info), .cpu = cpu };
		code = pmustall_get_cpu_info(session->handle, info);
		if (code)
			return error_set(error, "the module does not describe CPU %u: %s", cpu,
					 strerror(-code));
	}
	return 0;
}

static int no_such_cpu(unsigned int cpu, struct error *error)
{
	return error_set(error,
			 "CPU %u is offline or does not exist; see /sys/devices/system/cpu/online",
			 cpu);
}

static int choose_cpus(struct session *session, struct error *error)
{
	unsigned int nr = session->info.nr_cpus, highest;

	if (!session->target->cpu_list) {
		for (unsigned int cpu = 0; cpu < nr; cpu++)
			session->measured[cpu] = session->cpus[cpu].online;
		return 0;
	}
	highest = cpulist_parse(session->target->cpu_list, session->measured, nr);
	if (highest >= nr)
		return no_such_cpu(highest, error);
	session->private->cpu_mask = xcalloc((nr + 7) / 8, 1);
	for (unsigned int cpu = 0; cpu < nr; cpu++) {
		if (session->measured[cpu] && !session->cpus[cpu].online)
			return no_such_cpu(cpu, error);
		session->private->cpu_mask[cpu / 8] |= session->measured[cpu] << cpu % 8;
	}
	return 0;
}

void session_only_cpu(struct session *session, unsigned int cpu)
{
	free(session->private->cpu_mask);
	session->private->cpu_mask = xcalloc((session->info.nr_cpus + 7) / 8, 1);
	session->private->cpu_mask[cpu / 8] = 1 << cpu % 8;
}

static int survey(struct session *session, struct error *error)
{
	int code;

	session->info.size = sizeof(session->info);
	code = pmustall_get_info(session->handle, &session->info);
	if (code)
		return error_set(error,
				 "%s does not answer as pmustall does (%s); reload the module",
				 PMUSTALL_DEVICE, strerror(-code));
	session->cpus = xcalloc(session->info.nr_cpus, sizeof(*session->cpus));
	session->measured = xcalloc(session->info.nr_cpus, sizeof(*session->measured));
	return session_read_cpus(session, error) ?: choose_cpus(session, error);
}

struct session *session_open(const struct target_options *target, struct error *error)
{
	struct session *session = xcalloc(1, sizeof(*session));

	session->target = target;
	session->private = xcalloc(1, sizeof(*session->private));
	session->skid = &session->private->skid;
	read_clock_offset();
	if (open_device(&session->handle, error) || survey(session, error)) {
		session_close(session, 0);
		return NULL;
	}
	return session;
}

/* A file is configured once, so a second configuration needs another. */
static int reopen_device(struct session *session, struct error *error)
{
	struct pmustall *fresh;

	if (open_device(&fresh, error))
		return -1;
	pmustall_close(session->handle);
	session->handle = fresh;
	session->private->configured = false;
	return 0;
}

static void aim(struct session *session)
{
	const struct target_options *target = session->target;
	struct pmustall_config *config = &session->config;

	if (target_is_cpus(target)) {
		config->target = PMUSTALL_TARGET_CPUS;
	} else if (target->pid) {
		config->target = target->thread ? PMUSTALL_TARGET_THREAD : PMUSTALL_TARGET_PROCESS;
		config->pid = target->pid;
	} else {
		config->target = PMUSTALL_TARGET_PROCESS;
		config->pid = session->private->child.pid;
		config->flags |= PMUSTALL_CONFIG_ON_EXEC;
	}
	if (session->private->cpu_mask) {
		config->cpus = (uintptr_t)session->private->cpu_mask;
		config->cpus_size = (session->info.nr_cpus + 7) / 8;
	}
	session->pid = config->pid;
}

static int hold_command(struct session *session, struct error *error)
{
	const struct target_options *target = session->target;

	if (child_hold(&session->private->child, target->command, target->user,
		       pmustall_fd(session->handle), error))
		return -1;
	witness_start(&session->private->witness);
	return 0;
}

int session_configure(struct session *session, const struct session_request *request,
		      struct error *error)
{
	const struct target_options *target = session->target;
	struct session_private *private = session->private;
	int code;

	if (private->configured && reopen_device(session, error))
		return -1;
	if (target->command && !private->child.pid && hold_command(session, error))
		return -1;
	private->names = request->names;
	private->measure_skid = request->measure_skid;
	session->config = (struct pmustall_config){
		.size = sizeof(session->config),
		.flags = request->flags | (target->guests ? PMUSTALL_CONFIG_GUESTS : 0),
		.events = (uintptr_t)request->events,
		.nr_events = request->nr_events,
		.event_size = sizeof(*request->events),
		.ring_bytes = target->ring_bytes ?: request->ring_bytes,
		.watermark = request->watermark,
		.max_stack = request->max_stack,
	};
	aim(session);
	if (!request->nr_events && target->pid && kill(target->pid, 0) && errno == ESRCH)
		return error_set(error, "%d: no such task is running; check the pid", target->pid);
	if (!request->nr_events)
		return 0;
	code = pmustall_configure(session->handle, &session->config);
	if (code)
		return session_refused(session, code, error);
	private->configured = true;
	return 0;
}

int session_close(struct session *session, int status)
{
	if (!session)
		return status;
	session_stop(session);
	pmustall_close(session->handle);
	if (session->private->watcher)
		watcher_close(session->private->watcher);
	child_dismiss(&session->private->child);
	witness_stop(&session->private->witness);
	status = session->private->child.status ?: status;
	free(session->private->cpu_mask);
	free(session->private);
	free(session->measured);
	free(session->cpus);
	free(session);
	return status;
}
