// SPDX-License-Identifier: GPL-2.0
/* Counts samples, losses and idle time. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "profile/summary.h"
#include "util/alloc.h"

#define MISLEADING_LANDING                                                \
	(PMUSTALL_SAMPLE_SKID_INTO_KERNEL | PMUSTALL_SAMPLE_IP_WITHHELD | \
	 PMUSTALL_SAMPLE_NO_INTERRUPT)

void summary_init(struct summary *summary, const struct trace_info *info)
{
	*summary = (struct summary){ 0 };
	summary->residency_by_cpu = xcalloc(info->nr_cpus, sizeof(*summary->residency_by_cpu));
	for (unsigned int i = 0; i < info->nr_events; i++)
		summary->events[i].of_memory = event_samples_memory(info, i);
}

void summary_clear(struct summary *summary)
{
	for (size_t i = 0; i < ARRAY_SIZE(summary->events); i++) {
		overshoot_clear(&summary->events[i].overshoot);
		overshoot_clear(&summary->events[i].apart);
	}
	free(summary->residency_by_cpu);
}

static void add_sample(struct summary *summary, const struct pmustall_sample *sample)
{
	struct event_summary *event = &summary->events[sample->event];
	double weight = sample_weight(event, sample);

	event->events += sample_events(sample);
	summary->without_access += !weight;
	if (!weight)
		return;
	summary->samples++;
	tally_add(&event->all, weight, 1);
	tally_add(&event->by_context[sample_context(sample)], weight, 1);
	if (!(sample->flags & PMUSTALL_SAMPLE_NO_OVERSHOOT))
		overshoot_add(&event->overshoot, sample->overshoot);
	/* These say that the address shown is not to be trusted, and an exact one is. */
	if (!(sample->flags & MISLEADING_LANDING) || sample_precise_ip(sample).ip)
		return;
	event->skid_into_kernel += !!(sample->flags & PMUSTALL_SAMPLE_SKID_INTO_KERNEL);
	event->withheld += !!(sample->flags & PMUSTALL_SAMPLE_IP_WITHHELD);
	event->no_interrupt += !!(sample->flags & PMUSTALL_SAMPLE_NO_INTERRUPT);
}

static void add_idle(struct residency *residency, const struct pmustall_idle *record)
{
	residency->span += record->span;
	residency->idle += record->idle;
}

static void add_total(struct summary *summary, const struct trace_total *total)
{
	summary->events[total->event].has_total = true;
	summary->events[total->event].total = *total;
	losses_add(&summary->gaps, &total->header);
}

void summary_add_unfiltered(struct summary *summary, const struct pmustall_record *record)
{
	const struct pmustall_sample *sample = (const void *)record;

	if (!summary->end)
		summary->start = record->time;
	if (record->time > summary->end)
		summary->end = record->time;
	if (record->type == PMUSTALL_RECORD_SLICE) {
		summary->slices++;
		summary->slice_time += ((const struct pmustall_slice *)record)->duration;
	}
	if (record->type == PMUSTALL_RECORD_SAMPLE)
		tally_add(&summary->events[sample->event].recorded, sample_events(sample), 1);
	else
		losses_add(&summary->gaps, record);
}

void summary_add(struct summary *summary, const struct pmustall_record *record)
{
	const void *whole = record;

	if (record->type != PMUSTALL_RECORD_SAMPLE)
		losses_add(&summary->losses, record);
	switch (record->type) {
	case PMUSTALL_RECORD_SAMPLE:
		add_sample(summary, whole);
		break;
	case PMUSTALL_RECORD_IDLE:
		add_idle(&summary->residency, whole);
		add_idle(&summary->residency_by_cpu[record->cpu], whole);
		break;
	case TRACE_RECORD_TOTAL:
		add_total(summary, whole);
		break;
	case TRACE_RECORD_SKID:
		summary->skid = *(const struct trace_skid *)whole;
		break;
	}
}

static double events_of_samples(const struct event_summary *event, uint64_t nr)
{
	return (double)nr * event->recorded.weight / fmax(event->recorded.samples, 1);
}

/* The counted events that no sample stands for; NAN where the count cannot say. */
static double events_missed(const struct summary *summary, const struct event_summary *event,
			    const struct pmustall_event *request)
{
	const struct trace_total *total = &event->total;
	double missed = fmax((double)total->count - event->recorded.weight, 0);

	if (!event->has_total || total->flags & PMUSTALL_COUNT_INVALID)
		return NAN;
	if (request->source == PMUSTALL_SOURCE_COUNTER ||
	    !(request->flags & (PMUSTALL_EVENT_EXCLUDE_USER | PMUSTALL_EVENT_EXCLUDE_KERNEL)))
		return missed;
	/* The clock and IBS count both modes, and drop the samples of one on purpose. */
	return fmin(missed, events_of_samples(event, total->lost) +
				    (double)total->count * (double)summary->gaps.throttled_time /
					    fmax((double)total->running, 1));
}

static void find_coverage(const struct summary *summary, struct event_summary *event,
			  const struct pmustall_event *request)
{
	double missed = events_missed(summary, event, request);
	double recorded = event->recorded.weight;

	event->coverage = missed == 0 ? 1 : recorded / (recorded + missed);
	if (isnan(missed))
		missed = summary->gaps.throttles ? INFINITY :
						   events_of_samples(event, summary->gaps.samples);
	/*
	 * A gap may lie wholly within the filter. Without one, only each CPU's unfinished last
	 * period is missing, and the filter gets its part of that.
	 */
	if (summary->gaps.samples || summary->gaps.throttles)
		recorded = event->events;
	event->covered = missed == 0 ? 1 : recorded / (recorded + missed);
}

void summary_finish(struct summary *summary, const struct trace_info *info)
{
	/* What only the totals know to be lost has no time or CPU to be filtered by. */
	summary->losses.samples = summary->losses.in_lost_records + summary->gaps.samples -
				  summary->gaps.in_lost_records;
	for (unsigned int i = 0; i < info->nr_events; i++)
		find_coverage(summary, &summary->events[i], &info->events[i].event);
}

struct share event_share_between(const struct event_summary *event, const struct tally *least,
				 const struct tally *likely, const struct tally *most)
{
	struct share share = event_share(event, likely);

	share.low = event_share(event, least).low;
	share.high = event_share(event, most).high;
	share.error = fmax(share.percent - share.low, share.high - share.percent);
	return share;
}

struct coverage_text event_coverage_text(const struct event_summary *event)
{
	struct coverage_text coverage = { "coverage unknown" };

	if (!isnan(event->coverage))
		snprintf(coverage.text, sizeof(coverage.text), "coverage %.1f%%",
			 floor(1000 * event->coverage) / 10);
	return coverage;
}

double residency_percent(const struct residency *residency)
{
	return residency->span ? 100 * (double)residency->idle / (double)residency->span : NAN;
}
