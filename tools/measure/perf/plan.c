// SPDX-License-Identifier: GPL-2.0
/* Checks the events by the module's rules, and puts them in groups. */
#include <stdlib.h>
#include <string.h>

#include "measure/perf/perf.h"

#define REFUSAL(why, index) ((struct pmustall_refusal){ why, (int)(index), -1, -1, -1 })

static struct pmustall_refusal check_event(const struct measurement *measurement, unsigned int i)
{
	const struct pmustall_info *info = &measurement->machine->info;
	const struct event_set *set = measurement->set;
	const struct pmustall_event *event = &set->requests[i];
	struct pmustall_refusal refusal = REFUSAL(PMUSTALL_REASON_NONE, i);

	refusal.value = info->max_sample_rate;
	if (i &&
	    (event->source != PMUSTALL_SOURCE_COUNTER || set->requests->source != event->source))
		refusal.reason = PMUSTALL_REASON_MIXED_SOURCES;
	else if (request_is_precise(event) && !event->period && !event->frequency)
		refusal.reason = PMUSTALL_REASON_MUST_SAMPLE;
	else if (event->frequency > info->max_sample_rate)
		refusal.reason = PMUSTALL_REASON_SAMPLE_RATE;
	else if (set->flags & PMUSTALL_CONFIG_BRANCHES &&
		 (event->source != PMUSTALL_SOURCE_COUNTER ||
		  !(info->features & PMUSTALL_FEATURE_BRANCHES)))
		refusal.reason = PMUSTALL_REASON_NO_BRANCHES;
	return refusal;
}

static enum pmustall_reason demand_of(const struct perf_pmu *pmu, uint32_t flags,
				      const struct pmustall_encoding *encoding,
				      struct pmustall_demand *demand, __u64 *value)
{
	unsigned int level = PMUSTALL_PRECISION_OF(flags);
	struct pebs_event unused;

	if (level > pmu->max_precision) {
		*value = pmu->max_precision ? PMUSTALL_IMPRECISE_LEVEL : PMUSTALL_IMPRECISE_CPU;
		return PMUSTALL_REASON_NOT_PRECISE;
	}
	/* Where we have no rules, as for Core 2, the kernel has. */
	if (level && pmustall_pebs_core(&pmu->core))
		return pmustall_pebs_demand(&pmu->core, encoding, flags, demand, &unused, value);
	return pmustall_demand_for(&pmu->core, encoding, demand, value);
}

static struct pmustall_refusal find_demand(const struct perf_plan *plan, unsigned int i,
					   struct pmustall_demand *demand)
{
	const struct pmustall_event *event = &plan->members[i];
	const struct pmustall_encoding *encoding = event_encoding(event, plan->core_type);
	struct pmustall_refusal refusal = REFUSAL(PMUSTALL_REASON_NONE, i);

	*demand = (struct pmustall_demand){ .flags = PMUSTALL_DEMAND_ABSENT };
	if (!encoding)
		return refusal;
	refusal.reason = demand_of(plan->pmu, event->flags, encoding, demand, &refusal.value);
	if (!refusal.reason && encoding->extra && !plan->pmu->has_extras) {
		refusal.reason = PMUSTALL_REASON_EXTRA;
		refusal.value = encoding->extra;
	}
	if (demand->counters & METRIC_COUNTERS && (event->period || event->frequency))
		refusal.reason = PMUSTALL_REASON_CANNOT_SAMPLE;
	demand->group = event->group;
	demand->flags |= event->flags & PMUSTALL_EVENT_ALONE ? PMUSTALL_DEMAND_ALONE : 0;
	return refusal;
}

/* The leader of the events that never rotate, of which PERF_METRICS' are. -1 if any will do. */
static int slots_leader(struct perf_plan *plan, const struct pmustall_assignment *assignment)
{
	int metric = -1, slots = -1;

	for (unsigned int i = 0; i < plan->nr; i++) {
		uint64_t counter =
			plan->slices[i] == ABSENT ? 0 : 1ULL << assignment->places[i].counter;

		metric = counter & METRIC_COUNTERS ? (int)i : metric;
		slots = counter & SLOTS_COUNTER ? (int)i : slots;
	}
	if (metric < 0 || slots >= 0)
		return slots;
	plan->members[plan->nr] = (struct pmustall_event){
		.flags = plan->members[metric].flags,
		.encodings[0].config = INTEL_SLOTS,
	};
	plan->slices[plan->nr] = ALWAYS;
	return (int)plan->nr++;
}

/* The kernel wants the auxiliary event in the group before the loads come. */
static void add_auxiliaries(struct perf_plan *plan, const struct pmustall_demand *demands,
			    unsigned int nr)
{
	const uint32_t modes = PMUSTALL_EVENT_EXCLUDE_USER | PMUSTALL_EVENT_EXCLUDE_KERNEL;

	for (unsigned int i = 0; i < nr && plan->pmu->core.backend == PMUSTALL_BACKEND_INTEL; i++) {
		if (!(demands[i].flags & PMUSTALL_DEMAND_PAIR))
			continue;
		plan->members[plan->nr] = (struct pmustall_event){
			.flags = plan->members[i].flags & modes,
			.encodings[0].config = INTEL_LOADS_AUX,
		};
		plan->slices[plan->nr++] = plan->slices[i];
	}
}

/* A group's first event that nobody asked for leads it, or else the first of the @asked. */
static void choose_leaders(struct perf_plan *plan, unsigned int asked, int slots)
{
	for (unsigned int i = 0; i < plan->nr; i++) {
		unsigned int first = asked % plan->nr;

		while (plan->slices[first] != plan->slices[i])
			first = (first + 1) % plan->nr;
		plan->leaders[i] = plan->slices[i] == ALWAYS && slots >= 0 ? (unsigned int)slots :
									     first;
	}
}

static struct pmustall_refusal plan_counters(struct perf_plan *plan, uint64_t usable)
{
	struct pmustall_demand demands[PMUSTALL_EVENT_LIMIT];
	struct pmustall_assignment assignment;
	struct pmustall_refusal refusal = { 0 };
	unsigned int asked = plan->nr;
	int slots;

	for (unsigned int i = 0; i < plan->nr && !refusal.reason; i++)
		refusal = find_demand(plan, i, &demands[i]);
	if (refusal.reason)
		return refusal;
	refusal.reason = pmustall_assign(demands, plan->nr, usable, &assignment);
	if (refusal.reason)
		return REFUSAL(refusal.reason, assignment.refused);
	plan->nr_slices = assignment.nr_slices > 1 ? assignment.nr_slices : 0;
	for (unsigned int i = 0; i < plan->nr; i++)
		plan->slices[i] = demands[i].flags & PMUSTALL_DEMAND_ABSENT ? ABSENT :
				  plan->nr_slices ? assignment.places[i].slice :
						    ALWAYS;
	slots = slots_leader(plan, &assignment);
	add_auxiliaries(plan, demands, asked);
	choose_leaders(plan, asked, slots);
	return refusal;
}

static struct pmustall_refusal plan_cpu(struct perf_measurement *perf, unsigned int cpu,
					unsigned int spare)
{
	const struct pmustall_cpu_info *info = &perf->measurement->machine->cpus[cpu];
	const struct event_set *set = perf->measurement->set;
	uint64_t usable = info->counters & ~info->taken_counters;
	struct perf_plan *plan;

	if (set->requests->source == PMUSTALL_SOURCE_COUNTER && !perf_pmu_of(cpu))
		return (struct pmustall_refusal){ PMUSTALL_REASON_NO_PMU, 0, (int)cpu, -1, -1 };
	if (perf->plans[info->core_type])
		return REFUSAL(PMUSTALL_REASON_NONE, -1);
	plan = perf->plans[info->core_type] = xcalloc(1, sizeof(*plan));
	plan->core_type = info->core_type;
	plan->nr = set->nr_requests;
	memcpy(plan->members, set->requests, plan->nr * sizeof(*plan->members));
	*plan->slices = ALWAYS;
	if (set->requests->source == PMUSTALL_SOURCE_CLOCK)
		return REFUSAL(PMUSTALL_REASON_NONE, -1);
	if (set->requests->source == PMUSTALL_SOURCE_IBS_OP) {
		plan->pmu = perf_ibs_pmu();
		return plan->pmu ? REFUSAL(PMUSTALL_REASON_NONE, -1) :
				   REFUSAL(PMUSTALL_REASON_NO_PMU, 0);
	}
	plan->pmu = perf_pmu_of(cpu);
	return plan_counters(plan, (usable & ~PMUSTALL_GENERAL_COUNTERS) |
					   (usable & PMUSTALL_GENERAL_COUNTERS) >> spare);
}

int perf_plan(struct perf_measurement *perf, unsigned int spare, struct error *error)
{
	struct measurement *measurement = perf->measurement;
	const struct machine *machine = measurement->machine;
	struct pmustall_refusal refusal = { 0 };

	for (unsigned int type = 0; type < PMUSTALL_MAX_CORE_TYPES; type++) {
		free(perf->plans[type]);
		perf->plans[type] = NULL;
	}
	for (unsigned int i = 0; i < measurement->set->nr_requests && !refusal.reason; i++)
		refusal = check_event(measurement, i);
	for (unsigned int cpu = 0; cpu < machine->info.nr_cpus && !refusal.reason; cpu++)
		if (measurement_has_cpu(measurement, cpu))
			refusal = plan_cpu(perf, cpu, spare);
	return refusal.reason ? perf_refuse(measurement, refusal, error) : 0;
}
