// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <time.h>
#include <unistd.h>

#include "measure/tsc.h"

#if defined(__x86_64__) || defined(__i386__)
#define NR_TRIES 5

struct moment {
	uint64_t ticks, ns;
};

/* An interrupt may come between the two readings, so the closest pair of a few counts. */
static struct moment now(void)
{
	uint64_t least = UINT64_MAX;
	struct moment best = { 0 };

	for (int try = 0; try < NR_TRIES; try++) {
		uint64_t before = __builtin_ia32_rdtsc(), gap;
		struct timespec time;

		clock_gettime(CLOCK_MONOTONIC, &time);
		gap = __builtin_ia32_rdtsc() - before;
		if (gap >= least)
			continue;
		least = gap;
		best = (struct moment){ before + gap / 2,
					time.tv_sec * 1000000000ULL + time.tv_nsec };
	}
	return best;
}

double tsc_ticks_per_ns(void)
{
	static double rate;
	struct moment start, end;

	if (rate)
		return rate;
	start = now();
	usleep(1000);
	end = now();
	rate = (double)(end.ticks - start.ticks) / (double)(end.ns - start.ns);
	return rate;
}
#else
double tsc_ticks_per_ns(void)
{
	return 0;
}
#endif
