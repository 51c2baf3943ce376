// SPDX-License-Identifier: GPL-2.0
/* Chooses a method for each sample, and remembers the walks that samples share. */
#include <stdlib.h>
#include <string.h>

#include "annotate/attribute.h"
#include "trace/sections.h"
#include "util/alloc.h"

/* A walk without branch records depends on little, so its result is kept. */
struct remembered {
	uint64_t uses;
	bool bounded;
	enum method method;
	size_t nr;
	struct blame blames[];
};

const char *method_name(enum method method)
{
	static const char *const names[] = {
		[METHOD_IBS] = "ibs",
		[METHOD_TIMER] = "timer",
		[METHOD_BRANCH_RECORDS] = "branch-records",
		[METHOD_CONTROL_FLOW] = "control-flow",
		[METHOD_ONLY_CANDIDATE] = "only-candidate",
		[METHOD_SPLIT] = "split",
		[METHOD_IDLE] = "idle",
		[METHOD_NO_CODE] = "no-code",
		[METHOD_NO_PATH] = "no-path",
	};

	return names[method];
}

struct attributor *attributor_new(struct samples *samples, unsigned int max_skid)
{
	struct attributor *attributor = xcalloc(1, sizeof(*attributor));

	attributor->samples = samples;
	attributor->max_skid = max_skid;
	return attributor;
}

void attributor_free(struct attributor *attributor)
{
	if (!attributor)
		return;
	table_clear(&attributor->remembered, free);
	code_cache_clear(&attributor->code);
	free(attributor);
}

static struct attribution left_alone(enum method why)
{
	return (struct attribution){ .method = why };
}

static struct attribution charge(struct attributor *attributor, enum method method,
				 struct place place)
{
	attributor->walk.candidates[0] = (struct blame){ place, 1 };
	return (struct attribution){ method, attributor->walk.candidates, 1 };
}

static struct attribution by_ibs(struct attributor *attributor, const struct sample *sample)
{
	uint64_t exact = sample_exact_ip(sample->raw);

	if (!exact)
		return left_alone(METHOD_NO_PATH);
	return charge(attributor, METHOD_IBS, samples_locate(attributor->samples, sample, exact));
}

/* Turns a walk's chances into fractions of the sample. */
static struct attribution conclude(struct walk *walk)
{
	struct attribution result = { METHOD_SPLIT, walk->candidates, walk->nr };
	double total = walk->lost;

	for (size_t i = 0; i < walk->nr; i++)
		total += walk->candidates[i].fraction;
	if (!walk->nr || total <= 0)
		return left_alone(METHOD_NO_PATH);
	for (size_t i = 0; i < walk->nr; i++)
		walk->candidates[i].fraction /= total;
	if (walk->nr > 1 || walk->open_ended)
		return result;
	if (walk->bounded)
		result.method = METHOD_ONLY_CANDIDATE;
	else
		result.method = walk->by_records ? METHOD_BRANCH_RECORDS : METHOD_CONTROL_FLOW;
	return result;
}

/* What is known of the paths improves with every sample, so it walks again as the uses double. */
static struct attribution walk_or_recall(struct attributor *attributor, unsigned int event,
					 struct code *code, uint32_t index)
{
	struct walk *walk = &attributor->walk;
	uint64_t where = (uintptr_t)&code->instructions[index];
	uint64_t what = (walk->counting ? walk->overshoot + 1 : 0) * PMUSTALL_MAX_EVENTS + event;
	struct remembered *known = table_get(&attributor->remembered, where, what);
	uint64_t uses = known ? known->uses + 1 : 1;

	if (!known || !(uses & (uses - 1))) {
		struct attribution fresh;

		walk_back(walk, &attributor->code, code, index, (struct trail){});
		fresh = conclude(walk);
		free(known);
		known = xcalloc(1, sizeof(*known) + fresh.nr * sizeof(*known->blames));
		known->method = fresh.method;
		known->bounded = walk->bounded;
		known->nr = fresh.nr;
		memcpy(known->blames, walk->candidates, fresh.nr * sizeof(*known->blames));
		table_set(&attributor->remembered, where, what, known);
	}
	known->uses = uses;
	walk->bounded = known->bounded;
	return (struct attribution){ known->method, known->blames, known->nr };
}

/* A user-only counter stands still in the kernel, and the call chain says where the task left. */
static bool find_user_place(struct samples *samples, const struct sample *sample,
			    struct place *place)
{
	struct callchain chain = sample_callchain(sample->raw);

	if (chain.nr_kernel == chain.nr)
		return false;
	*place = samples_locate(samples, sample, chain.returns[chain.nr_kernel]);
	return true;
}

static struct trail find_trail(struct attributor *attributor, const struct sample *sample)
{
	struct branch_records records = sample_branches(sample->raw);
	struct trail trail = { attributor->samples, sample, records.branches, records.nr };

	/* Frozen records end at the overflow or after it, and nothing says which. */
	if (records.frozen) {
		attributor->events[sample->raw->event].frozen++;
		trail.nr = 0;
	}
	return trail;
}

/* Where the kernel is counted, the overshoot includes the way into the interrupt's handler. */
static bool overshoot_is_exact(const struct pmustall_event *event, const struct sample *sample,
			       enum cause cause)
{
	return event->flags & PMUSTALL_EVENT_EXCLUDE_KERNEL &&
	       !(sample->raw->flags & PMUSTALL_SAMPLE_NO_OVERSHOOT) && cause_is_countable(cause);
}

static struct attribution by_walking(struct attributor *attributor, const struct sample *sample)
{
	const struct pmustall_sample *raw = sample->raw;
	const struct pmustall_event *event = &attributor->samples->info->events[raw->event].event;
	struct attributed_event *state = &attributor->events[raw->event];
	struct walk *walk = &attributor->walk;
	struct place start = sample->place;
	struct attribution result;
	struct trail trail;
	struct code *code;
	uint32_t index;

	if (raw->flags & PMUSTALL_SAMPLE_SKID_INTO_KERNEL &&
	    !find_user_place(attributor->samples, sample, &start))
		return left_alone(METHOD_NO_PATH);
	code = code_of(&attributor->code, start.function);
	index = code_find(code, start.address);
	if (index == NO_INDEX)
		return left_alone(METHOD_NO_CODE);
	code_link(&attributor->code, code);
	code->links[code->links[index].block].block_landings++;

	walk->cause = state->cause;
	walk->max_skid = attributor->max_skid;
	walk->overshoot = raw->overshoot;
	walk->counting = overshoot_is_exact(event, sample, state->cause);
	if (walk->counting && walk->overshoot >= MAX_WALK)
		return left_alone(METHOD_NO_PATH);
	trail = find_trail(attributor, sample);
	if (trail.nr) {
		walk_back(walk, &attributor->code, code, index, trail);
		result = conclude(walk);
	} else {
		result = walk_or_recall(attributor, raw->event, code, index);
	}
	state->bounded += walk->bounded;
	return result;
}

static struct attribution choose_method(struct attributor *attributor, const struct sample *sample)
{
	const struct pmustall_sample *raw = sample->raw;
	unsigned int source = attributor->samples->info->events[raw->event].event.source;

	if (source == PMUSTALL_SOURCE_IBS_OP)
		return by_ibs(attributor, sample);
	if (is_idle_edge(raw->context))
		return left_alone(METHOD_IDLE);
	if (raw->flags & PMUSTALL_SAMPLE_NO_INTERRUPT)
		return left_alone(METHOD_NO_PATH);
	/* No instruction causes a tick: wherever it lands is a fair sample of the time. */
	if (source == PMUSTALL_SOURCE_CLOCK)
		return charge(attributor, METHOD_TIMER, sample->place);
	return by_walking(attributor, sample);
}

struct attribution attribute(struct attributor *attributor, const struct sample *sample)
{
	struct attributed_event *state = &attributor->events[sample->raw->event];
	struct attribution result;

	if (!state->classified)
		state->cause = cause_of_event(attributor->samples->info, sample->raw->event);
	state->classified = true;
	result = choose_method(attributor, sample);
	state->by_method[result.method]++;
	state->unattributed++;
	for (size_t i = 0; i < result.nr; i++)
		state->unattributed -= result.blames[i].fraction;
	return result;
}
