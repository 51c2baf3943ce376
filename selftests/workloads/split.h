/* SPDX-License-Identifier: GPL-2.0 */
/* What the split workload shares with its library. */
#ifndef WORKLOADS_SPLIT_H
#define WORKLOADS_SPLIT_H

/* The same instructions for each turn, in whichever function it stands. */
static inline __attribute__((always_inline)) void spin(long turns)
{
	while (turns--)
		__asm__ volatile("");
}

void twenty(long turns);

#endif
