// SPDX-License-Identifier: GPL-2.0
/* Describes the machine and the measurement in a new trace. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "measure/recorder.h"
#include "util/alloc.h"
#include "util/procfs.h"

/* The kernel's, which a 32-bit reader's may not be. */
static uint32_t machine_of(const struct utsname *system)
{
	if (!strcmp(system->machine, "x86_64"))
		return EM_X86_64;
	if (!strcmp(system->machine, "aarch64"))
		return EM_AARCH64;
	return strncmp(system->machine, "arm", 3) ? EM_NONE : EM_ARM;
}

static uint32_t backend_of(const struct session *session, const struct pmustall_event *event)
{
	if (event->source == PMUSTALL_SOURCE_CLOCK)
		return PMUSTALL_BACKEND_CLOCK;
	return event->source == PMUSTALL_SOURCE_IBS_OP ? PMUSTALL_BACKEND_IBS :
							 session->machine.info.backend;
}

/* Free it. */
static char *cpus_of_type(const struct machine *machine, unsigned int type)
{
	char *list = NULL;

	for (unsigned int cpu = 0; cpu < machine->info.nr_cpus; cpu++)
		if (machine->cpus[cpu].core_id && machine->cpus[cpu].core_type == type)
			list_append(&list, ",", "%u", cpu);
	return list;
}

struct trace_writer *record_begin_trace(int fd, const char *name, const struct session *session,
					char *const *argv)
{
	const struct event_set *set = session->set;
	static const char recorder[] = "pmustall-read " PMUSTALL_VERSION;
	char *command = xstrdup("pmustall-read");
	time_t now = time(NULL);
	struct proc_text boot_id = proc_read("/proc/sys/kernel/random/boot_id");
	char date[32];
	struct trace_writer *writer;
	struct utsname system;
	struct trace_info info = {
		.backend = backend_of(session, set->requests),
		.nr_cpus = session->machine.info.nr_cpus,
		.nr_events = set->nr,
		.config_flags = set->flags | session->target.flags,
		.target = session->target.kind,
		.properties = {
			[TRACE_HOST] = system.nodename,
			[TRACE_RELEASE] = system.release,
			[TRACE_CPU_MODEL] = set->model->name,
			[TRACE_TOPDOWN] = set->topdown_model,
			[TRACE_DATE] = date,
			[TRACE_RECORDER] = recorder,
			[TRACE_VIA] = session->ops->name,
		},
	};

	if (session->ops == &perf_ops)
		info.config_flags &= ~PMUSTALL_CONFIG_IDLE;
	for (; *argv; argv++)
		list_append(&command, " ", "%s", *argv);
	info.properties[TRACE_COMMAND] = command;
	uname(&system);
	info.machine = machine_of(&system);
	strftime(date, sizeof(date), "%FT%TZ", gmtime(&now));
	if (boot_id.found)
		info.properties[TRACE_BOOT_ID] = boot_id.text;
	for (uint32_t i = 0; i < info.nr_events; i++)
		info.events[i] = (struct trace_event){ set->events[i].name, set->requests[i],
						       set->events[i].kind, true };
	for (unsigned int type = 0; type < set->model->nr_core_types; type++) {
		info.core_types[type].name = set->model->core_types[type].name;
		if (set->model->nr_core_types > 1)
			info.core_types[type].cpus = cpus_of_type(&session->machine, type);
	}
	writer = trace_writer_new(fd, name, &info);
	for (unsigned int type = 0; type < set->model->nr_core_types; type++)
		free((char *)info.core_types[type].cpus);
	free(command);
	return writer;
}
