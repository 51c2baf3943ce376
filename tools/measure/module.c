// SPDX-License-Identifier: GPL-2.0
/* The only file of the reader that opens /dev/pmustall. A measurement is one open file. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ioctl.h>

#include "measure/measurement.h"
#include "util/alloc.h"

int module_access(void)
{
	struct pmustall *handle;
	int code = pmustall_open(&handle);

	pmustall_close(handle);
	return -code;
}

/* @handle is NULL if it could not be opened. */
static int fail(const struct pmustall *handle, int code, struct error *error)
{
	pmustall_describe_error(handle, code, error->text, sizeof(error->text));
	return -1;
}

static int read_machine(struct pmustall *handle, struct machine *machine, struct error *error)
{
	int code;

	machine->info.size = sizeof(machine->info);
	code = pmustall_get_info(handle, &machine->info);
	if (!code && !machine->cpus)
		machine->cpus = xcalloc(machine->info.nr_cpus, sizeof(*machine->cpus));
	for (unsigned int cpu = 0; !code && cpu < machine->info.nr_cpus; cpu++) {
		struct pmustall_cpu_info *info = &machine->cpus[cpu];

		*info = (struct pmustall_cpu_info){ .size = sizeof(*info), .cpu = cpu };
		code = pmustall_get_cpu_info(handle, info);
	}
	if (code)
		return error_set(error,
				 "%s does not answer as pmustall does (%s); reload the module",
				 PMUSTALL_DEVICE, strerror(-code));
	if (!machine->info.max_measurements)
		return error_set(
			error,
			"the loaded module is older than this reader; run 'sudo rmmod pmustall && sudo modprobe pmustall'");
	return 0;
}

static int configure(struct pmustall *handle, const struct measurement *measurement)
{
	const struct event_set *set = measurement->set;
	const struct target *target = &measurement->target;
	uint8_t *mask = xcalloc(target->nr_cpus / 8 + 1, 1);
	struct pmustall_config config = {
		.size = sizeof(config),
		.flags = set->flags | target->flags,
		.events = (uintptr_t)set->requests,
		.nr_events = set->nr_requests,
		.event_size = sizeof(*set->requests),
		.target = target->kind,
		.ring_bytes = measurement->ring_bytes,
		.max_stack = set->max_stack ?
				     MIN(set->max_stack, measurement->machine->info.max_stack) :
				     0,
		.pids = (uintptr_t)target->tasks,
		.nr_pids = target->nr_tasks,
		.cgroup_fd = target->cgroup,
	};
	int code;

	for (unsigned int i = 0; i < target->nr_cpus; i++)
		mask[i / 8] |= target->cpus[i] << i % 8;
	if (target->cpus) {
		config.cpus = (uintptr_t)mask;
		config.cpus_size = (target->nr_cpus + 7) / 8;
	}
	code = pmustall_configure(handle, &config);
	free(mask);
	return code;
}

static void module_close(struct measurement *measurement)
{
	pmustall_close(measurement->private);
	measurement->private = NULL;
	measurement->fd = -1;
}

static int module_open(struct measurement *measurement, struct error *error)
{
	struct pmustall *handle;
	int code = pmustall_open(&handle);

	measurement->refusal = (struct pmustall_refusal){ 0 };
	if (code)
		return fail(NULL, code, error);
	measurement->private = handle;
	measurement->fd = pmustall_fd(handle);
	code = configure(handle, measurement);
	measurement->refusal = *pmustall_last_refusal(handle);
	if (!code)
		return 0;
	fail(handle, code, error);
	module_close(measurement);
	return -1;
}

static int module_start(struct measurement *measurement, struct error *error)
{
	struct pmustall *handle = measurement->private;
	int code = pmustall_start_with(
		handle, measurement->keep_watchdog ? 0 : PMUSTALL_START_PAUSE_WATCHDOG);

	measurement->refusal = *pmustall_last_refusal(handle);
	if (read_machine(handle, measurement->machine, error))
		return -1;
	return code ? fail(handle, code, error) : 0;
}

static void module_stop(struct measurement *measurement)
{
	pmustall_stop(measurement->private);
}

static int module_read(const struct measurement *measurement, int cpu,
		       struct pmustall_count *counts, struct error *error)
{
	int code = pmustall_read_counts(measurement->private, cpu, counts,
					measurement->set->nr_requests, sizeof(*counts));

	return code ? error_set(error, "cannot read the counts: %s", strerror(-code)) : 0;
}

static int module_drain(const struct measurement *measurement, pmustall_skim_fn skim,
			pmustall_visit_fn visit, void *data, struct error *error)
{
	int result = pmustall_skim(measurement->private, skim, visit, data);

	if (result == -EBADMSG)
		return error_set(error, "cannot read the module's records: %s", strerror(-result));
	return result;
}

static int module_find_symbol(const struct measurement *measurement, struct pmustall_symbol *symbol)
{
	return ioctl(measurement->fd, PMUSTALL_IOC_SYMBOL, symbol) ? -errno : 0;
}

static bool has_event(unsigned int cpu, uint64_t config)
{
	struct pmustall_event event = { .encodings[0].config = config };
	const struct event_set set = { .requests = &event, .nr_requests = 1 };
	struct measurement trial = { .set = &set };
	struct error ignored;

	target_only_cpu(&trial.target, cpu);
	module_open(&trial, &ignored);
	module_close(&trial);
	target_free(&trial.target);
	return !trial.refusal.reason || trial.refusal.event;
}

static int module_describe(struct machine *machine, struct error *error)
{
	struct pmustall *handle;
	int code = pmustall_open(&handle);
	int result = code ? fail(NULL, code, error) : read_machine(handle, machine, error);

	machine->has_event = has_event;
	pmustall_close(handle);
	return result;
}

const struct measurement_ops module_ops = {
	.name = "module",
	.hangs_up = true,
	.describe = module_describe,
	.open = module_open,
	.start = module_start,
	.stop = module_stop,
	.read = module_read,
	.drain = module_drain,
	.find_symbol = module_find_symbol,
	.close = module_close,
};
