// SPDX-License-Identifier: GPL-2.0
/*
 * The instructions from a way in up to the first branch or label run once for each visit by that
 * way, so their samples count the visits.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "annotate/code.h"
#include "breakdown/visits.h"

struct function_visits {
	double samples, instructions, visits;
	bool counted;
};

void visits_add(struct visits *visits, struct place place, double instructions)
{
	uintptr_t function = (uintptr_t)place.function;
	struct function_visits *all;
	double *here;

	/* Stray addresses must not fill the table. */
	if (!place.function->end)
		return;
	all = hash_get_or_add(&visits->by_function, function, 0, sizeof(*all));
	here = hash_get_or_add(&visits->by_address, function, place.address, sizeof(*here));
	all->samples++;
	all->instructions += instructions;
	*here += instructions;
}

static double runs_of(const struct visits *visits, const struct function *function,
		      uint64_t address)
{
	const double *runs = hash_get(&visits->by_address, (uintptr_t)function, address);

	return runs ? *runs : 0;
}

/* Adds to @runs. A label ends it, since the turns of a loop would pass for visits. */
static double visits_at(const struct visits *visits, const struct code *code, uint32_t first,
			double runs)
{
	uint32_t at = first;

	while (at < code->nr && code->links[at].first_jump == NO_INDEX) {
		runs += runs_of(visits, code->function, code->instructions[at].address);
		if (code->instructions[at++].flow >= FLOW_JUMP)
			break;
	}
	return runs / MAX(at - first, 1);
}

/* No sample at its start does not prove that calls are rare, so that gets one @period more. */
static double count_visits(const struct visits *visits, struct function *function, double period)
{
	struct code_cache cache = { 0 };
	struct code *code = code_of(&cache, function);
	/* A trace holds no kernel or JIT code, so there only the first instruction is known. */
	double sum = code->nr ? 0 : runs_of(visits, function, function->start) + period;

	code_link(&cache, code);
	for (uint32_t i = 0; i < code->nr; i++)
		if (!i || code->instructions[i - 1].flow == FLOW_CALL)
			sum += visits_at(visits, code, i, i ? 0 : period);
	code_cache_clear(&cache);
	return sum;
}

double visits_per_instruction(struct visits *visits, struct function *function)
{
	struct function_visits *all = hash_get(&visits->by_function, (uintptr_t)function, 0);

	if (!all)
		return 0;
	if (!all->counted)
		all->visits = count_visits(visits, function, all->instructions / all->samples);
	all->counted = true;
	return all->visits / all->instructions;
}

void visits_clear(struct visits *visits)
{
	hash_clear(&visits->by_address, free);
	hash_clear(&visits->by_function, free);
}
