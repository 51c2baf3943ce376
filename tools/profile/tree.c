// SPDX-License-Identifier: GPL-2.0
/*
 * A node's key is its tree and a 64-bit digest of its path. A known path thus
 * costs one look-up however long it is, where walking down would miss the cache
 * at every step. A million paths of one tree collide with a chance of 3 in 10^8.
 */
#include <stdlib.h>

#include "profile/tree.h"
#include "util/alloc.h"

static uint64_t extend_digest(uint64_t digest, const struct step *step)
{
	return digest_add(digest_add(digest, (uintptr_t)step->label), step->kind);
}

static struct node *new_node(struct tree *tree, struct node **list, const struct step *step)
{
	struct node node = { .step = *step, .next = *list };

	if (!tree->nodes.nr)
		xobstack_init(&tree->memory);
	*list = obstack_copy(&tree->memory, &node, sizeof(node));
	return *list;
}

static struct node *make_path(struct tree *tree, struct node **top, const struct step *path,
			      size_t nr)
{
	struct node *parent = NULL;
	uint64_t digest = 0;

	for (size_t i = 0; i < nr; i++) {
		struct node *node;

		digest = extend_digest(digest, &path[i]);
		node = hash_get(&tree->nodes, (uintptr_t)top, digest);
		if (!node && parent && tree->limit && tree->nodes.nr >= tree->limit) {
			tree->cut = true;
			break;
		}
		if (!node)
			node = hash_set(&tree->nodes, (uintptr_t)top, digest,
					new_node(tree, parent ? &parent->children : top, &path[i]));
		parent = node;
	}
	return parent;
}

static uint64_t digest_of(const struct step *path, size_t nr)
{
	uint64_t digest = 0;

	for (size_t i = 0; i < nr; i++)
		digest = extend_digest(digest, &path[i]);
	return digest;
}

void tree_fetch(const struct tree *tree, struct node **top, const struct step *path, size_t nr)
{
	if (nr)
		hash_fetch(&tree->nodes, (uintptr_t)top, digest_of(path, nr));
}

struct node *tree_get(struct tree *tree, struct node **top, const struct step *path, size_t nr)
{
	if (!nr)
		return NULL;
	return hash_get(&tree->nodes, (uintptr_t)top, digest_of(path, nr)) ?:
		       make_path(tree, top, path, nr);
}

static void sort_children(struct node *parent, size_t nr,
			  int (*compare)(const void *, const void *))
{
	struct node **sorted = xcalloc(nr, sizeof(struct node *));

	for (size_t i = 0; i < nr; i++, parent->children = parent->children->next)
		sorted[i] = parent->children;
	qsort(sorted, nr, sizeof(struct node *), compare);
	while (nr--) {
		sorted[nr]->next = parent->children;
		parent->children = sorted[nr];
	}
	free(sorted);
}

/* The size of a record bounds the depth. */
void tree_sum(struct node *root, int (*compare)(const void *, const void *))
{
	size_t nr = 0;

	root->samples = root->own_samples;
	root->weight = root->own_weight;
	for (struct node *child = root->children; child; child = child->next, nr++) {
		tree_sum(child, compare);
		root->samples += child->samples;
		root->weight += child->weight;
	}
	if (nr > 1)
		sort_children(root, nr, compare);
}

void tree_clear(struct tree *tree)
{
	if (tree->nodes.nr)
		obstack_free(&tree->memory, NULL);
	hash_clear(&tree->nodes, NULL);
}
