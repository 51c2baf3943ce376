/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A loop of known length: two instructions an iteration, one of them a branch.
 *
 * `workloads/loop [ITERATIONS]` is the same loop as a whole program. The totals
 * below are all that it runs in user mode, on every architecture; they take its
 * final system call for an instruction but not for a branch.
 */
#ifndef WORKLOADS_LOOP_H
#define WORKLOADS_LOOP_H

#include <stdint.h>

#define LOOP_DEFAULT_ITERATIONS 1000000

static inline __attribute__((always_inline)) void known_loop(unsigned long iterations)
{
#ifdef __x86_64__
	asm volatile("1: dec %0; jnz 1b" : "+r"(iterations) : : "cc");
#else
	asm volatile("1: subs %0, %0, #1; bne 1b" : "+r"(iterations) : : "cc");
#endif
}

/* The program parses its argument at six instructions and one branch a digit. */
static inline uint64_t loop_digits(uint64_t iterations)
{
	uint64_t digits = 0;

	for (; iterations; iterations /= 10)
		digits++;
	return digits;
}

static inline uint64_t loop_program_instructions(uint64_t iterations)
{
	return 8 + 6 * loop_digits(iterations) + 2 * iterations;
}

static inline uint64_t loop_program_branches(uint64_t iterations)
{
	return loop_digits(iterations) + iterations;
}

#endif
