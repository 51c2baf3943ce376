// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "profile/lines.h"

struct hit_address {
	uint64_t address;
	struct tally samples;
};

void lines_add(struct lines *lines, const struct sample *sample)
{
	const struct function *function = sample->place.function;
	struct hash_table *addresses;
	struct hit_address *hit;

	if (!function->end || function->object->kind != OBJECT_FILE)
		return;
	addresses = hash_get_or_add(&lines->by_function, (uintptr_t)function, sample->raw->event,
				    sizeof(*addresses));
	hit = hash_get_or_add(addresses, sample->place.address, 0, sizeof(*hit));
	hit->address = sample->place.address;
	tally_add(&hit->samples, sample->weight, 1);
}

static void free_addresses(void *addresses)
{
	hash_clear(addresses, free);
	free(addresses);
}

void lines_clear(struct lines *lines)
{
	hash_clear(&lines->by_function, free_addresses);
}

static int in_source_order(const void *left, const void *right)
{
	const struct hit_line *a = left, *b = right;

	return strcmp(a->path, b->path) ?: COMPARE(a->number, b->number);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct hit_line *a = left, *b = right;

	return COMPARE(b->samples.weight, a->samples.weight) ?: in_source_order(a, b);
}

/* Adds up the entries of each line, and returns how many are left. */
static size_t merge(struct hit_line *all, size_t nr)
{
	size_t merged = 0;

	qsort(all, nr, sizeof(*all), in_source_order);
	for (size_t i = 0; i < nr; i++) {
		if (merged && !in_source_order(&all[merged - 1], &all[i]))
			tally_merge(&all[merged - 1].samples, &all[i].samples, 1);
		else
			all[merged++] = all[i];
	}
	return merged;
}

struct hit_line *lines_hottest(const struct lines *lines, struct function *function,
			       unsigned int event, size_t most, size_t *nr)
{
	const struct hash_table *addresses =
		hash_get(&lines->by_function, (uintptr_t)function, event);
	struct hit_line *all = xcalloc(addresses ? addresses->nr : 1, sizeof(*all));
	const struct hit_address *hit;

	*nr = 0;
	for (size_t at = 0; addresses && (hit = hash_next(addresses, &at));) {
		struct hit_line *line = &all[*nr];

		line->path = place_line((struct place){ function, hit->address }, &line->number);
		line->samples = hit->samples;
		*nr += !!line->path;
	}
	*nr = merge(all, *nr);
	qsort(all, *nr, sizeof(*all), heaviest_first);
	*nr = MIN(*nr, most);
	qsort(all, *nr, sizeof(*all), in_source_order);
	return all;
}
