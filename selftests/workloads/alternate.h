/* SPDX-License-Identifier: GPL-2.0 */
/* Three functions with a bottleneck each. One call is about a thousand instructions. */
#ifndef WORKLOADS_ALTERNATE_H
#define WORKLOADS_ALTERNATE_H

#include <stdint.h>

/* Twice the emulated last-level cache. */
#define RING_LINES (1U << 15)
#define APART __attribute__((noipa, optimize("O2")))

static struct ring_line {
	struct ring_line *next;
} __attribute__((aligned(64))) ring[RING_LINES];

static inline void link_ring(void)
{
	for (unsigned int i = 0; i < RING_LINES; i++)
		ring[i].next = &ring[(i * 25173 + 13849) % RING_LINES];
}

static APART void waits_for_memory(void)
{
	static struct ring_line *resume = ring;
	struct ring_line *line = resume;

	for (int i = 0; i < 6; i++) {
		line = line->next;
		__asm__ volatile(".rept 130\n nop\n .endr" : "+r"(line));
	}
	resume = line;
}

static APART void mispredicts(void)
{
	static uint32_t resume = 1;
	uint32_t state = resume;

	for (int i = 0; i < 40; i++) {
		state = state * 1664525 + 1013904223;
		if (state >> 31)
			__asm__ volatile("nop");
		__asm__ volatile(".rept 11\n nop\n .endr");
	}
	resume = state;
}

static APART void retires(void)
{
	for (int i = 0; i < 14; i++)
		__asm__ volatile(".rept 98\n nop\n .endr");
}

#endif
