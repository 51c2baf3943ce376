// SPDX-License-Identifier: GPL-2.0
/* Builds the tree of stacks. Memory grows with the number of different ones. */
#include <stdlib.h>
#include <string.h>

#include "profile/stacks.h"
#include "util/alloc.h"

static enum frame_kind kind_of(const struct function *function)
{
	const struct object *object = function->object;

	if (function->inlined)
		return FRAME_INLINED;
	if (object->kind == OBJECT_KERNEL)
		return FRAME_KERNEL;
	return object->kind == OBJECT_ANONYMOUS ? FRAME_JIT : FRAME_USER;
}

static struct step frame_of(struct stacks *stacks, struct function *function)
{
	struct step *frame = hash_get(&stacks->frames, (uintptr_t)function, 0);
	const struct object *object;
	char *name;

	if (stacks->by_function)
		return (struct step){ function, kind_of(function) };
	if (frame)
		return *frame;
	object = function->object;
	/* Code without a name goes by its object's, so that "[unknown]" does not merge it all. */
	if (function != object->unknown)
		name = xstrdup(function_name(function));
	else
		name = xasprintf(*object->name == '[' ? "%s" : "[%s]", object->name);
	frame = hash_set(&stacks->frames, (uintptr_t)function, 0, xcalloc(1, sizeof(*frame)));
	*frame = (struct step){ (void *)hash_intern(&stacks->names, name), kind_of(function) };
	free(name);
	return *frame;
}

void stacks_add(struct stacks *stacks, struct samples *samples, const struct sample *sample)
{
	const struct place *callers = NULL;
	enum chain_end end = CHAIN_UNCHECKED;
	size_t nr_callers = stacks->without_callers ?
				    0 :
				    samples_callers(samples, sample, MAX_CALLERS, &callers, &end);
	size_t nr = 0;
	struct node *node;
	struct place frames[MAX_FRAMES_AT_PLACE];
	struct step *path = stacks->path;

	path[nr++] = (struct step){ (void *)sample->thread->name, FRAME_TASK };
	if (chain_is_cut(end))
		path[nr++] = (struct step){ "[incomplete]", FRAME_MISSING };
	while (nr_callers--)
		path[nr++] =
			callers[nr_callers].function == samples->missing ?
				(struct step){ samples->missing->linkage_name, FRAME_MISSING } :
				frame_of(stacks, callers[nr_callers].function);
	for (size_t i = place_frames(sample->place, frames); i--;)
		path[nr++] = frame_of(stacks, frames[i].function);
	if (sample->raw->context == PMUSTALL_CONTEXT_IDLE_ENTRY)
		path[nr++] = (struct step){ "[idle-entry]", FRAME_IDLE };
	else if (sample->raw->context == PMUSTALL_CONTEXT_IDLE_WAKEUP)
		path[nr++] = (struct step){ "[idle-wakeup]", FRAME_IDLE };
	node = tree_get(&stacks->tree, &stacks->roots[sample->raw->event].children, path, nr);
	node_add(node, 1, sample->weight);
	node->own_squares += sample->weight * sample->weight;
}

static int compare_names(const void *left, const void *right)
{
	const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;

	return strcmp(a->step.label, b->step.label) ?: (int)a->step.kind - (int)b->step.kind;
}

void stacks_snapshot(struct stacks *stacks)
{
	for (size_t i = 0; i < ARRAY_SIZE(stacks->roots); i++)
		tree_sum(&stacks->roots[i], compare_names);
}

void stacks_clear(struct stacks *stacks)
{
	tree_clear(&stacks->tree);
	hash_clear(&stacks->frames, free);
	hash_clear(&stacks->names, free);
}
