/* SPDX-License-Identifier: GPL-2.0 */
/* Measurements for tests, in one line each. What does not return an error ends the test on one. */
#ifndef SELFTESTS_MEASURE_H
#define SELFTESTS_MEASURE_H

#include <libpmustall.h>

#include "workload.h"

#define BIG_RING (512 * 1024)

struct pmustall_event raw_event(uint64_t config);
struct pmustall_event instructions(void);
struct pmustall_event cycles(void);
/* x86 only: Arm has no branch event that every core counts alike. */
struct pmustall_event branches(void);
struct pmustall_event clock_event(void);
/*
 * User-mode work, for sampling: instructions, but cycles on Arm, where QEMU
 * notices an event counter's overflow only at the next timer tick.
 */
struct pmustall_event user_work(void);
#define USER_WORK (is_arm() ? "cycles:u" : "instructions:u")

struct pmustall_event user_only(struct pmustall_event event);
struct pmustall_event kernel_only(struct pmustall_event event);
struct pmustall_event precisely(unsigned int level, struct pmustall_event event);
/* With $TEST_PRECISION, a counter samples at that level, so that any test can run with PEBS. */
struct pmustall_event every(uint64_t period, struct pmustall_event event);
struct pmustall_event on_counters(uint64_t counters, struct pmustall_event event);

/* The fields of struct pmustall_config. Left out: one event, on all CPUs, without rings. */
struct plan {
	struct pmustall_event events[PMUSTALL_EVENT_LIMIT];
	unsigned int nr_events;
	unsigned int target;
	pid_t pid;
	pid_t pids[4];
	unsigned int nr_pids;
	int cgroup_fd;
	unsigned int flags;
	uint64_t cpus;
	unsigned int ring_bytes;
	unsigned int watermark;
	unsigned int max_stack;
};

/* The result points into @plan. */
struct pmustall_config plan_config(const struct plan *plan);
/* A plan for the calling thread, with a big ring if @event samples. */
struct plan thread_plan(struct pmustall_event event);
/* The same for all CPUs. */
struct plan system_plan(struct pmustall_event event);
/*
 * A plan for the calling thread that leaves no counter free. The general counters come first, and
 * count user instructions if the machine can.
 */
struct plan every_counter_plan(void);
/* The same for some of them. */
struct plan plan_for_counters(uint64_t counters);
/* The first CPU's, without those that a hypervisor's host keeps. It measures to find that out. */
uint64_t working_counters(void);

struct pmustall *open_device(void);
/* Unlike machine(), as it is now. */
struct pmustall_info current_info(void);
struct pmustall *configure(const struct plan *plan);
void start(struct pmustall *handle);
void stop(struct pmustall *handle);
/* Configures and starts. */
struct pmustall *measure(const struct plan *plan);
/*
 * Configures, starts without pausing the NMI watchdog, and closes. Returns the first error, as
 * a positive errno, or 0.
 */
int try_plan(const struct plan *plan, struct pmustall_refusal *refusal);

struct pmustall_count count_on(struct pmustall *handle, int cpu, unsigned int event);
struct pmustall_count total(struct pmustall *handle, unsigned int event);

/* What spin(@turns) adds to @event of a running measurement, without the cost of reading. */
int64_t count_of_spin(struct pmustall *handle, unsigned int event, unsigned long turns);

/* The first event's total for a new worker, which becomes @plan's pid. */
uint64_t count_of_job(struct plan *plan, job_fn job, unsigned long turns);
/* How much more that is with @turns more turns: the job's fixed costs cancel. */
int64_t count_of_turns(struct plan *plan, job_fn job, unsigned long turns);

#endif
