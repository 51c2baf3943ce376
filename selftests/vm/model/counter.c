// SPDX-License-Identifier: GPL-2.0
/* Counters are brought up to date only when they are accessed, or might be about to overflow. */
#include <string.h>

#include "pmu.h"

#define UNLIMITED PMU_BIT(62)
#define MERGED_BITS 16
#define TOPDOWN_COUNTERS 0x70
#define LEAK_ONE_IN 4
#define LEAK_BATCH 1024 /* the most events that a counter keeps from its sibling for now */

uint64_t fixed_counters(const struct pmu_profile *profile)
{
	return PMU_MASK(profile->fixed) | (profile->topdown_counters ? TOPDOWN_COUNTERS : 0);
}

uint64_t counter_mask(const struct pmu_profile *profile)
{
	return PMU_MASK(profile->general) | fixed_counters(profile) << MODEL_FIXED_COUNTER(0);
}

static void weigh_counter(struct pmu_counter *counter, const struct pmu_event *event,
			  uint64_t select, unsigned int width)
{
	counter->event = event;
	counter->weighed_select = select;
	event_weigh(event, select, width, counter->weight);
	counter->run_limit = pipeline_run_limit(counter->weight);
}

void counter_configure(struct pmu_cpu *cpu, unsigned int index, const struct pmu_event *event,
		       uint64_t select, bool running)
{
	struct pmu_state *state = &cpu->state;
	struct pmu_counter *counter = &state->counter[index];

	if (event != counter->event || select != counter->weighed_select)
		weigh_counter(counter, event, select, cpu->pipe.width);
	counter->modes = (select & SELECT_KERNEL ? MODEL_KERNEL : 0) |
			 (select & SELECT_USER ? MODEL_USER : 0);

	state->enabled |= PMU_BIT(index);
	if (running)
		state->running |= PMU_BIT(index) & ~(cpu->stuck_counters | cpu->zero_counters);
	if (select & SELECT_INTERRUPT)
		state->interrupting |= PMU_BIT(index);
}

void counters_configure(struct pmu_cpu *cpu)
{
	struct pmu_state *state = &cpu->state;
	uint64_t was_running = state->running;

	state->enabled = 0;
	state->running = 0;
	state->interrupting = 0;
	state->merged = 0;
	state->leaking = 0;
	cpu->profile->vendor->configure(cpu);
	hypervisor_schedule(cpu, was_running);
	signals_counters_changed(cpu);
}

static uint64_t fresh_events(struct pmu_cpu *cpu, unsigned int index)
{
	const struct pmu_counter *counter = &cpu->state.counter[index];
	uint64_t events;

	if (cpu->state.starved & PMU_BIT(index))
		return hypervisor_events(cpu, counter);
	events = event_sum(counter->weight, cpu->pipe.fresh, counter->modes);
	if (cpu->state.leaking & PMU_BIT(index))
		__atomic_fetch_add(&cpu->sibling->leaked[index], events / LEAK_ONE_IN,
				   __ATOMIC_RELAXED);
	return events;
}

/* Returns whether the counter overflowed. */
static bool advance_counter(struct pmu_cpu *cpu, unsigned int index, uint64_t events)
{
	struct pmu_counter *counter = &cpu->state.counter[index];
	uint64_t sum = counter->value + events * pmu_machine.step;
	uint64_t carry = sum >> cpu->profile->counter_bits;

	counter->value = sum & PMU_MASK(cpu->profile->counter_bits);
	if (carry && cpu->state.merged & PMU_BIT(index)) {
		sum = (counter[1].value & PMU_MASK(MERGED_BITS)) + carry;
		counter[1].value = sum & PMU_MASK(MERGED_BITS);
		carry = sum >> MERGED_BITS;
	}
	return carry;
}

static void overflow_counter(struct pmu_cpu *cpu, unsigned int index)
{
	if (index == MODEL_IBS_COUNTER) {
		ibs_tag(cpu);
		return;
	}
	cpu->state.global_status |= PMU_BIT(index);
	pebs_arm(cpu, index);
	if (!(cpu->state.interrupting & PMU_BIT(index)))
		return;
	signal_overflow(cpu, SIGNAL_PMI, index);
	if (cpu->profile->vendor->pmi_requested)
		cpu->profile->vendor->pmi_requested(cpu);
}

/* What leaks into a counter that is stopped is lost. Returns the counters that overflowed. */
static uint64_t receive_leaks(struct pmu_cpu *cpu)
{
	uint64_t overflowed = 0;

	for (unsigned int i = 0; i < cpu->profile->general; i++) {
		uint64_t events = __atomic_exchange_n(&cpu->leaked[i], 0, __ATOMIC_RELAXED);

		if (cpu->state.running & PMU_BIT(i))
			overflowed |= (uint64_t)advance_counter(cpu, i, events) << i;
	}
	return overflowed;
}

void counters_update(struct pmu_cpu *cpu)
{
	uint64_t overflowed = cpu->sibling ? receive_leaks(cpu) : 0, advanced = 0;

	for_each_bit(i, cpu->state.running) {
		uint64_t events = fresh_events(cpu, i);

		overflowed |= (uint64_t)advance_counter(cpu, i, events) << i;
		advanced |= (uint64_t)(events != 0) << i;
	}
	memset(cpu->exits, 0, sizeof(cpu->exits));
	metrics_update(cpu);

	for (enum cpu_mode mode = 0; mode < MODES; mode++) {
		for (enum activity activity = 0; activity < ACTIVITIES; activity++)
			cpu->total[mode][activity] += cpu->pipe.fresh[mode][activity];
	}
	memset(cpu->pipe.fresh, 0, sizeof(cpu->pipe.fresh));

	if (!overflowed && !(advanced & cpu->state.pebs.armed))
		return;
	for_each_bit(index, overflowed)
		overflow_counter(cpu, index);
	pebs_record(cpu, advanced);
	counters_configure(cpu);
	cpu->pipe.budget = 0;
}

/* How many events remain until the first thing that must fall on the exact instruction. */
struct horizon {
	uint64_t exact; /* going instruction by instruction */
	uint64_t safe; /* going run by run; 0 if the next run could get there */
};

static void limit_horizon(struct horizon *horizon, uint64_t events, uint64_t run_limit)
{
	uint64_t safe = events > run_limit ? events - run_limit : 0;

	if (events < horizon->exact)
		horizon->exact = events;
	if (safe < horizon->safe)
		horizon->safe = safe;
}

/*
 * One budget serves all counters: an activity costs the most that it adds to any of them.
 *
 * A counter that stands still in the present mode is left out until the mode changes. One of user
 * mode at the brink of overflow would otherwise slow the kernel until its tick fills the CPU.
 */
static void plan_counter(struct pmu_cpu *cpu, const struct pmu_counter *counter, uint64_t events,
			 struct horizon *horizon)
{
	if (!(counter->modes >> cpu->run_mode & 1)) {
		cpu->unplanned_modes |= counter->modes;
		return;
	}
	limit_horizon(horizon, events, counter->run_limit);
	for (enum cpu_mode mode = 0; mode < MODES; mode++) {
		uint32_t *cost = cpu->pipe.cost[mode];

		if (!(counter->modes >> mode & 1))
			continue;
		for (enum activity activity = 0; activity < ACTIVITIES; activity++) {
			if (counter->weight[activity] > cost[activity])
				cost[activity] = counter->weight[activity];
		}
	}
}

static uint64_t events_to_overflow(const struct pmu_cpu *cpu, const struct pmu_counter *counter)
{
	uint64_t room = PMU_BIT(cpu->profile->counter_bits) - counter->value;

	return (room + pmu_machine.step - 1) / pmu_machine.step;
}

static void plan_signal(struct pmu_cpu *cpu, uint64_t arrival, struct horizon *horizon)
{
	uint64_t now = pmu_instructions(cpu);

	limit_horizon(horizon, arrival > now ? arrival - now : 0, RUN_MAX_INSTRUCTIONS);
	for (enum cpu_mode mode = 0; mode < MODES; mode++) {
		if (!cpu->pipe.cost[mode][ACT_INSTRUCTION])
			cpu->pipe.cost[mode][ACT_INSTRUCTION] = 1;
	}
}

static bool needs_tracing(const struct pmu_state *state)
{
	return state->enabled || state->recording_branches || state->in_flight ||
	       state->nmi_depth || pmu_machine.force_tracing;
}

void counters_plan(struct pmu_cpu *cpu)
{
	struct horizon horizon = { UNLIMITED, UNLIMITED };
	struct pmu_state *state = &cpu->state;
	enum tracing tracing = TRACE_OFF;

	memset(cpu->pipe.cost, 0, sizeof(cpu->pipe.cost));
	cpu->unplanned_modes = 0;
	for_each_bit(index, state->running & (state->interrupting | state->pebs.counters) &
				    ~state->starved) {
		const struct pmu_counter *counter = &state->counter[index];
		bool armed = state->pebs.armed & PMU_BIT(index);

		plan_counter(cpu, counter, armed ? 1 : events_to_overflow(cpu, counter), &horizon);
	}
	for_each_bit(index, state->running & state->leaking)
		plan_counter(cpu, &state->counter[index], LEAK_BATCH, &horizon);
	for_each_bit(signal, state->in_flight)
		plan_signal(cpu, state->arrival[signal], &horizon);
	cpu->pipe.budget = (int64_t)(horizon.safe ? horizon.safe : horizon.exact);

	if (needs_tracing(state))
		tracing = horizon.safe ? TRACE_RUNS : TRACE_INSTRUCTIONS;
	else
		cpu->trace->run.word = 0;
	if (tracing != cpu->tracing) {
		cpu->tracing = tracing;
		host_set_tracing(cpu);
	}
}
