// SPDX-License-Identifier: GPL-2.0
/* Counts samples, losses and idle time. */
#include <math.h>
#include <stdlib.h>

#include "profile/summary.h"
#include "util/alloc.h"

void summary_init(struct summary *summary, const struct trace_info *info)
{
	*summary = (struct summary){ 0 };
	summary->residency_by_cpu = xcalloc(info->nr_cpus, sizeof(*summary->residency_by_cpu));
}

void summary_clear(struct summary *summary)
{
	for (size_t i = 0; i < ARRAY_SIZE(summary->events); i++)
		overshoot_clear(&summary->events[i].overshoot);
	free(summary->residency_by_cpu);
}

static void add_sample(struct summary *summary, const struct pmustall_sample *sample)
{
	struct event_summary *event = &summary->events[sample->event];

	summary->samples++;
	tally_add(&event->all, sample_weight(sample), 1);
	tally_add(&event->by_context[sample_context(sample)], sample_weight(sample), 1);
	if (!(sample->flags & PMUSTALL_SAMPLE_NO_OVERSHOOT))
		overshoot_add(&event->overshoot, sample->overshoot);
	event->skid_into_kernel += !!(sample->flags & PMUSTALL_SAMPLE_SKID_INTO_KERNEL);
	event->withheld += !!(sample->flags & PMUSTALL_SAMPLE_IP_WITHHELD);
	event->no_interrupt += !!(sample->flags & PMUSTALL_SAMPLE_NO_INTERRUPT);
}

static void add_idle(struct residency *residency, const struct pmustall_idle *record)
{
	residency->span += record->span;
	residency->idle += record->idle;
}

static void add_lost(struct summary *summary, const struct pmustall_lost *lost)
{
	summary->lost += lost->samples;
	summary->lost_others += lost->others;
}

static void add_notice(struct summary *summary, const struct pmustall_notice *notice)
{
	if (notice->kind < ARRAY_SIZE(summary->notices))
		summary->notices[notice->kind]++;
}

static void add_total(struct summary *summary, const struct trace_total *total)
{
	summary->events[total->event].has_total = true;
	summary->events[total->event].total = *total;
}

void summary_add(struct summary *summary, const struct pmustall_record *record)
{
	const void *whole = record;

	switch (record->type) {
	case PMUSTALL_RECORD_SAMPLE:
		add_sample(summary, whole);
		break;
	case PMUSTALL_RECORD_LOST:
		add_lost(summary, whole);
		break;
	case PMUSTALL_RECORD_THROTTLE:
		summary->throttles++;
		break;
	case PMUSTALL_RECORD_UNTHROTTLE:
		summary->throttled_time += ((const struct pmustall_throttle *)whole)->duration;
		break;
	case PMUSTALL_RECORD_IDLE:
		add_idle(&summary->residency, whole);
		add_idle(&summary->residency_by_cpu[record->cpu], whole);
		break;
	case PMUSTALL_RECORD_NOTICE:
		add_notice(summary, whole);
		break;
	case TRACE_RECORD_TASKS_LOST:
		summary->lost_tasks += ((const struct trace_tasks_lost *)whole)->count;
		break;
	case TRACE_RECORD_TOTAL:
		add_total(summary, whole);
		break;
	}
}

double residency_percent(const struct residency *residency)
{
	return residency->span ? 100 * (double)residency->idle / (double)residency->span : NAN;
}
