// SPDX-License-Identifier: GPL-2.0
/* Measurements for tests. */
#include "machine.h"
#include "measure.h"
#include "must.h"

struct pmustall_event raw_event(uint64_t config)
{
	return (struct pmustall_event){ .encodings[0].config = config };
}

struct pmustall_event instructions(void)
{
	return raw_event(is_arm() ? 0x08 : 0xc0);
}

struct pmustall_event cycles(void)
{
	if (is_arm())
		return raw_event(0x11);
	return raw_event(is_intel() ? 0x3c : 0x76);
}

struct pmustall_event branches(void)
{
	return raw_event(is_intel() ? 0xc4 : 0xc2);
}

struct pmustall_event clock_event(void)
{
	return (struct pmustall_event){ .source = PMUSTALL_SOURCE_CLOCK };
}

struct pmustall_event user_work(void)
{
	return user_only(is_arm() ? cycles() : instructions());
}

struct pmustall_event user_only(struct pmustall_event event)
{
	event.flags |= PMUSTALL_EVENT_EXCLUDE_KERNEL;
	return event;
}

struct pmustall_event kernel_only(struct pmustall_event event)
{
	event.flags |= PMUSTALL_EVENT_EXCLUDE_USER;
	return event;
}

struct pmustall_event precisely(unsigned int level, struct pmustall_event event)
{
	event.flags |= PMUSTALL_EVENT_PRECISE(level);
	return event;
}

struct pmustall_event every(uint64_t period, struct pmustall_event event)
{
	event.period = period;
	if (event.source != PMUSTALL_SOURCE_COUNTER || !period)
		return event;
	return precisely(number_from_environment("TEST_PRECISION", 0), event);
}

struct pmustall_event on_counters(uint64_t counters, struct pmustall_event event)
{
	event.encodings[0].counters = counters;
	return event;
}

struct pmustall_config plan_config(const struct plan *plan)
{
	return (struct pmustall_config){
		.size = sizeof(struct pmustall_config),
		.flags = plan->flags,
		.events = (uintptr_t)plan->events,
		.nr_events = plan->nr_events ? plan->nr_events : 1,
		.event_size = sizeof(*plan->events),
		.target = plan->target,
		.pid = plan->pid,
		.cpus = plan->cpus ? (uintptr_t)&plan->cpus : 0,
		.cpus_size = plan->cpus ? sizeof(plan->cpus) : 0,
		.ring_bytes = plan->ring_bytes,
		.watermark = plan->watermark,
		.max_stack = plan->max_stack,
		.pids = plan->nr_pids ? (uintptr_t)plan->pids : 0,
		.nr_pids = plan->nr_pids,
		.cgroup_fd = plan->cgroup_fd,
	};
}

struct plan system_plan(struct pmustall_event event)
{
	return (struct plan){
		.events = { event },
		.nr_events = 1,
		.ring_bytes = event.period || event.frequency ? BIG_RING : 0,
	};
}

struct plan thread_plan(struct pmustall_event event)
{
	struct plan plan = system_plan(event);

	plan.target = PMUSTALL_TARGET_THREAD;
	return plan;
}

static struct pmustall_event fixed_event(unsigned int n)
{
	static const uint64_t intel[] = { 0xc0, 0x3c, 0x0300, 0x0400 };

	return is_intel() ? raw_event(intel[n]) : cycles();
}

struct plan plan_for_counters(uint64_t counters)
{
	struct pmustall_event general = counts_instructions() ? instructions() : cycles();
	struct plan plan = { .target = PMUSTALL_TARGET_THREAD };

	for (unsigned int n = 0; n < PMUSTALL_COUNTER_FIXED + 4; n++) {
		bool is_fixed = n >= PMUSTALL_COUNTER_FIXED;

		if (counters >> n & 1)
			plan.events[plan.nr_events++] = user_only(on_counters(
				1ULL << n,
				is_fixed ? fixed_event(n - PMUSTALL_COUNTER_FIXED) : general));
	}
	return plan;
}

struct plan every_counter_plan(void)
{
	return plan_for_counters(first_cpu().counters);
}

static void check(const struct pmustall *handle, int error, const char *step)
{
	char text[512];

	if (error)
		errx(EXIT_FAILURE, "%s: %s", step,
		     pmustall_describe_error(handle, error, text, sizeof(text)));
}

struct pmustall *open_device(void)
{
	struct pmustall *handle;

	check(NULL, pmustall_open(&handle), "open");
	return handle;
}

struct pmustall_info current_info(void)
{
	struct pmustall_info info = { .size = sizeof(info) };
	struct pmustall *handle = open_device();

	check(handle, pmustall_get_info(handle, &info), "info");
	pmustall_close(handle);
	return info;
}

struct pmustall *configure(const struct plan *plan)
{
	struct pmustall_config config = plan_config(plan);
	struct pmustall *handle = open_device();

	check(handle, pmustall_configure(handle, &config), "configure");
	return handle;
}

void start(struct pmustall *handle)
{
	check(handle, pmustall_start(handle), "start");
}

void stop(struct pmustall *handle)
{
	check(handle, pmustall_stop(handle), "stop");
}

struct pmustall *measure(const struct plan *plan)
{
	struct pmustall *handle = configure(plan);

	start(handle);
	return handle;
}

int try_plan(const struct plan *plan, struct pmustall_refusal *refusal)
{
	struct pmustall_config config = plan_config(plan);
	struct pmustall *handle = open_device();
	int error = pmustall_configure(handle, &config);

	if (!error)
		error = pmustall_start_with(handle, 0);
	*refusal = *pmustall_last_refusal(handle);
	pmustall_close(handle);
	return -error;
}

struct pmustall_count count_on(struct pmustall *handle, int cpu, unsigned int event)
{
	struct pmustall_count counts[PMUSTALL_EVENT_LIMIT];

	check(handle, pmustall_read_counts(handle, cpu, counts, event + 1, sizeof(*counts)),
	      "read");
	return counts[event];
}

struct pmustall_count total(struct pmustall *handle, unsigned int event)
{
	return count_on(handle, PMUSTALL_ALL_CPUS, event);
}

/* Out of line, so that every call runs the very same instructions around the loop. */
__attribute__((noinline)) static int64_t count_around_spin(struct pmustall *handle,
							   unsigned int event, unsigned long turns)
{
	uint64_t before = total(handle, event).count;

	spin(turns);
	return (int64_t)(total(handle, event).count - before);
}

int64_t count_of_spin(struct pmustall *handle, unsigned int event, unsigned long turns)
{
	int64_t overhead;

	/* The first call also pays for page faults and lazy binding. */
	count_around_spin(handle, event, 1);
	overhead = count_around_spin(handle, event, 1);
	return count_around_spin(handle, event, 1 + turns) - overhead;
}

uint64_t count_of_job(struct plan *plan, job_fn job, unsigned long turns)
{
	struct pmustall_count count;
	struct pmustall *handle;

	plan->pid = worker_create(job, turns);
	handle = measure(plan);
	worker_finish(plan->pid);
	count = total(handle, 0);
	pmustall_close(handle);
	MUST(!(count.flags & PMUSTALL_COUNT_INVALID));
	return count.count;
}

int64_t count_of_turns(struct plan *plan, job_fn job, unsigned long turns)
{
	uint64_t overhead = count_of_job(plan, job, 1);

	return (int64_t)(count_of_job(plan, job, 1 + turns) - overhead);
}

uint64_t working_counters(void)
{
	struct plan plan = thread_plan(user_work());
	struct pmustall *handle = measure(&plan);
	struct pmustall_cpu_info info = cpu_info(handle, 0);

	pmustall_close(handle);
	return info.counters & ~info.host_counters;
}
