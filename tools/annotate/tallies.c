// SPDX-License-Identifier: GPL-2.0
/* Adds each sample to its raw IP and to its candidates. */
#include <stdlib.h>

#include "annotate/tallies.h"
#include "util/alloc.h"

/* Samples that share their blames, of which there can be hundreds, are added up first. */
struct batch {
	struct attribution attribution;
	unsigned int event;
	struct tally samples;
	struct batch *next;
};

static struct address_tally *tally_at(struct hash_table *table, struct place place)
{
	struct address_tally *tally =
		hash_get_or_add(table, (uintptr_t)place.function, place.address, sizeof(*tally));

	tally->place = place;
	return tally;
}

static void distribute(struct tallies *tallies, const struct batch *batch)
{
	const struct attribution *attribution = &batch->attribution;

	if (!attribution->complete)
		tally_merge(&tallies->anywhere[batch->event], &batch->samples, 1);
	for (size_t i = 0; i < attribution->nr; i++) {
		const struct blame *blame = &attribution->blames[i];
		struct address_tally *tally =
			tally_at(&tallies->by_place[batch->event], blame->place);

		tally_merge(&tally->attributed, &batch->samples, blame->fraction);
		tally->by_method[attribution->method] += batch->samples.samples * blame->fraction;
		if (attribution->complete)
			tally_merge(&tally->candidate, &batch->samples, 1);
		if (attribution->complete && attribution->nr == 1)
			tally_merge(&tally->alone, &batch->samples, 1);
	}
}

void tallies_add(struct tallies *tallies, const struct sample *sample,
		 const struct attribution *attribution)
{
	struct batch single = { *attribution, .event = sample->raw->event };
	struct address_tally *tally = tally_at(&tallies->by_place[single.event], sample->landed);
	uintptr_t key = (uintptr_t)attribution->blames;
	struct batch *batch;

	tally_add(&single.samples, sample->weight, 1);
	tally_merge(&tally->sampled, &single.samples, 1);
	tally->idle += is_idle_edge(sample->raw->context);
	if (sample->access)
		accesses_add(&tally_at(&tallies->by_place[single.event], sample->place)->accesses,
			     &tallies->parts, sample, 1);
	if (!attribution->shared) {
		distribute(tallies, &single);
		return;
	}
	batch = hash_get(&tallies->batch_by_blames, key, 0);
	if (batch) {
		tally_merge(&batch->samples, &single.samples, 1);
		return;
	}
	batch = hash_set(&tallies->batch_by_blames, key, 0, xcalloc(1, sizeof(*batch)));
	*batch = single;
	batch->next = tallies->batches;
	tallies->batches = batch;
}

/* Not in the table's order, which would let addresses in memory decide how the sums round. */
void tallies_finish(struct tallies *tallies)
{
	for (; tallies->batches; tallies->batches = tallies->batches->next)
		distribute(tallies, tallies->batches);
}

void tallies_clear(struct tallies *tallies)
{
	hash_clear(&tallies->batch_by_blames, free);
	hash_clear(&tallies->parts, free);
	for (unsigned int event = 0; event < PMUSTALL_EVENT_LIMIT; event++)
		hash_clear(&tallies->by_place[event], free);
}

enum method tally_method(const struct address_tally *tally)
{
	enum method most = 0;

	for (enum method method = 1; method < NR_METHODS; method++)
		if (tally->by_method[method] > tally->by_method[most])
			most = method;
	return tally->by_method[most] > 0 ? most : NR_METHODS;
}
