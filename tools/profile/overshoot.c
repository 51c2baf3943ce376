// SPDX-License-Identifier: GPL-2.0
/* Counts values by their leading bits, as a floating-point number would hold them. */
#include <math.h>
#include <stdlib.h>

#include "profile/overshoot.h"
#include "util/alloc.h"
#include "util/text.h"

#define FRACTION_BITS 10
#define PER_OCTAVE (1U << FRACTION_BITS)
#define NR_BUCKETS ((size_t)(65 - FRACTION_BITS) * PER_OCTAVE)

static size_t bucket_of(uint64_t value)
{
	size_t shift;

	if (value < PER_OCTAVE)
		return value;
	shift = 63 - __builtin_clzll(value) - FRACTION_BITS;
	return shift * PER_OCTAVE + (value >> shift);
}

static uint64_t value_of(const struct overshoot *overshoot, size_t bucket)
{
	uint64_t value = bucket;

	if (bucket >= PER_OCTAVE)
		value = (uint64_t)(PER_OCTAVE + bucket % PER_OCTAVE) << (bucket / PER_OCTAVE - 1);
	return value > overshoot->min ? value : overshoot->min;
}

void overshoot_add(struct overshoot *overshoot, uint64_t value)
{
	if (!overshoot->buckets)
		overshoot->buckets = xcalloc(NR_BUCKETS, sizeof(*overshoot->buckets));
	if (!overshoot->nr++ || value < overshoot->min)
		overshoot->min = value;
	if (value > overshoot->max)
		overshoot->max = value;
	overshoot->sum += (double)value;
	overshoot->buckets[bucket_of(value)]++;
}

void overshoot_clear(struct overshoot *overshoot)
{
	free(overshoot->buckets);
	*overshoot = (struct overshoot){ 0 };
}

uint64_t overshoot_quantile(const struct overshoot *overshoot, double share)
{
	uint64_t wanted = (uint64_t)ceil(share * (double)overshoot->nr), seen = 0;

	for (size_t at = bucket_of(overshoot->min); at < bucket_of(overshoot->max); at++) {
		seen += overshoot->buckets[at];
		if (seen >= wanted)
			return value_of(overshoot, at);
	}
	return value_of(overshoot, bucket_of(overshoot->max));
}

/* A bin for each value, if there are few; else returns 0. */
static size_t bin_each_value(const struct overshoot *overshoot, struct overshoot_bin *bins)
{
	size_t nr = 0;

	if (bucket_of(overshoot->max) != overshoot->max)
		return 0;
	for (uint64_t value = overshoot->min; value <= overshoot->max; value++) {
		if (!overshoot->buckets[value])
			continue;
		if (nr == OVERSHOOT_MAX_BINS)
			return 0;
		bins[nr++] = (struct overshoot_bin){ value, value, overshoot->buckets[value] };
	}
	return nr;
}

/* The least of 1, 2, 5, 10, 20... at which the bins reach from @low to @high with one to spare. */
static uint64_t round_width(uint64_t low, uint64_t high)
{
	uint64_t width = 1;

	for (int step = 0; high / width - low / width >= OVERSHOOT_MAX_BINS - 1; step++)
		width = step % 3 == 1 ? width / 2 * 5 : width * 2;
	return width;
}

/* Bins of one width for the bulk of the values, and the last for the tail. */
size_t overshoot_histogram(const struct overshoot *overshoot,
			   struct overshoot_bin bins[OVERSHOOT_MAX_BINS])
{
	uint64_t bulk_end, width, first;
	size_t nr;

	if (!overshoot->nr)
		return 0;
	nr = bin_each_value(overshoot, bins);
	if (nr)
		return nr;
	bulk_end = overshoot_quantile(overshoot, 0.95);
	width = round_width(overshoot->min, bulk_end);
	first = overshoot->min / width;
	nr = bulk_end / width - first + 1 + (overshoot->max / width > bulk_end / width);
	for (size_t i = 0; i < nr; i++)
		bins[i] = (struct overshoot_bin){ (first + i) * width, (first + i + 1) * width - 1,
						  0 };
	bins[0].low = overshoot->min;
	bins[nr - 1].high = overshoot->max;
	for (size_t at = bucket_of(overshoot->min); at <= bucket_of(overshoot->max); at++) {
		uint64_t bin = value_of(overshoot, at) / width - first;

		bins[bin < nr ? bin : nr - 1].samples += overshoot->buckets[at];
	}
	return nr;
}

struct bin_name overshoot_bin_name(const struct overshoot_bin *bin)
{
	struct bin_name name;

	snprintf(name.text, sizeof(name.text), bin->low == bin->high ? "%s" : "%s-%s",
		 text_grouped(bin->low).text, text_grouped(bin->high).text);
	return name;
}
