// SPDX-License-Identifier: GPL-2.0
/*
 * Intel's PEBS. An overflow only arms it. The next event writes a record into guest memory, clears
 * the counter's status bit and reloads the counter, and a buffer at its threshold raises the PMI.
 */
#include <stddef.h>

#include "pmu.h"

#define ENABLE_LATENCY(counter) PMU_BIT(32 + (counter))
#define ENABLE_STORES PMU_BIT(63)
#define GROUP_MEMORY PMU_BIT(0)
#define GROUP_REGISTERS PMU_BIT(1)
#define GROUP_XMM PMU_BIT(2)
#define GROUP_BRANCHES PMU_BIT(3)
#define GROUP_BITS 0xff00000fULL

#define CODE_LOAD_LATENCY 0x01cd
#define CODE_STORE_SAMPLE 0x02cd
#define CODE_NEHALEM_LATENCY 0x100b
#define CODE_SMALL_LATENCY 0x05d0
#define CODE_SMALL_STORES 0x06d0
#define CODE_LOADS_AUX 0x8203

#define MAX_RECORD_WORDS (4 + 4 + 18 + 32 + 3 * 256)

/* The words of the DS area */
enum ds_word {
	DS_INDEX = 5,
	DS_MAXIMUM,
	DS_THRESHOLD,
	DS_RESETS,
};

struct record {
	uint64_t word[MAX_RECORD_WORDS];
	unsigned int length;
};

enum pebs_kind pebs_kind(const struct pmu_cpu *cpu)
{
	return pmu_machine.hide_precise ? PEBS_NONE : cpu->profile->pebs;
}

static unsigned int pebs_format(const struct pmu_cpu *cpu)
{
	return cpu->profile->pebs_format;
}

bool pebs_is_adaptive(const struct pmu_cpu *cpu)
{
	return pebs_kind(cpu) >= PEBS_ICE_LAKE;
}

uint64_t pebs_capabilities(const struct pmu_cpu *cpu)
{
	const uint64_t traps = PMU_BIT(6), saves_registers = PMU_BIT(7), baseline = PMU_BIT(14);

	if (pebs_kind(cpu) == PEBS_NONE)
		return 0;
	return traps | saves_registers | pebs_format(cpu) << 8 |
	       (pebs_is_adaptive(cpu) ? baseline : 0);
}

static uint64_t capable_counters(const struct pmu_cpu *cpu)
{
	if (pebs_is_adaptive(cpu))
		return counter_mask(cpu->profile);
	return pebs_format(cpu) ? 0xf : 0x1;
}

struct pmu_register pebs_find_msr(struct pmu_cpu *cpu, uint32_t msr)
{
	struct pebs *pebs = &cpu->state.pebs;
	enum pebs_kind kind = pebs_kind(cpu);
	bool present = kind != PEBS_NONE && kind != PEBS_ARCHITECTURAL;
	uint64_t bits = capable_counters(cpu);

	if (msr == PEBS_MSR_DS_AREA)
		return register_if(present, register_plain(&pebs->area, UINT64_MAX));
	if (msr == PEBS_MSR_GROUPS)
		return register_if(pebs_is_adaptive(cpu),
				   register_plain(&pebs->groups, GROUP_BITS));
	if (!pebs_is_adaptive(cpu) && pebs_format(cpu))
		bits |= bits << 32 | (kind == PEBS_SANDY_BRIDGE ? ENABLE_STORES : 0);
	return register_if(present, register_plain(&pebs->enable, bits));
}

static unsigned int code_of(const struct pmu_cpu *cpu, unsigned int index)
{
	return index < MODEL_FIXED_COUNTER(0) ? cpu->state.counter[index].select & 0xffff : 0;
}

static bool measures_latency(const struct pmu_cpu *cpu, unsigned int index)
{
	unsigned int code = code_of(cpu, index);

	if (code != CODE_LOAD_LATENCY && code != CODE_NEHALEM_LATENCY && code != CODE_SMALL_LATENCY)
		return false;
	return cpu->state.pebs.enable &
	       (pebs_is_adaptive(cpu) ? PMU_BIT(index) : ENABLE_LATENCY(index));
}

const struct pmu_event *pebs_refine_event(const struct pmu_cpu *cpu, unsigned int index,
					  const struct pmu_event *event)
{
	static const struct pmu_event loads_from[] = {
		[LEVEL_L1] = { .one = LOADS },
		[LEVEL_L2] = { .one = LOAD_L1_MISSES },
		[LEVEL_LLC] = { .one = LOAD_L2_MISSES },
		[LEVEL_MEMORY] = { .one = ON(LOAD_LLC_MISS) },
	};

	if (!measures_latency(cpu, index))
		return event;
	for (struct access load = { .level = LEVEL_L1 }; load.level <= LEVEL_MEMORY; load.level++) {
		if (access_latency(&load) > cpu->state.extra[EXTRA_LOAD_LATENCY])
			return &loads_from[load.level];
	}
	return NULL;
}

/* Nothing but its enable bit disarms a counter: not a write to it, nor one to the status. */
void pebs_configure(struct pmu_cpu *cpu)
{
	struct pebs *pebs = &cpu->state.pebs;

	pebs->counters = pebs->enable & capable_counters(cpu);
	pebs->armed &= pebs->counters;
}

/* Precise distribution: the event that overflows the counter is the one recorded. */
static bool records_at_once(const struct pmu_cpu *cpu, unsigned int index)
{
	return pebs_kind(cpu) >= PEBS_GOLDEN_COVE && index % MODEL_FIXED_COUNTER(0) == 0;
}

/* Before Ice Lake, an event that is not counted at retirement stays armed for ever. */
static bool can_record(const struct pmu_cpu *cpu, unsigned int index)
{
	unsigned int event = code_of(cpu, index) & 0xff;

	if (pebs_is_adaptive(cpu))
		return true;
	if (pebs_kind(cpu) == PEBS_NEHALEM && (event == 0x0b || event == 0x0c))
		return true;
	return event >= 0xc0;
}

static bool aux_event_runs(const struct pmu_cpu *cpu)
{
	for_each_bit(index, cpu->state.running & 0xf) {
		if (code_of(cpu, index) == CODE_LOADS_AUX)
			return true;
	}
	return false;
}

static uint64_t source_word(const struct pmu_cpu *cpu, const struct access *access)
{
	static const struct {
		uint8_t levels[LEVEL_MEMORY + 1];
		uint8_t tlb_bit; /* 0 for none */
	} encodings[] = {
		[PEBS_NEHALEM] = { { 0, 1, 3, 4, 0xc }, 0 },
		[PEBS_SANDY_BRIDGE] = { { 0, 1, 3, 4, 0xc }, 4 },
		[PEBS_HASWELL] = { { 0, 1, 3, 4, 0xc }, 4 },
		[PEBS_SKYLAKE] = { { 0, 1, 3, 4, 0xa }, 4 },
		[PEBS_ICE_LAKE] = { { 0, 1, 3, 4, 0xa }, 4 },
		[PEBS_GOLDEN_COVE] = { { 0, 1, 3, 4, 0xa }, 4 },
		[PEBS_LION_COVE] = { { 0, 1, 5, 8, 0x11 }, 10 },
		[PEBS_GRACEMONT] = { { 0, 1, 3, 4, 0xa }, 5 },
		[PEBS_SKYMONT] = { { 0, 1, 3, 4, 0xa }, 6 },
	};
	unsigned int tlb_bit = encodings[pebs_kind(cpu)].tlb_bit;

	return encodings[pebs_kind(cpu)].levels[access->level] |
	       (access->walked && tlb_bit ? PMU_BIT(tlb_bit) : 0);
}

static void put(struct record *record, uint64_t word)
{
	record->word[record->length++] = word;
}

/* The address, the source and the latency. What an event does not offer is 0. */
static void put_memory(struct record *record, const struct pmu_cpu *cpu, unsigned int index)
{
	const struct access *access = &cpu->pipe.last_access;
	unsigned int code = code_of(cpu, index), event = code & 0xff;
	uint64_t address = access->address, source = 0, latency = 0;
	enum pebs_kind kind = pebs_kind(cpu);
	bool samples_stores = code == CODE_STORE_SAMPLE || code == CODE_SMALL_STORES;

	if (measures_latency(cpu, index)) {
		source = cpu->profile->loads_need_aux && !aux_event_runs(cpu) ?
				 0 :
				 source_word(cpu, access);
		latency = access_latency(access);
	} else if (samples_stores && kind >= PEBS_GOLDEN_COVE) {
		source = source_word(cpu, access);
		latency = access_latency(access);
	} else if (samples_stores && cpu->state.pebs.enable & ENABLE_STORES) {
		source = (access->level == LEVEL_L1) | access->walked << 4;
	} else if (kind >= PEBS_HASWELL && event >= 0xd0 && event <= 0xd4) {
		source = access->store && access->level == LEVEL_L1;
	} else {
		address = 0;
	}
	put(record, address);
	put(record, source);
	/* The cache's latency, and the instruction's, which takes a cycle more to retire */
	put(record, kind >= PEBS_GOLDEN_COVE && latency ? latency << 32 | (latency + 1) : latency);
}

/* The state is that after the instruction. Adaptive records have the registers in machine order. */
static void put_registers(struct record *record, const struct pmu_cpu *cpu)
{
	static const uint8_t legacy_order[8] = { 0, 3, 1, 2, 6, 7, 5, 4 };

	put(record, 0x202);
	put(record, cpu->next_ip);
	for (unsigned int i = 0; i < 16; i++)
		put(record,
		    host_register(cpu, i < 8 && !pebs_is_adaptive(cpu) ? legacy_order[i] : i));
}

static void build_legacy(struct record *record, struct pmu_cpu *cpu, unsigned int index)
{
	static const uint8_t lengths[] = { 18, 22, 24, 25 };

	put_registers(record, cpu);
	put(record,
	    pebs_format(cpu) < 3 ? cpu->state.global_status | PMU_BIT(index) : PMU_BIT(index));
	put_memory(record, cpu, index);
	put(record, cpu->retired_ip);
	put(record, 0);
	put(record, host_tsc(cpu));
	record->length = lengths[pebs_format(cpu)];
}

static bool wants_groups(const struct pmu_cpu *cpu, unsigned int index)
{
	if (index < MODEL_FIXED_COUNTER(0))
		return cpu->state.counter[index].select & SELECT_ADAPTIVE;
	return cpu->state.fixed_control & FIXED_ADAPTIVE(index - MODEL_FIXED_COUNTER(0));
}

static void put_branches(struct record *record, const struct pmu_cpu *cpu, unsigned int nr)
{
	const struct lbr_stack *lbr = &cpu->state.lbr;

	for (unsigned int age = 0; age < nr; age++) {
		unsigned int at = lbr_format(cpu) == LBR_ARCHITECTURAL ? age : lbr->top - age;

		put(record, lbr->from[at % LBR_MAX_DEPTH]);
		put(record, lbr->to[at % LBR_MAX_DEPTH]);
		put(record, lbr->info[at % LBR_MAX_DEPTH]);
	}
}

static void build_adaptive(struct record *record, struct pmu_cpu *cpu, unsigned int index)
{
	uint64_t groups = wants_groups(cpu, index) ? cpu->state.pebs.groups : 0;

	put(record, groups);
	put(record, cpu->retired_ip);
	put(record, PMU_BIT(index));
	put(record, host_tsc(cpu));
	if (groups & GROUP_MEMORY) {
		put_memory(record, cpu, index);
		put(record, 0);
	}
	if (groups & GROUP_REGISTERS)
		put_registers(record, cpu);
	for (unsigned int i = 0; groups & GROUP_XMM && i < 32; i++)
		put(record, 0);
	if (groups & GROUP_BRANCHES)
		put_branches(record, cpu, (groups >> 24) + 1);
	record->word[0] |= (uint64_t)record->length * sizeof(uint64_t) << 48;
}

static uint64_t ds_read(struct pmu_cpu *cpu, unsigned int word)
{
	uint64_t value;

	host_access_memory(cpu, cpu->state.pebs.area + word * sizeof(value), &value, sizeof(value),
			   false);
	return value;
}

static uint64_t reset_value(struct pmu_cpu *cpu, unsigned int index)
{
	if (index >= MODEL_FIXED_COUNTER(0) && pebs_format(cpu) < 5)
		index -= MODEL_FIXED_COUNTER(0) - 8;
	return ds_read(cpu, DS_RESETS + index) & PMU_MASK(cpu->profile->counter_bits);
}

/* If the record does not fit, nothing happens: no reload, and no interrupt. */
static void assist(struct pmu_cpu *cpu, unsigned int index)
{
	struct pmu_state *state = &cpu->state;
	uint64_t at = ds_read(cpu, DS_INDEX), end;
	struct record record;

	record.length = 0;
	if (pebs_is_adaptive(cpu))
		build_adaptive(&record, cpu, index);
	else
		build_legacy(&record, cpu, index);
	end = at + record.length * sizeof(uint64_t);
	state->pebs.armed &= ~PMU_BIT(index);
	if (end > ds_read(cpu, DS_MAXIMUM))
		return;
	host_access_memory(cpu, at, record.word, end - at, true);
	host_access_memory(cpu, state->pebs.area + DS_INDEX * sizeof(end), &end, sizeof(end), true);
	state->global_status &= ~PMU_BIT(index);
	state->counter[index].value = reset_value(cpu, index);
	cpu->tally[MODEL_PEBS_RECORDS]++;
	if (end < ds_read(cpu, DS_THRESHOLD)) {
		log_overflow(cpu, index, 0);
		return;
	}
	state->global_status |= STATUS_PEBS;
	signal_overflow(cpu, SIGNAL_PMI, index);
	cpu->profile->vendor->pmi_requested(cpu);
}

void pebs_arm(struct pmu_cpu *cpu, unsigned int index)
{
	if (cpu->state.pebs.counters & PMU_BIT(index) && can_record(cpu, index))
		cpu->state.pebs.armed |= PMU_BIT(index);
}

/* The cycles of an interrupt's entry or of a REP's middle have no instruction to record. */
void pebs_record(struct pmu_cpu *cpu, uint64_t counters)
{
	for_each_bit(index, cpu->retired_instruction ? counters & cpu->state.pebs.armed : 0) {
		if (cpu->state.counter[index].value || records_at_once(cpu, index))
			assist(cpu, index);
	}
}
