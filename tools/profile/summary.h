/* SPDX-License-Identifier: GPL-2.0 */
/* What a trace's records add up to, apart from where the samples fell. */
#ifndef PROFILE_SUMMARY_H
#define PROFILE_SUMMARY_H

#include "profile/overshoot.h"
#include "profile/share.h"
#include "trace/info.h"

/* Those that this version knows, and one for all later ones. */
#define NR_CONTEXTS (PMUSTALL_CONTEXT_GUEST + 2)

struct event_summary {
	struct tally all;
	struct tally by_context[NR_CONTEXTS];
	struct overshoot overshoot;
	uint64_t skid_into_kernel;
	uint64_t withheld;
	uint64_t no_interrupt;
	uint64_t exact; /* samples with an address from IBS */
	uint64_t exact_elsewhere; /* of those, the ones that landed in another function */
	bool has_total;
	struct trace_total total; /* of the whole recording, whatever the filter */
};

struct residency {
	uint64_t span, idle; /* nanoseconds; span is 0 where it was not measured */
};

struct summary {
	uint64_t start, end; /* of the whole recording, whatever the filter */
	uint64_t samples;
	uint64_t filtered_out;
	uint64_t lost;
	uint64_t lost_others;
	uint64_t lost_tasks;
	uint64_t throttles;
	uint64_t throttled_time; /* summed over the CPUs */
	uint64_t notices[PMUSTALL_NOTICE_TARGET_GONE + 1];
	struct residency residency;
	struct residency *residency_by_cpu;
	struct event_summary events[PMUSTALL_MAX_EVENTS];
};

/* A period of 0 still weighs something, so that every sample has a share. */
static inline double sample_weight(const struct pmustall_sample *sample)
{
	return sample->period ? (double)sample->period : 1;
}

static inline unsigned int sample_context(const struct pmustall_sample *sample)
{
	return sample->context < NR_CONTEXTS ? sample->context : NR_CONTEXTS - 1;
}

/* Where an interrupt is taken for an event that happened before the CPU slept or woke. */
static inline bool is_idle_edge(unsigned int context)
{
	return context == PMUSTALL_CONTEXT_IDLE_ENTRY || context == PMUSTALL_CONTEXT_IDLE_WAKEUP;
}

void summary_init(struct summary *summary, const struct trace_info *info);
void summary_clear(struct summary *summary);

/* Adds a record of any type. */
void summary_add(struct summary *summary, const struct pmustall_record *record);

/* The percentage of the time spent in an idle state, or NAN. */
double residency_percent(const struct residency *residency);

#endif
