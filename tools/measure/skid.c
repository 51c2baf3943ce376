// SPDX-License-Identifier: GPL-2.0
/* Samples a loop of NOPs on one CPU of each core type. */
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "measure/affinity.h"
#include "measure/session.h"
#include "util/alloc.h"

#define SAMPLES 128
/* Where interrupts are slow, the module may throttle before it has them all. */
#define FEWEST_SAMPLES 8
#define LOOP_LENGTH 64 /* instructions */

#define X86_INSTRUCTIONS 0xc0
#define ARM_INSTRUCTIONS 0x08

/* Skid is mostly a time, so it holds most instructions in the code that retires fastest. */
static void run_nops(void)
{
	for (unsigned int i = 0; i < SAMPLES * SKID_PERIOD / LOOP_LENGTH; i++)
		asm volatile(".rept %c0; nop; .endr" : : "i"(LOOP_LENGTH - 2));
}

struct drain {
	struct overshoots *overshoots;
	unsigned int interrupts;
};

static int take_sample(const struct pmustall_record *record, void *data)
{
	const struct pmustall_sample *sample = (const void *)record;
	struct drain *drain = data;
	struct overshoots *overshoots = drain->overshoots;

	if (record->type != PMUSTALL_RECORD_SAMPLE || sample->flags & PMUSTALL_SAMPLE_NO_INTERRUPT)
		return 0;
	drain->interrupts++;
	if (!overshoots || sample->flags & PMUSTALL_SAMPLE_NO_OVERSHOOT)
		return 0;
	overshoots->values =
		array_grow(overshoots->values, overshoots->nr, sizeof(*overshoots->values));
	overshoots->values[overshoots->nr++] = sample->overshoot;
	return 0;
}

static int compare_values(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

unsigned int skid_sample(struct measurement *measurement, struct overshoots *overshoots)
{
	struct drain drain = { .overshoots = overshoots };
	struct error ignored;

	run_nops();
	measurement->ops->stop(measurement);
	measurement->ops->drain(measurement, NULL, take_sample, &drain, &ignored);
	if (overshoots && overshoots->nr)
		qsort(overshoots->values, overshoots->nr, sizeof(*overshoots->values),
		      compare_values);
	return drain.interrupts;
}

/* The target is this thread: with the whole CPU, it would compete with other tasks' measurements. */
static void sample_this_cpu(struct session *session, unsigned int cpu,
			    struct overshoots *overshoots)
{
	bool arm = session->machine.info.backend == PMUSTALL_BACKEND_ARM;
	struct pmustall_event event = {
		.flags = PMUSTALL_EVENT_EXCLUDE_KERNEL,
		.period = SKID_PERIOD,
		.encodings[0].config = arm ? ARM_INSTRUCTIONS : X86_INSTRUCTIONS,
	};
	const struct event_set set = { .requests = &event, .nr_requests = 1 };
	pid_t self = gettid();
	struct measurement trial = {
		.ops = session->ops,
		.machine = &session->machine,
		.set = &set,
		.target = { PMUSTALL_TARGET_THREAD, PMUSTALL_CONFIG_NO_INHERIT, .tasks = &self,
			    .nr_tasks = 1 },
		.ring_bytes = SKID_RING_BYTES,
		.keep_watchdog = session->options->keep_watchdog,
	};
	struct error ignored;

	target_only_cpu(&trial.target, cpu);
	if (!trial.ops->open(&trial, &ignored) && !trial.ops->start(&trial, &ignored))
		skid_sample(&trial, overshoots);
	trial.ops->close(&trial);
	free(trial.target.cpus);
}

static bool add_cpu(struct skid *skid, struct session *session, unsigned int cpu)
{
	struct overshoots overshoots = { 0 };

	if (move_to_cpu(cpu))
		sample_this_cpu(session, cpu, &overshoots);
	if (overshoots.nr)
		skid->most = MAX(skid->most, overshoots.values[overshoots.nr - 1]);
	skid->samples = MIN(skid->samples ?: UINT_MAX, overshoots.nr);
	free(overshoots.values);
	return overshoots.nr >= FEWEST_SAMPLES;
}

/*
 * Only CPUs of @allowed are used, as the others may be reserved for someone. A command
 * inherits that limit; any other target needs every core type that it is measured on.
 */
static bool add_core_types(struct skid *skid, struct session *session,
			   const struct affinity *allowed)
{
	bool is_command = target_is_command(&session->target);
	unsigned int first = MAX(sched_getcpu(), 0), done = 0, needed = 0;

	for (unsigned int i = 0; i < session->machine.info.nr_cpus; i++) {
		unsigned int cpu = (first + i) % session->machine.info.nr_cpus;
		unsigned int type = 1U << session->machine.cpus[cpu].core_type;

		if (!session->machine.cpus[cpu].counters)
			continue;
		if (session->measured[cpu] && !is_command)
			needed |= type;
		if (done & type || !affinity_allows(allowed, cpu))
			continue;
		if (!add_cpu(skid, session, cpu))
			return false;
		done |= type;
	}
	return !(needed & ~done);
}

struct skid skid_measure(struct session *session)
{
	struct affinity allowed = affinity_save(session->machine.info.nr_cpus);
	struct skid skid = { 0 };

	if (!add_core_types(&skid, session, &allowed))
		skid = (struct skid){ 0 };
	affinity_restore(&allowed);
	return skid;
}
