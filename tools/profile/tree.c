// SPDX-License-Identifier: GPL-2.0
/* Children are found through one hash table, and listed through their links. */
#include <stdlib.h>

#include "profile/tree.h"
#include "util/alloc.h"

struct node *tree_child(struct tree *tree, struct node *parent, void *label, unsigned int kind,
			bool create)
{
	/* Kinds are smaller than a node, so the sum still tells parents apart. */
	uint64_t key = (uintptr_t)parent + kind;
	struct node *child = table_get(&tree->nodes, key, (uintptr_t)label);

	if (child || !create)
		return child;
	child = xcalloc(1, sizeof(*child));
	child->label = label;
	child->kind = kind;
	child->next = parent->children;
	parent->children = child;
	return table_set(&tree->nodes, key, (uintptr_t)label, child);
}

void tree_sort_children(struct node *parent, int (*compare)(const void *, const void *))
{
	struct node **sorted = NULL;
	size_t nr = 0;

	if (!parent->children || !parent->children->next)
		return;
	for (struct node *child = parent->children; child; child = child->next) {
		sorted = array_grow(sorted, nr, sizeof(struct node *));
		sorted[nr++] = child;
	}
	qsort(sorted, nr, sizeof(struct node *), compare);
	parent->children = NULL;
	while (nr--) {
		sorted[nr]->next = parent->children;
		parent->children = sorted[nr];
	}
	free(sorted);
}

void tree_sort(struct tree *tree, int (*compare)(const void *, const void *))
{
	for (size_t i = 0; i < tree->nodes.nr_slots; i++)
		if (tree->nodes.slots[i].value)
			tree_sort_children(tree->nodes.slots[i].value, compare);
}

void tree_clear(struct tree *tree)
{
	table_clear(&tree->nodes, free);
}
