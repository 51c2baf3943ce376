/* SPDX-License-Identifier: GPL-2.0 */
/* What a trace's records add up to, apart from where the samples fell. */
#ifndef PROFILE_SUMMARY_H
#define PROFILE_SUMMARY_H

#include "profile/overshoot.h"
#include "profile/share.h"
#include "trace/info.h"
#include "trace/losses.h"
#include "trace/memory.h"
#include "trace/sections.h"

/* Those that this version knows, and one for all later ones. */
#define NR_CONTEXTS (PMUSTALL_CONTEXT_GUEST + 2)

struct event_summary {
	bool of_memory; /* only its loads and stores count, each with its latency as a factor */
	double events; /* that the samples within the filter stand for, also those without an access */
	struct tally all;
	struct tally by_context[NR_CONTEXTS + 1]; /* the last is of the samples that have none */
	struct overshoot overshoot;
	uint64_t skid_into_kernel;
	uint64_t withheld;
	uint64_t no_interrupt;
	uint64_t exact; /* samples with an address that the CPU noted */
	uint64_t one_late; /* of those, the ones whose address is the next instruction's */
	uint64_t exact_elsewhere; /* and the ones that landed in another function */
	struct overshoot apart; /* or else: how many bytes away, if the landing is known */
	double chains[NR_CHAIN_ENDS]; /* weights, of the samples whose callers were asked for */
	bool has_total;
	struct trace_total total; /* of the whole recording, whatever the filter */
	struct tally recorded; /* the same */
	/* From summary_finish(): */
	double coverage; /* the share of the counted events that samples stand for, or NAN */
	double covered; /* what the intervals assume of it, among the samples that pass the filter */
};

struct residency {
	uint64_t span, idle; /* nanoseconds; span is 0 where it was not measured */
};

struct summary {
	/* Of the whole recording, whatever the filter: */
	uint64_t start, end;
	struct losses gaps;
	uint64_t slices, slice_time; /* the turns of multiplexing, and their nanoseconds */
	struct trace_skid skid; /* samples is 0 if it was not measured */

	uint64_t samples;
	uint64_t without_access; /* more that pass the filter, of ops that IBS tagged in vain */
	uint64_t filtered_out;
	struct losses losses;
	struct residency residency;
	struct residency *residency_by_cpu;
	struct event_summary events[PMUSTALL_EVENT_LIMIT];
};

/* A period of 0 still weighs something, so that every sample has a share. */
static inline double sample_events(const struct pmustall_sample *sample)
{
	return sample->period ? (double)sample->period : 1;
}

/* An access whose latency the CPU does not tell weighs one cycle; a sample without one, nothing. */
static inline double sample_weight(const struct event_summary *event,
				   const struct pmustall_sample *sample)
{
	const struct pmustall_memory *access;

	if (!event->of_memory)
		return sample_events(sample);
	access = sample_memory(sample);
	return access ? sample_events(sample) * (access->latency ?: 1) : 0;
}

static inline unsigned int sample_context(const struct pmustall_sample *sample)
{
	if (sample->context == TRACE_NO_CONTEXT)
		return NR_CONTEXTS;
	return sample->context < NR_CONTEXTS ? sample->context : NR_CONTEXTS - 1;
}

static inline bool has_contexts(const struct event_summary *event)
{
	return event->by_context[NR_CONTEXTS].samples <= 0;
}

/* Where an interrupt is taken for an event that happened before the CPU slept or woke. */
static inline bool is_idle_edge(unsigned int context)
{
	return context == PMUSTALL_CONTEXT_IDLE_ENTRY || context == PMUSTALL_CONTEXT_IDLE_WAKEUP;
}

void summary_init(struct summary *summary, const struct trace_info *info);
void summary_clear(struct summary *summary);

/* The first takes each of the module's records, the second any record that passes the filter. */
void summary_add_unfiltered(struct summary *summary, const struct pmustall_record *record);
void summary_add(struct summary *summary, const struct pmustall_record *record);

/* After the last record. */
void summary_finish(struct summary *summary, const struct trace_info *info);

static inline struct share event_share(const struct event_summary *event, const struct tally *part)
{
	return share_of(part, &event->all, event->covered);
}

/* For a part that is known only to lie from @least to @most. */
struct share event_share_between(const struct event_summary *event, const struct tally *least,
				 const struct tally *likely, const struct tally *most);

/* "coverage 98.7%", rounded down, or "coverage unknown". */
struct coverage_text {
	char text[48];
};

struct coverage_text event_coverage_text(const struct event_summary *event);

/* The percentage of the time spent in an idle state, or NAN. */
double residency_percent(const struct residency *residency);

#endif
