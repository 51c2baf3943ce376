// SPDX-License-Identifier: GPL-2.0
/* The way from an overflow to the interrupt: skid, the local APIC's entries, and late PMIs. */
#include "pmu.h"

#define LVT_DELIVERY_MODE 0x700
#define LVT_NMI 0x400

uint32_t draw_random(struct pmu_cpu *cpu, uint64_t limit)
{
	/* Knuth's 64-bit linear congruential generator, of which the high bits are the good ones */
	cpu->random = cpu->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return (cpu->random >> 32) % limit;
}

static uint32_t draw_skid(struct pmu_cpu *cpu)
{
	const struct skid *skid = &pmu_machine.skid;

	return skid->min + draw_random(cpu, (uint64_t)skid->max - skid->min + 1);
}

/* A signal that is already in flight speaks for both causes. */
void signal_send(struct pmu_cpu *cpu, enum signal signal, uint32_t delay)
{
	if (cpu->state.in_flight & PMU_BIT(signal))
		return;
	cpu->state.in_flight |= PMU_BIT(signal);
	cpu->state.arrival[signal] = pmu_instructions(cpu) + delay;
}

void log_overflow(const struct pmu_cpu *cpu, unsigned int counter, uint64_t skid)
{
	uint64_t index = __atomic_fetch_add(&pmu_machine.log_length, 1, __ATOMIC_RELAXED);

	if (index >= MODEL_LOG_CAPACITY)
		return;
	pmu_machine.log[index] = (struct model_overflow){
		.ip = cpu->retired_ip,
		.cpu = cpu->index,
		.counter = counter,
		.mode = PMU_BIT(cpu->retired_mode),
		.skid = skid,
	};
}

void signal_overflow(struct pmu_cpu *cpu, enum signal signal, unsigned int counter)
{
	if (signal == SIGNAL_PMI && cpu->late_pmi == MODEL_PMI_AFTER_STOP) {
		cpu->late_pmi = MODEL_PMI_ON_TIME;
		cpu->state.holding_pmi |= PMU_BIT(counter);
		log_overflow(cpu, counter, cpu->late_delay);
		return;
	}
	signal_send(cpu, signal, draw_skid(cpu));
	log_overflow(cpu, counter, cpu->state.arrival[signal] - pmu_instructions(cpu));
}

void signals_counters_changed(struct pmu_cpu *cpu)
{
	if (!(cpu->state.holding_pmi & ~cpu->state.running))
		return;
	cpu->state.holding_pmi = 0;
	signal_send(cpu, SIGNAL_LATE_PMI, cpu->late_delay);
}

/* The request for a PMI stays up as long as its overflow's status bit does. */
static bool pmi_still_requested(const struct pmu_cpu *cpu)
{
	const struct pmu_state *state = &cpu->state;

	return pmu_machine.reraise && state->global_status & (state->interrupting | STATUS_PEBS) &&
	       !state->holding_pmi && !(state->in_flight & PMU_BIT(SIGNAL_LATE_PMI));
}

void signals_nmi_over(struct pmu_cpu *cpu)
{
	if (pmi_still_requested(cpu) && !(*cpu->lvtpc & LVT_MASKED))
		signal_send(cpu, SIGNAL_PMI, 0);
	if (!cpu->state.repeat_pmi)
		return;
	cpu->state.repeat_pmi = false;
	signal_send(cpu, SIGNAL_LATE_PMI, cpu->late_delay);
}

static void deliver_pmi(struct pmu_cpu *cpu)
{
	if (*cpu->lvtpc & LVT_MASKED) {
		cpu->tally[MODEL_MASKED_PMIS]++;
		return;
	}
	cpu->tally[MODEL_PMIS]++;
	host_deliver_lvtpc(cpu);
	if (cpu->profile->vendor->masks_lvtpc)
		*cpu->lvtpc |= LVT_MASKED;
	if (cpu->late_pmi == MODEL_PMI_AFTER_SERVICE) {
		cpu->late_pmi = MODEL_PMI_ON_TIME;
		cpu->state.repeat_pmi = true;
	}
}

static void deliver_ibs(struct pmu_cpu *cpu)
{
	if ((cpu->state.ibs_lvt & (LVT_MASKED | LVT_DELIVERY_MODE)) != LVT_NMI) {
		cpu->tally[MODEL_MASKED_PMIS]++;
		return;
	}
	cpu->tally[MODEL_PMIS]++;
	host_deliver_nmi(cpu);
}

void signals_deliver(struct pmu_cpu *cpu, bool halting)
{
	for_each_bit(signal, cpu->state.in_flight) {
		if (!halting && cpu->state.arrival[signal] > pmu_instructions(cpu))
			continue;
		cpu->state.in_flight &= ~PMU_BIT(signal);
		if (signal == SIGNAL_FOREIGN_NMI)
			host_deliver_nmi(cpu);
		else if (signal == SIGNAL_IBS)
			deliver_ibs(cpu);
		else
			deliver_pmi(cpu);
	}
}
