// SPDX-License-Identifier: GPL-2.0
/*
 * Intel's PEBS, at one record an interrupt.
 *
 * An overflow only arms it. The next event writes a record and resets the counter, and the
 * record raises the interrupt. That reset is to 1, which the counter would have shown anyway,
 * so the core sees an ordinary counter that has wrapped.
 *
 * The CPU stores through whichever page tables are live. The only page that is in all of them,
 * also under page-table isolation, is the one in the CPU's entry area whose first bytes are
 * perf's DS area. We use the rest, while perf is shut out and cannot clear it. A guest's page
 * tables lack it, so PEBS is off whenever one may run.
 */
#include <linux/bitfield.h>
#include <linux/hash.h>
#include <asm/cpu_entry_area.h>

#include "pmu/intel.h"
#include "pmu/intel_sources.h"

#define PEBS_GROUPS 0x3f2
#define GROUP_MEMORY BIT_ULL(0)
#define DS_AREA 0x600

#define ENABLE_LATENCY(counter) BIT_ULL(32 + (counter)) /* before the adaptive formats */
#define ENABLE_STORES BIT_ULL(63)

#define PERF_DS_BYTES 0x200
#define FIXED_RESETS_IN_FORMAT_4 8

/* Far more events than pass between an overflow and its record. */
#define OVERDUE 4096

/* More cycles than a load waits for memory. */
#define MAX_DELAY 1024

struct pebs_area {
	u64 branch_trace[4];
	u64 base, index, maximum, threshold;
	u64 resets[PMUSTALL_MAX_COUNTERS];
	u64 buffer[384];
};

static_assert(PERF_DS_BYTES + sizeof(struct pebs_area) <= sizeof(struct debug_store));

/* Formats 1 to 3, each of which ends a little later. */
struct plain_record {
	u64 flags, next_ip, registers[16];
	u64 counters; /* before format 3, all that had overflowed */
	struct pebs_memory memory;
	u64 ip, transaction;
	u64 time;
};

struct adaptive_record {
	u32 groups;
	u16 retire_latency;
	u16 size;
	u64 ip, counters, time;
	struct pebs_memory memory; /* with GROUP_MEMORY */
};

#define BASIC_BYTES offsetof(struct adaptive_record, memory)

static bool is_adaptive(const struct intel_caps *caps)
{
	return caps->pebs_format >= INTEL_PEBS_ADAPTIVE;
}

static unsigned int smallest_record(const struct intel_caps *caps)
{
	if (is_adaptive(caps))
		return BASIC_BYTES;
	if (caps->pebs_format == 1)
		return offsetof(struct plain_record, ip);
	return caps->pebs_format == 2 ? offsetof(struct plain_record, time) :
					sizeof(struct plain_record);
}

static void take_area(struct pmustall_hw *hw)
{
	struct intel_state *intel = hw->state;
	struct intel_pebs *pebs = &intel->pebs;

	pebs->saved_enable = msr_get(INTEL_PEBS_ENABLE);
	pebs->saved_area = msr_get(DS_AREA);
	if (intel->caps.pebs_groups)
		pebs->saved_groups = msr_get(PEBS_GROUPS);
	pebs->area = (void *)&get_cpu_entry_area(hw->cpu)->cpu_debug_store + PERF_DS_BYTES;
	msr_put(INTEL_PEBS_ENABLE, 0);
}

static u64 maximum_of(const struct intel_state *intel)
{
	const struct pebs_area *area = intel->pebs.area;

	return (u64)area->buffer + rounddown(sizeof(area->buffer), smallest_record(&intel->caps));
}

static void reset_area(const struct intel_state *intel)
{
	struct pebs_area *area = intel->pebs.area;

	memset(area, 0, offsetof(struct pebs_area, buffer));
	area->base = (u64)area->buffer;
	area->index = area->base;
	area->threshold = area->base + smallest_record(&intel->caps);
	area->maximum = maximum_of(intel);
}

static bool has_records(const struct intel_pebs *pebs)
{
	return READ_ONCE(pebs->area->index) != (u64)pebs->area->buffer;
}

/* KVM may load perf's values into all three at a VM exit. */
static void write_registers(struct pmustall_hw *hw, bool enabled)
{
	const struct intel_state *intel = hw->state;

	msr_put(DS_AREA, (u64)intel->pebs.area);
	if (intel->caps.pebs_groups)
		msr_put(PEBS_GROUPS, GROUP_MEMORY);
	msr_put(INTEL_PEBS_ENABLE, enabled ? intel->pebs.enable : 0);
}

static bool may_record(const struct pmustall_hw *hw)
{
	return !hw->withheld && pmustall_guests_are_followed();
}

void pmustall_pebs_release(struct pmustall_hw *hw)
{
	struct intel_state *intel = hw->state;
	struct intel_pebs *pebs = &intel->pebs;

	if (!pebs->area)
		return;
	msr_put(INTEL_PEBS_ENABLE, 0);
	/* Only a repair leaves a record behind, and its interrupt may be on its way. */
	if (has_records(pebs))
		pmustall_nmi_settle(1, 0);
	msr_put(INTEL_GLOBAL_ACK, INTEL_STATUS_PEBS | pebs->counters);
	msr_put(DS_AREA, pebs->saved_area);
	if (intel->caps.pebs_groups)
		msr_put(PEBS_GROUPS, pebs->saved_groups);
	msr_put(INTEL_PEBS_ENABLE, pebs->saved_enable);
	/* Records hold registers, and Meltdown can read this page. */
	memset(pebs->area, 0, sizeof(*pebs->area));
	*pebs = (struct intel_pebs){};
}

static void add_event(struct intel_state *intel, const struct pmustall_hw_event *hwc)
{
	struct intel_pebs *pebs = &intel->pebs;
	unsigned int slot = hwc->counter;
	bool at_once = intel->caps.pebs->at_once && slot % PMUSTALL_COUNTER_FIXED == 0;

	pebs->counters |= BIT_ULL(hwc->counter);
	pebs->enable |= BIT_ULL(hwc->counter);
	if (hwc->setup.detail == PEBS_LOAD_LATENCY && !is_adaptive(&intel->caps))
		pebs->enable |= ENABLE_LATENCY(hwc->counter);
	if (hwc->setup.detail == PEBS_STORE_STATUS)
		pebs->enable |= ENABLE_STORES;
	if (hwc->setup.demand.flags & PMUSTALL_DEMAND_PAIR)
		pebs->paired |= BIT_ULL(hwc->counter);
	if (slot >= PMUSTALL_COUNTER_FIXED && intel->caps.pebs_format < 5)
		slot -= PMUSTALL_COUNTER_FIXED - FIXED_RESETS_IN_FORMAT_4;
	pebs->area->resets[slot] = !at_once;
}

void pmustall_pebs_program(struct pmustall_hw *hw)
{
	struct intel_state *intel = hw->state;

	take_area(hw);
	reset_area(intel);
	for (unsigned int i = 0; i < hw->nr_loaded; i++)
		if (hw->loaded[i]->precision)
			add_event(intel, hw->loaded[i]);
	write_registers(hw, may_record(hw));
	intel_expect(intel, DS_AREA, (u64)intel->pebs.area);
	intel_expect(intel, INTEL_PEBS_ENABLE, intel->pebs.enable);
	if (intel->caps.pebs_groups)
		intel_expect(intel, PEBS_GROUPS, GROUP_MEMORY);
}

/* Turning PEBS off disarms it, so a counter that was waiting for its record begins again. */
void pmustall_pebs_withhold(struct pmustall_hw *hw)
{
	const struct intel_state *intel = hw->state;

	if (!intel->pebs.counters)
		return;
	pmustall_hw_halt(hw);
	msr_put(INTEL_PEBS_ENABLE, 0);
	msr_put(INTEL_GLOBAL_ACK, intel->pebs.counters);
	for_each_bit(counter, intel->pebs.counters) {
		struct pmustall_hw_event *hwc = hw->on_counter[counter];

		if (hwc_has_wrapped(hwc, hwc->previous))
			pmustall_hw_rearm(hw, hwc);
	}
	if (may_record(hw))
		write_registers(hw, true);
}

/*
 * A record drops the rest of its instruction's cycles, so each period starts at the end of a
 * sampled instruction, and a fixed one soon finds only the same few places in a steady loop.
 * A random delay prevents that.
 */
static __always_inline u32 pebs_delay(const struct pmustall_hw *hw,
				      const struct pmustall_hw_event *hwc)
{
	if (hwc->interval || !hwc->setup.dense)
		return 0;
	return reciprocal_scale(hash_64(hw->site.time, 32), min_t(u64, hwc->period / 8, MAX_DELAY));
}

static const struct pmustall_pmu pebs_counters = {
	.read = intel_read_precise,
	.write = x86_write,
	.delay = pebs_delay,
};

/* Ends the periods of @counters. A sample has no precise section if @record is NULL. */
static noinline void sample_counters(struct pmustall_hw *hw, u64 counters, const void *record)
{
	struct intel_state *intel = hw->state;

	intel->pebs.record = record;
	for_each_bit(counter, counters)
		pmustall_overflow(&pebs_counters, hw, hw->on_counter[counter]);
}

static unsigned int drain_adaptive(struct pmustall_hw *hw, const void *at, const void *end)
{
	const struct intel_state *intel = hw->state;
	unsigned int nr = 0;

	while (at + BASIC_BYTES <= end) {
		const struct adaptive_record *record = at;

		at += record->size;
		if (unlikely(record->size < BASIC_BYTES || at > end))
			break;
		sample_counters(hw, record->counters & intel->pebs.counters, record);
		nr++;
	}
	return nr;
}

/*
 * Before format 3 a record names every counter that was armed, or by an erratum none. Those that
 * are still armed have not written it, and nor have those that wrote a later one.
 */
static unsigned int drain_plain(struct pmustall_hw *hw, const void *first, const void *end)
{
	const struct intel_state *intel = hw->state;
	unsigned int size = smallest_record(&intel->caps), nr = 0;
	bool vague = intel->caps.pebs_format < 3;
	u64 open = intel->pebs.counters;

	if (vague && !is_power_of_2(open))
		open &= ~msr_get(INTEL_GLOBAL_STATUS);
	for (const void *at = end - size; at >= first; at -= size, nr++) {
		const struct plain_record *record = at;
		u64 counters = record->counters & open;

		if (vague && !counters && is_power_of_2(intel->pebs.counters))
			counters = open;
		sample_counters(hw, counters, vague && counters & (counters - 1) ? NULL : record);
		open &= ~counters;
	}
	return nr;
}

/* The buffer tells, and not the status bit, which perf's handler takes where it is live. */
unsigned int pmustall_pebs_drain(struct pmustall_hw *hw, bool froze_branches)
{
	struct intel_state *intel = hw->state;
	struct pebs_area *area = intel->pebs.area;
	u64 used = READ_ONCE(area->index) - (u64)area->buffer;
	const void *end = (void *)area->buffer + used;
	unsigned int nr = 0;

	if (unlikely(!used) && !(msr_get(INTEL_GLOBAL_STATUS) & INTEL_STATUS_PEBS))
		return 0;
	msr_put(INTEL_GLOBAL_ACK, INTEL_STATUS_PEBS);
	intel->pebs.froze_branches = froze_branches;
	if (likely(used <= sizeof(area->buffer)))
		nr = is_adaptive(&intel->caps) ? drain_adaptive(hw, area->buffer, end) :
						 drain_plain(hw, area->buffer, end);
	WRITE_ONCE(area->index, (u64)area->buffer);
	return nr ?: 1;
}

static noinline u64 rewound_ip(const struct intel_state *intel, const struct pmustall_hw_event *hwc,
			       u16 *flags)
{
	const struct plain_record *record = intel->pebs.record;
	u64 ip = 0;

	if (!intel->caps.pebs_traps)
		return record->next_ip;
	if (hwc->setup.branches && intel->pebs.froze_branches &&
	    record == (void *)intel->pebs.area->buffer)
		ip = pmustall_pebs_rewind(intel, record->next_ip);
	*flags = ip ? 0 : PMUSTALL_PRECISE_NEXT;
	return ip ?: record->next_ip;
}

static noinline void *add_access(const struct intel_state *intel,
				 const struct pmustall_hw_event *hwc, void *end)
{
	const struct adaptive_record *adaptive = intel->pebs.record;
	const struct plain_record *plain = intel->pebs.record;
	const struct pebs_memory *words = &plain->memory;

	if (is_adaptive(&intel->caps)) {
		if (!(adaptive->groups & GROUP_MEMORY) || adaptive->size < sizeof(*adaptive))
			return end;
		words = &adaptive->memory;
	}
	return pmustall_put_memory(
		hwc, end, pmustall_pebs_access(intel->caps.pebs, hwc->setup.detail, words));
}

void *pmustall_pebs_add_sections(const struct intel_state *intel,
				 const struct pmustall_hw_event *hwc, void *end)
{
	const struct adaptive_record *adaptive = intel->pebs.record;
	const struct plain_record *plain = intel->pebs.record;
	u16 flags = 0;
	u64 ip;

	if (unlikely(!plain))
		return end;
	if (is_adaptive(&intel->caps))
		ip = adaptive->ip;
	else
		ip = intel->caps.pebs_format > 1 ? plain->ip : rewound_ip(intel, hwc, &flags);
	/* A record has no privilege level, and may fall just across a change of mode. */
	if ((s64)ip < 0 ? hwc->user_only || hwc->hides_kernel : hwc->kernel_only)
		return end;
	end = pmustall_put_precise(end, ip, flags);
	return hwc->wants_memory ? add_access(intel, hwc, end) : end;
}

/* A counter that is past zero is armed, or has its record. Otherwise it would never sample again. */
u32 pmustall_pebs_audit(struct pmustall_hw *hw, u64 wrapped)
{
	const struct intel_state *intel = hw->state;
	const struct pebs_area *area = intel->pebs.area;
	u64 status;

	if (area->base != (u64)area->buffer || area->maximum != maximum_of(intel) ||
	    area->threshold != area->base + smallest_record(&intel->caps))
		return DS_AREA;
	if (!pmustall_guests_are_followed())
		return INTEL_PEBS_ENABLE;
	/* First, since a record clears its counter's bit. */
	status = msr_get(INTEL_GLOBAL_STATUS);
	if (has_records(&intel->pebs)) {
		pmustall_collect_soon(hw);
		return 0;
	}
	for_each_bit(counter, wrapped & intel->pebs.counters) {
		const struct pmustall_hw_event *hwc = hw->on_counter[counter];

		if (!(status & BIT_ULL(counter)) && !hw->placeholder)
			return hwc->reg;
		if (hwc->previous > OVERDUE) {
			pmustall_pebs_withhold(hw);
			pmustall_hw_resume(hw);
			break;
		}
	}
	return 0;
}
