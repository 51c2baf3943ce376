// SPDX-License-Identifier: GPL-2.0
/* Turns a sample's call chain into the frames that called it. */
#include <string.h>

#include "profile/chains.h"

static void locate_chain(struct samples *samples, const struct sample *sample,
			 const struct callchain *chain)
{
	const uint64_t *returns = chain->returns;
	struct place *places = samples->callers;
	size_t nr_kernel = chain->nr_kernel;

	/* A return address may lie past its function's end, but the byte before is the call's. */
	for (size_t i = 0; i < chain->nr; i++)
		places[i].address = returns[i] - 1;
	/* Where user code entered the kernel is no return address. */
	if (sample->raw->mode != PMUSTALL_MODE_USER && nr_kernel < chain->nr)
		places[nr_kernel].address++;
	tasks_locate(samples->tasks, NULL, places, nr_kernel);
	tasks_locate(samples->tasks, sample->thread, places + nr_kernel, chain->nr - nr_kernel);
	for (size_t i = 0; i < nr_kernel; i++)
		if (!returns[i])
			places[i] = (struct place){ samples->withheld, 0 };
}

/*
 * The chain is the interrupt's. The function of an exact address is either still in it, or
 * has returned since, to a caller that we do not know. Returns the number of its callers.
 */
static size_t move_chain(struct samples *samples, const struct sample *sample, size_t nr)
{
	bool in_kernel = sample->place.function->object->kind == OBJECT_KERNEL;
	struct place *places = samples->callers;
	size_t first = 0;

	for (size_t i = 0; i < nr; i++) {
		if (places[i].function == sample->place.function) {
			memmove(places, places + i + 1, (nr - i - 1) * sizeof(*places));
			return nr - i - 1;
		}
		if (!in_kernel && places[i].function->object->kind == OBJECT_KERNEL)
			first = i + 1;
	}
	memmove(places + 1, places + first, (nr - first) * sizeof(*places));
	places[0] = (struct place){ samples->unknown, 0 };
	return nr - first + 1;
}

void samples_count_chain(struct samples *samples, const struct sample *sample, enum chain_end end)
{
	struct summary *summary = &samples->summary;

	/* A sample may go into both a ranking and a flame graph. */
	if (samples->last_judged != summary->samples)
		summary->events[sample->raw->event].chains[end] += sample->weight;
	samples->last_judged = summary->samples;
}

uint64_t samples_stack_digest(struct samples *samples, const struct sample *sample)
{
	uint64_t digest =
		digest_add(samples->stack.digest, chain_judge_facts(samples->judge, sample));

	digest = digest_add(digest, tasks_version(samples->tasks, sample->thread));
	if (samples->stack.has_kernel)
		digest = digest_add(digest, tasks_version(samples->tasks, NULL));
	digest = digest_add(digest, (uintptr_t)sample->landed.function);
	return digest_add(digest, (uintptr_t)sample->place.function);
}

/* Leaves the chain's places in samples->callers. */
static enum chain_end resolve_chain(struct samples *samples, const struct sample *sample,
				    struct callchain *chain)
{
	enum chain_end end;

	if (!(samples->info->config_flags & PMUSTALL_CONFIG_CALLCHAIN)) {
		chain->nr = 0;
		return CHAIN_UNCHECKED;
	}
	locate_chain(samples, sample, chain);
	end = chain_judge(samples->judge, sample, chain, samples->callers);
	if (chain->nr && sample->place.function != sample->landed.function) {
		chain->nr = move_chain(samples, sample, chain->nr);
		if (end == CHAIN_COMPLETE && chain->nr &&
		    samples->callers->function == samples->unknown)
			end = CHAIN_SKIPS_CALLERS;
	}
	samples_count_chain(samples, sample, end);
	return end;
}

size_t samples_callers(struct samples *samples, const struct sample *sample, size_t inlined_depth,
		       const struct place **callers, enum chain_end *end)
{
	struct callchain chain = sample_callchain(sample->raw);
	const struct function *inner = sample->place.function;
	struct place *places = samples->callers;
	size_t nr = 0;

	*callers = samples->frames;
	*end = resolve_chain(samples, sample, &chain);
	for (size_t i = 0; i < chain.nr && i < inlined_depth; i++)
		place_fetch_frames(&samples->objects, places[i]);
	for (size_t i = 0; i < chain.nr; i++) {
		/* Code without frame pointers leaves runs of stray words; one stands for all. */
		if (places[i].function == inner && !inner->end)
			continue;
		inner = places[i].function;
		/* Real frames come first where room is short. */
		if (nr < inlined_depth && nr + MAX_FRAMES_AT_PLACE + chain.nr - i <= MAX_CALLERS)
			nr += place_frames(places[i], samples->frames + nr);
		else
			samples->frames[nr++] = places[i];
	}
	return nr;
}
