// SPDX-License-Identifier: GPL-2.0
/* PERF_METRICS: each top-down category's share of the slots counter, in 255ths. */
#include "pmu.h"

#define LEVEL_1_CATEGORIES 4
#define WHOLE 255

static uint64_t fresh_slots(struct pmu_cpu *cpu, const struct pmu_event *event)
{
	uint32_t weight[ACTIVITIES];

	event_weigh(event, 0, cpu->pipe.width, weight);
	return event_sum(weight, cpu->pipe.fresh, cpu->state.counter[SLOTS_COUNTER].modes) *
	       pmu_machine.step;
}

void metrics_update(struct pmu_cpu *cpu)
{
	static const struct pmu_event restart = { .wide = ON(RESTART) };
	uint64_t *slots = cpu->state.metric_slots;

	if (!(cpu->state.running & PMU_BIT(SLOTS_COUNTER)) ||
	    !(cpu->state.global_control & GLOBAL_METRICS))
		return;
	for (enum model_slots category = 0; category < cpu->profile->metrics; category++)
		slots[category] += fresh_slots(cpu, event_of_slots(category));
	if (cpu->profile->restart_is_speculation) {
		uint64_t moved = fresh_slots(cpu, &restart);

		slots[MODEL_BACKEND_BOUND] -= moved;
		slots[MODEL_BAD_SPECULATION] += moved;
	}
}

uint64_t metrics_read(const struct pmu_cpu *cpu)
{
	const uint64_t *slots = cpu->state.metric_slots;
	uint64_t all = 0, value = 0;

	for (unsigned int i = 0; i < LEVEL_1_CATEGORIES; i++)
		all += slots[i];
	for (unsigned int i = 0; all && i < cpu->profile->metrics; i++)
		value |= ((slots[i] * WHOLE + all / 2) / all & 0xff) << 8 * i;
	return value;
}

/* Restoring the register takes the slots counter to have been restored first. */
void metrics_write(struct pmu_cpu *cpu, uint64_t value)
{
	uint64_t all = cpu->state.counter[SLOTS_COUNTER].value;

	for (unsigned int i = 0; i < cpu->profile->metrics; i++)
		cpu->state.metric_slots[i] = all * (value >> 8 * i & 0xff) / WHOLE;
}
