/* SPDX-License-Identifier: GPL-2.0 */
/*
 * workloads/phases, for the emulated x86 PMU: reads a plan from standard input, runs it, and
 * writes what truly happened to standard output. It has no libc, so it runs nothing else.
 */
#ifndef WORKLOADS_PHASES_H
#define WORKLOADS_PHASES_H

#include <stdint.h>

enum behaviour {
	ARITHMETIC,
	LOADS,
	STORES,
	CALLS,
	COIN_TOSSES,
	NR_BEHAVIOURS,
};

/* Of every behaviour. Under -icount an instruction takes a nanosecond. */
#define ITERATIONS_PER_US 125

#define PHASES_EVENTS 6
#define MOST_PHASES 2048

struct phases_plan {
	uint64_t encodings[PHASES_EVENTS];
	uint64_t iterations; /* in all; the phases repeat until then */
	uint64_t nr_phases;
	struct phase {
		uint32_t behaviour;
		uint32_t iterations;
	} phases[MOST_PHASES];
};

struct phases_truth {
	uint64_t counts[PHASES_EVENTS]; /* in user mode */
	uint64_t instructions; /* of the whole machine meanwhile, in both modes */
};

#endif
