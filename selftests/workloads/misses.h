/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One pass of workloads/misses on the emulated UltraSPARC. It loads each word of a megabyte,
 * which overflows both caches, and then the last word as many times.
 */
#ifndef WORKLOADS_MISSES_H
#define WORKLOADS_MISSES_H

#define MISSES_WORDS (1ULL << 17)
#define MISSES_LOADS (2 * MISSES_WORDS)
/* The D-cache fills 16 bytes at a time, and the E-cache 64. */
#define MISSES_OF_DCACHE (MISSES_WORDS / 2)
#define MISSES_OF_ECACHE (MISSES_WORDS / 8)

#endif
