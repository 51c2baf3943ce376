// SPDX-License-Identifier: GPL-2.0
/* Chooses a method for each sample, and remembers the walks that samples share. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "annotate/attribute.h"
#include "events/event.h"
#include "events/fields.h"
#include "trace/sections.h"
#include "util/alloc.h"

/* Without a measurement: beyond the few hundred instructions that real CPUs are known for. */
#define ASSUMED_SKID 512
/* A measurement of so many samples is doubled; one of the usual 128 grows by an eighth. */
#define MARGIN_SAMPLES 16

/* A walk without branch records depends on little, so its result is kept. */
struct remembered {
	struct attribution attribution;
	bool bounded;
	struct blame blames[];
};

const char *method_name(enum method method)
{
	static const char *const names[] = {
		[METHOD_IBS] = "ibs",
		[METHOD_PEBS] = "pebs",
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

/* It skidded into the kernel, and no call chain says from where. */
static bool left_user_code_unseen(const struct pmustall_sample *raw)
{
	struct callchain chain = sample_callchain(raw);

	return raw->flags & PMUSTALL_SAMPLE_SKID_INTO_KERNEL && chain.nr_kernel == chain.nr;
}

/* A user-only counter stands still in the kernel, and the call chain says where the task left. */
static struct place start_of_walk(struct samples *samples, const struct sample *sample)
{
	struct callchain chain = sample_callchain(sample->raw);

	if (!(sample->raw->flags & PMUSTALL_SAMPLE_SKID_INTO_KERNEL) || chain.nr_kernel == chain.nr)
		return sample->landed;
	return samples_locate(samples, sample, chain.returns[chain.nr_kernel]);
}

/* Sets *@code, linked, and returns the index of @place in it; or NO_INDEX. */
static uint32_t find_instruction(struct attributor *attributor, struct place place,
				 struct code **code)
{
	/* Only files have code, and only their functions outlive samples_rewind(). */
	if (place.function->object->kind != OBJECT_FILE)
		return NO_INDEX;
	*code = code_of(&attributor->code, place.function);
	code_link(&attributor->code, *code);
	return code_find(*code, place.address);
}

/* An error ends this pass early, and is reported by the next. */
static void count_landings(struct attributor *attributor)
{
	struct sample sample;
	struct error ignored;

	while (samples_next(attributor->samples, &sample, &ignored) > 0) {
		struct code *code;
		uint32_t index = find_instruction(
			attributor, start_of_walk(attributor->samples, &sample), &code);

		if (index != NO_INDEX)
			code->links[code->links[index].block].block_landings++;
	}
}

/* The margin is for the longer skids that a short measurement has not met. */
static void set_max_skid(struct attributor *attributor, unsigned int asked)
{
	const struct trace_skid *skid = &attributor->samples->summary.skid;
	uint64_t most = MIN(skid->most, MAX_WALK);
	uint64_t needed = skid->samples ? most + most * MARGIN_SAMPLES / skid->samples + 2 :
					  ASSUMED_SKID;

	attributor->max_skid = asked == MEASURED_SKID ? MIN(needed, MAX_WALK) : asked;
	attributor->covers_skid = skid->samples && attributor->max_skid >= needed;
}

struct attributor *attributor_new(struct samples *samples, unsigned int max_skid)
{
	struct attributor *attributor = xcalloc(1, sizeof(*attributor));
	/* What is still a pipe is the device's stream, which names no code. */
	bool two_passes = !trace_is_pipe(samples->reader);

	attributor->samples = samples;
	for (unsigned int i = 0; i < samples->info->nr_events; i++)
		attributor->events[i].cause = samples->info->events[i].kind;
	if (two_passes)
		count_landings(attributor);
	set_max_skid(attributor, max_skid);
	if (two_passes)
		samples_rewind(samples);
	return attributor;
}

void attributor_free(struct attributor *attributor)
{
	if (!attributor)
		return;
	hash_clear(&attributor->remembered, free);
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
	return (struct attribution){ method, attributor->walk.candidates, 1, .complete = true };
}

/* Turns a walk's chances into fractions of the sample. */
static struct attribution conclude(struct walk *walk)
{
	struct attribution result = { METHOD_SPLIT, walk->candidates, .nr = walk->nr };
	double total = walk->lost;

	for (size_t i = 0; i < walk->nr; i++)
		total += walk->candidates[i].fraction;
	if (!walk->nr || total <= 0)
		return left_alone(METHOD_NO_PATH);
	for (size_t i = 0; i < walk->nr; i++)
		walk->candidates[i].fraction /= total;
	result.complete = !walk->open_ended;
	if (walk->nr > 1 || walk->open_ended)
		return result;
	if (walk->bounded)
		result.method = METHOD_ONLY_CANDIDATE;
	else
		result.method = walk->by_records ? METHOD_BRANCH_RECORDS : METHOD_CONTROL_FLOW;
	return result;
}

static struct attribution walk_or_recall(struct attributor *attributor, unsigned int event,
					 struct code *code, uint32_t index)
{
	struct walk *walk = &attributor->walk;
	uint64_t where = (uintptr_t)&code->instructions[index];
	uint64_t what = (walk->counting ? walk->overshoot + 1 : 0) * PMUSTALL_EVENT_LIMIT + event;
	struct remembered *known = hash_get(&attributor->remembered, where, what);

	if (!known) {
		struct attribution fresh;

		walk_back(walk, &attributor->code, code, index, (struct trail){});
		fresh = conclude(walk);
		known = xcalloc(1, sizeof(*known) + fresh.nr * sizeof(*known->blames));
		fresh.blames =
			memcpy(known->blames, walk->candidates, fresh.nr * sizeof(*known->blames));
		fresh.shared = true;
		known->attribution = fresh;
		known->bounded = walk->bounded;
		hash_set(&attributor->remembered, where, what, known);
	}
	walk->bounded = known->bounded;
	return known->attribution;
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

static bool counts_kernel(const struct attributor *attributor, unsigned int event)
{
	return !(attributor->samples->info->events[event].event.flags &
		 PMUSTALL_EVENT_EXCLUDE_KERNEL);
}

static struct attribution by_walking(struct attributor *attributor, const struct sample *sample)
{
	const struct pmustall_sample *raw = sample->raw;
	bool with_kernel = counts_kernel(attributor, raw->event);
	struct attributed_event *state = &attributor->events[raw->event];
	struct walk *walk = &attributor->walk;
	struct attribution result;
	struct trail trail;
	struct code *code;
	uint32_t index;

	index = find_instruction(attributor, start_of_walk(attributor->samples, sample), &code);
	if (index == NO_INDEX)
		return left_alone(METHOD_NO_CODE);
	walk->cause = state->cause;
	walk->max_skid = attributor->max_skid;
	walk->overshoot = raw->overshoot;
	/* Where the kernel is counted, the overshoot includes the way into the handler. */
	walk->counting = !with_kernel && !(raw->flags & PMUSTALL_SAMPLE_NO_OVERSHOOT) &&
			 cause_is_countable(state->cause);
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
	/* The kernel may have run unseen between any two instructions, and caused the sample. */
	if (with_kernel || (walk->bounded && !attributor->covers_skid))
		result.complete = false;
	return result;
}

static struct attribution by_exact_ip(struct attributor *attributor, const struct sample *sample,
				      const struct pmustall_event *event)
{
	struct attribution result;

	if (!sample_exact_ip(sample->raw))
		return left_alone(METHOD_NO_PATH);
	if (event->source == PMUSTALL_SOURCE_IBS_OP)
		return charge(attributor, METHOD_IBS, sample->place);
	result = charge(attributor, METHOD_PEBS, sample->place);
	for (unsigned int type = 0; type < PMUSTALL_MAX_CORE_TYPES; type++)
		if (event_encoding(event, type))
			result.complete &= pebs_names_cause(event_encoding(event, type)->config);
	return result;
}

static struct attribution choose_method(struct attributor *attributor, const struct sample *sample)
{
	const struct pmustall_sample *raw = sample->raw;
	const struct pmustall_event *event = &attributor->samples->info->events[raw->event].event;

	/* A guest's call chain is its host thread's, which did not cause the sample. */
	if (raw->context == PMUSTALL_CONTEXT_GUEST)
		return left_alone(METHOD_NO_CODE);
	if (request_is_precise(event))
		return by_exact_ip(attributor, sample, event);
	if (is_idle_edge(raw->context))
		return left_alone(METHOD_IDLE);
	if (raw->flags & PMUSTALL_SAMPLE_NO_INTERRUPT || left_user_code_unseen(raw))
		return left_alone(METHOD_NO_PATH);
	/* No instruction causes a tick: wherever it lands is a fair sample of the time. */
	if (event->source == PMUSTALL_SOURCE_CLOCK)
		return charge(attributor, METHOD_TIMER, sample->place);
	/* The kernel caused it, even if the interrupt landed in user code. */
	if (event->flags & PMUSTALL_EVENT_EXCLUDE_USER)
		return left_alone(METHOD_NO_CODE);
	return by_walking(attributor, sample);
}

struct attribution attribute(struct attributor *attributor, const struct sample *sample)
{
	struct attributed_event *state = &attributor->events[sample->raw->event];
	struct attribution result = choose_method(attributor, sample);

	state->by_method[result.method]++;
	state->incomplete += !result.complete;
	state->unattributed++;
	for (size_t i = 0; i < result.nr; i++)
		state->unattributed -= result.blames[i].fraction;
	return result;
}

bool attribution_is_informative(const struct attributor *attributor, unsigned int event)
{
	enum event_kind cause = attributor->events[event].cause;

	if (request_is_precise(&attributor->samples->info->events[event].event))
		return true;
	if (cause == CAUSE_EVERY_INSTRUCTION)
		return !counts_kernel(attributor, event);
	return cause != CAUSE_ANY;
}
