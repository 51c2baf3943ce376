/* SPDX-License-Identifier: GPL-2.0 */
/* Every control register of the emulated PMU on every CPU. Empty on any other machine. */
#ifndef SELFTESTS_SNAPSHOT_H
#define SELFTESTS_SNAPSHOT_H

#include <stdbool.h>
#include <stdint.h>

#define MSR_FIXED_CTR_CTRL 0x38d
#define MSR_GLOBAL_CTRL 0x38f
#define MSR_AMD_GLOBAL_CTRL 0xc0000301
#define MSR_IBS_OP_CTL 0xc0011033

#define SNAPSHOT_CAPACITY 512

struct snapshot {
	unsigned int nr;
	struct saved_register {
		int cpu;
		uint32_t msr;
		uint64_t value;
	} registers[SNAPSHOT_CAPACITY];
};

void snapshot_take(struct snapshot *snapshot);

/* True if nothing has changed. What has is printed and put back, to spare the next test. */
bool snapshot_restore(const struct snapshot *snapshot);

/* For a test in which someone else, such as perf, has the right to change the registers. */
static inline void snapshot_forget(struct snapshot *snapshot)
{
	snapshot->nr = 0;
}

/* The MSRs of general counter @n. */
uint32_t select_msr(unsigned int n);
uint32_t counter_msr(unsigned int n);

bool has_msr(uint32_t msr);
/* These end the test if the model refuses. */
uint64_t peek(int cpu, uint32_t msr);
void poke(int cpu, uint32_t msr, uint64_t value);

#endif
