// SPDX-License-Identifier: GPL-2.0
/* Adds each sample to its raw IP and to its candidates. */
#include <stdlib.h>

#include "annotate/tallies.h"
#include "util/alloc.h"

static struct address_tally *tally_at(struct table *table, struct place place)
{
	struct address_tally *tally = table_get(table, (uintptr_t)place.function, place.address);

	if (tally)
		return tally;
	tally = xcalloc(1, sizeof(*tally));
	tally->place = place;
	return table_set(table, (uintptr_t)place.function, place.address, tally);
}

void tallies_add(struct tallies *tallies, const struct sample *sample,
		 const struct attribution *attribution)
{
	struct table *table = &tallies->by_place[sample->raw->event];
	struct address_tally *tally = tally_at(table, sample->place);
	double period = sample_weight(sample->raw);

	tally_add(&tally->sampled, period, 1);
	tally->idle += is_idle_edge(sample->raw->context);
	for (size_t i = 0; i < attribution->nr; i++) {
		const struct blame *blame = &attribution->blames[i];

		tally = tally_at(table, blame->place);
		tally_add(&tally->attributed, period, blame->fraction);
		tally_add(&tally->candidate, period, 1);
		if (attribution->method != METHOD_SPLIT)
			tally_add(&tally->alone, period, 1);
		tally->by_method[attribution->method] += blame->fraction;
	}
}

void tallies_clear(struct tallies *tallies)
{
	for (unsigned int event = 0; event < PMUSTALL_MAX_EVENTS; event++)
		table_clear(&tallies->by_place[event], free);
}

enum method tally_method(const struct address_tally *tally)
{
	enum method most = 0;

	for (enum method method = 1; method < NR_METHODS; method++)
		if (tally->by_method[method] > tally->by_method[most])
			most = method;
	return tally->by_method[most] > 0 ? most : NR_METHODS;
}
