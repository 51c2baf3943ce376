// SPDX-License-Identifier: GPL-2.0
/* Lists every instruction that may have caused as many samples as the likeliest. */
#include <stdlib.h>

#include "annotate/annotation.h"
#include "util/alloc.h"

/* A suspect in another function has at least this part of what the likeliest here has. */
#define ELSEWHERE_SHARE 0.1
#define MAX_ELSEWHERE 32

struct search {
	struct annotation *annotation;
	struct attributor *attributor;
	const struct tally *anywhere;
};

static int compare_tallies(const struct address_tally *a, const struct address_tally *b)
{
	int order = COMPARE(b->attributed.weight, a->attributed.weight);

	return order ?: COMPARE(a->place.address, b->place.address);
}

static int likeliest_tally_first(const void *one, const void *other)
{
	return compare_tallies(*(struct address_tally *const *)one,
			       *(struct address_tally *const *)other);
}

static int likeliest_first(const void *one, const void *other)
{
	return compare_tallies(&(*(struct annotated *const *)one)->tally,
			       &(*(struct annotated *const *)other)->tally);
}

/* A sample whose cause may be anywhere counts against all that can cause its event. */
static void set_most(const struct search *search, struct annotated *instruction)
{
	struct place place = instruction->tally.place;
	const struct code *code = code_of(&search->attributor->code, place.function);
	enum event_kind cause = search->attributor->events[search->annotation->event].cause;
	uint32_t index = code_find(code, place.address);

	instruction->most = instruction->tally.candidate;
	if (index == NO_INDEX || instruction->tally.attributed.samples > 0 ||
	    cause_counted(cause, &code->instructions[index], 0) != COUNTED_NEVER)
		tally_merge(&instruction->most, search->anywhere, 1);
}

static bool may_lead(const struct annotation *annotation, const struct annotated *instruction)
{
	return instruction->most.samples > 0 &&
	       annotated_share(annotation, instruction).high >=
		       annotated_share(annotation, annotation->suspects[0]).low;
}

static void add_elsewhere(const struct search *search, const struct address_tally *tally)
{
	struct annotation *annotation = search->annotation;
	struct annotated *suspect = &annotation->elsewhere[annotation->nr_elsewhere];

	*suspect = (struct annotated){ .tally = *tally };
	set_most(search, suspect);
	if (!may_lead(annotation, suspect))
		return;
	suspect->text = code_text(code_of(&search->attributor->code, tally->place.function),
				  tally->place.address);
	annotation->nr_elsewhere++;
	annotation->suspects[annotation->nr_suspects++] = suspect;
}

/* A skid can be longer than a function, so the cause may be in its caller or its callee. */
static void look_elsewhere(const struct search *search, const struct hash_table *places)
{
	struct annotation *annotation = search->annotation;
	double least = ELSEWHERE_SHARE * annotation->suspects[0]->tally.attributed.weight;
	const struct address_tally **others = xcalloc(places->nr, sizeof(struct address_tally *));
	const struct address_tally *tally;
	size_t nr = 0;

	for (size_t at = 0; (tally = hash_next(places, &at));)
		if (tally->place.function != annotation->function &&
		    tally->attributed.weight > least)
			others[nr++] = tally;
	qsort(others, nr, sizeof(struct address_tally *), likeliest_tally_first);
	annotation->elsewhere = xcalloc(MAX_ELSEWHERE, sizeof(*annotation->elsewhere));
	for (size_t i = 0; i < nr && annotation->nr_elsewhere < MAX_ELSEWHERE; i++)
		add_elsewhere(search, others[i]);
	free(others);
}

void annotation_find_suspects(struct annotation *annotation, struct attributor *attributor,
			      const struct tallies *tallies, bool everywhere)
{
	const struct search search = { annotation, attributor,
				       &tallies->anywhere[annotation->event] };
	struct annotated **ranked =
		xcalloc(annotation->nr + MAX_ELSEWHERE, sizeof(struct annotated *));

	annotation->suspects = ranked;
	for (size_t i = 0; i < annotation->nr; i++) {
		ranked[i] = &annotation->instructions[i];
		set_most(&search, ranked[i]);
	}
	if (annotation->attributed.samples <= 0)
		return;
	qsort(ranked, annotation->nr, sizeof(struct annotated *), likeliest_first);
	for (size_t i = 0; i < annotation->nr; i++)
		if (may_lead(annotation, ranked[i]))
			ranked[annotation->nr_suspects++] = ranked[i];
	if (everywhere)
		look_elsewhere(&search, &tallies->by_place[annotation->event]);
	qsort(ranked, annotation->nr_suspects, sizeof(struct annotated *), likeliest_first);
}
