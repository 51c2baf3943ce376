// SPDX-License-Identifier: GPL-2.0
/* The control registers of the emulated PMU. */
#include "machine.h"
#include "must.h"
#include "snapshot.h"
#include "util/alloc.h"
#include "vm/model/control.h"

#define MSR_SELECT 0x186
#define MSR_COUNTER 0xc1
#define MSR_FULL_WIDTH_COUNTER 0x4c1
#define MSR_DS_AREA 0x600
#define MSR_V6_SELECT 0x1901
#define MSR_AMD_LEGACY_SELECT 0xc0010000
#define MSR_AMD_LEGACY_COUNTER 0xc0010004
#define MSR_AMD_SELECT 0xc0010200

static const struct {
	uint32_t first;
	unsigned int nr;
	unsigned int stride;
} control_registers[] = {
	{ MSR_SELECT, 10, 1 },
	{ MSR_V6_SELECT, 10, 4 },
	{ MSR_FIXED_CTR_CTRL, 1 },
	{ MSR_GLOBAL_CTRL, 1 },
	{ 0x10f, 1 }, /* TSX force-abort */
	{ 0x1a6, 2, 1 }, /* offcore response */
	{ 0x3f6, 2, 1 }, /* load latency and front end */
	{ 0x3f1, 2, 1 }, /* PEBS's switches and groups */
	{ MSR_DS_AREA, 1 },
	{ 0x1d9, 1 }, /* DEBUGCTL */
	{ 0x1c8, 1 }, /* LBR filter */
	{ 0x14ce, 2, 1 }, /* architectural LBR control and depth */
	{ MSR_AMD_LEGACY_SELECT, 4, 1 },
	{ MSR_AMD_SELECT, 6, 2 },
	{ MSR_AMD_GLOBAL_CTRL, 1 },
	{ 0xc000010e, 2, 1 }, /* AMD's LBR filter and switch */
	{ MSR_IBS_OP_CTL, 1 },
	{ MODEL_LVTPC, 1 },
	{ MODEL_IBS_LVT, 1 },
};

static void save(struct snapshot *snapshot, int cpu, uint32_t msr)
{
	struct saved_register saved = { .cpu = cpu, .msr = msr };

	if (model_peek(cpu, msr, &saved.value)) {
		MUST(snapshot->nr < SNAPSHOT_CAPACITY);
		snapshot->registers[snapshot->nr++] = saved;
	}
}

void snapshot_take(struct snapshot *snapshot)
{
	int nr_cpus = on_model() ? (int)nr_online() : 0;

	snapshot->nr = 0;
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		for (size_t i = 0; i < ARRAY_SIZE(control_registers); i++)
			for (unsigned int n = 0; n < control_registers[i].nr; n++)
				save(snapshot, cpu,
				     control_registers[i].first + n * control_registers[i].stride);
}

/*
 * On perfmon v6 the module holds a perf event. perf points each CPU at a page for any event and
 * leaves it so, while hotplug clears that. The module's own area does not start a page.
 */
static bool is_perfs_doing(uint32_t msr, uint64_t value)
{
	return msr == MSR_DS_AREA && has_msr(MSR_V6_SELECT) && value % 4096 == 0;
}

bool snapshot_restore(const struct snapshot *snapshot)
{
	bool unchanged = true;

	for (unsigned int i = 0; i < snapshot->nr; i++) {
		const struct saved_register *saved = &snapshot->registers[i];
		uint64_t value = peek(saved->cpu, saved->msr);

		if (value == saved->value || is_perfs_doing(saved->msr, value))
			continue;
		warnx("CPU %d: register %#x was %#llx and is %#llx", saved->cpu, saved->msr,
		      (unsigned long long)saved->value, (unsigned long long)value);
		poke(saved->cpu, saved->msr, saved->value);
		unchanged = false;
	}
	return unchanged;
}

uint32_t select_msr(unsigned int n)
{
	if (is_intel())
		return has_msr(MSR_SELECT + n) ? MSR_SELECT + n : MSR_V6_SELECT + 4 * n;
	return has_msr(MSR_AMD_SELECT) ? MSR_AMD_SELECT + 2 * n : MSR_AMD_LEGACY_SELECT + n;
}

uint32_t counter_msr(unsigned int n)
{
	if (is_intel())
		return (has_msr(MSR_FULL_WIDTH_COUNTER) ? MSR_FULL_WIDTH_COUNTER : MSR_COUNTER) + n;
	return has_msr(MSR_AMD_SELECT) ? select_msr(n) + 1 : MSR_AMD_LEGACY_COUNTER + n;
}

bool has_msr(uint32_t msr)
{
	uint64_t value;

	return model_peek(0, msr, &value);
}

uint64_t peek(int cpu, uint32_t msr)
{
	uint64_t value;

	MUST(model_peek(cpu, msr, &value));
	return value;
}

void poke(int cpu, uint32_t msr, uint64_t value)
{
	MUST(model_poke(cpu, msr, value));
}
