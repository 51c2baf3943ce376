/* SPDX-License-Identifier: GPL-2.0 */
/* The distribution of an event's overshoot, in fixed memory. A zeroed one is empty. */
#ifndef PROFILE_OVERSHOOT_H
#define PROFILE_OVERSHOOT_H

#include <stddef.h>
#include <stdint.h>

#define OVERSHOOT_MAX_BINS 12

struct overshoot {
	uint64_t nr; /* samples in which it was measured */
	uint64_t min, max;
	double sum;
	uint64_t *buckets;
};

struct overshoot_bin {
	uint64_t low, high; /* inclusive */
	uint64_t samples;
};

void overshoot_add(struct overshoot *overshoot, uint64_t value);
void overshoot_clear(struct overshoot *overshoot);

/* The least value that @share of the samples do not exceed: exact below 2,048, else within 0.1%. */
uint64_t overshoot_quantile(const struct overshoot *overshoot, double share);

/* Fills in bins that suit the spread of the values, and returns their number. */
size_t overshoot_histogram(const struct overshoot *overshoot,
			   struct overshoot_bin bins[OVERSHOOT_MAX_BINS]);

/* "40" or "1,000-1,999": `printf("%s", overshoot_bin_name(bin).text)`. */
struct bin_name {
	char text[56];
};

struct bin_name overshoot_bin_name(const struct overshoot_bin *bin);

#endif
