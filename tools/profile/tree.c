// SPDX-License-Identifier: GPL-2.0
/*
 * A node's key is its root and a 64-bit digest of its path. A known path thus
 * costs one look-up however long it is, where walking down would miss the cache
 * at every step. A million paths of one root collide with a chance of 3 in 10^8.
 */
#include <stdlib.h>

#include "profile/tree.h"
#include "util/alloc.h"

static uint64_t extend_digest(uint64_t digest, const struct step *step)
{
	digest = (digest ^ (uintptr_t)step->label) * 0x9e3779b97f4a7c15ULL + step->kind + 1;
	digest = (digest ^ digest >> 32) * 0xd6e8feb86659fd93ULL;
	return digest ^ digest >> 32;
}

static struct node *make_path(struct tree *tree, struct node *root, const struct step *path,
			      size_t nr)
{
	struct node *parent = root;
	uint64_t digest = 0;

	for (size_t i = 0; i < nr; i++) {
		struct node *node;

		digest = extend_digest(digest, &path[i]);
		node = hash_get(&tree->nodes, (uintptr_t)root, digest);
		if (!node && i && tree->limit && tree->nodes.nr >= tree->limit) {
			tree->cut = true;
			break;
		}
		if (!node) {
			node = xcalloc(1, sizeof(*node));
			node->step = path[i];
			node->next = parent->children;
			parent->children = hash_set(&tree->nodes, (uintptr_t)root, digest, node);
		}
		parent = node;
	}
	return parent;
}

void tree_add(struct tree *tree, struct node *root, const struct step *path, size_t nr,
	      double samples, double weight)
{
	uint64_t digest = 0;
	struct node *node;

	for (size_t i = 0; i < nr; i++)
		digest = extend_digest(digest, &path[i]);
	node = hash_get(&tree->nodes, (uintptr_t)root, digest) ?: make_path(tree, root, path, nr);
	node->samples += samples;
	node->weight += weight;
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
void tree_finish(struct node *root, int (*compare)(const void *, const void *))
{
	size_t nr = 0;

	for (struct node *child = root->children; child; child = child->next, nr++) {
		tree_finish(child, compare);
		root->samples += child->samples;
		root->weight += child->weight;
	}
	if (nr > 1)
		sort_children(root, nr, compare);
}

void tree_clear(struct tree *tree)
{
	hash_clear(&tree->nodes, free);
}
