// SPDX-License-Identifier: GPL-2.0
/* Builds the tree of stacks. Memory grows with the number of different ones. */
#include <stdlib.h>
#include <string.h>

#include "profile/stacks.h"
#include "util/alloc.h"

static struct node *descend(struct stacks *stacks, struct node *parent, const char *name,
			    enum frame_kind kind, double weight)
{
	struct node *child = tree_child(&stacks->tree, parent, (void *)name, kind, true);

	child->samples++;
	child->weight += weight;
	return child;
}

/* Code without a name goes by its object's, so that "[unknown]" does not merge everything. */
static const char *frame_name(struct stacks *stacks, struct function *function)
{
	const char *name = table_get(&stacks->names_by_owner, (uintptr_t)function, 0);
	const struct object *object = function->object;
	char *text;

	if (name)
		return name;
	if (function != object->unknown)
		text = xstrdup(function_name(function));
	else
		text = xasprintf(*object->name == '[' ? "%s" : "[%s]", object->name);
	name = table_intern(&stacks->names, text);
	free(text);
	return table_set(&stacks->names_by_owner, (uintptr_t)function, 0, (void *)name);
}

static struct node *descend_into(struct stacks *stacks, struct node *parent,
				 struct function *function, double weight)
{
	enum frame_kind kind = FRAME_USER;

	if (function->object->kind == OBJECT_KERNEL)
		kind = FRAME_KERNEL;
	else if (function->object->kind == OBJECT_ANONYMOUS)
		kind = FRAME_JIT;
	return descend(stacks, parent, frame_name(stacks, function), kind, weight);
}

void stacks_add(struct stacks *stacks, struct samples *samples, const struct sample *sample)
{
	struct node *node = &stacks->roots[sample->raw->event];
	double weight = sample_weight(sample->raw);
	const struct place *callers;
	size_t nr = samples_callers(samples, sample, &callers);

	node->samples++;
	node->weight += weight;
	node = descend(stacks, node, sample->thread->name, FRAME_TASK, weight);
	while (nr--)
		node = descend_into(stacks, node, callers[nr].function, weight);
	node = descend_into(stacks, node, sample->place.function, weight);
	if (sample->raw->context == PMUSTALL_CONTEXT_IDLE_ENTRY)
		descend(stacks, node, "[idle-entry]", FRAME_IDLE, weight);
	else if (sample->raw->context == PMUSTALL_CONTEXT_IDLE_WAKEUP)
		descend(stacks, node, "[idle-wakeup]", FRAME_IDLE, weight);
}

static int compare_names(const void *left, const void *right)
{
	const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;

	return strcmp(a->label, b->label) ?: (int)a->kind - (int)b->kind;
}

void stacks_finish(struct stacks *stacks)
{
	tree_sort(&stacks->tree, compare_names);
	for (size_t i = 0; i < ARRAY_SIZE(stacks->roots); i++)
		tree_sort_children(&stacks->roots[i], compare_names);
}

void stacks_clear(struct stacks *stacks)
{
	tree_clear(&stacks->tree);
	table_clear(&stacks->names_by_owner, NULL);
	table_clear(&stacks->names, free);
}
