/* SPDX-License-Identifier: GPL-2.0 */
/* Trees of call paths, with the samples that took each. Zeroed ones are empty. */
#ifndef PROFILE_TREE_H
#define PROFILE_TREE_H

#include <obstack.h>
#include <stdbool.h>

#include "util/hash.h"

/* Siblings differ in one of these, which the caller defines. */
struct step {
	void *label;
	unsigned int kind;
};

struct node {
	double own_samples, own_weight; /* of the paths that end here */
	double own_squares; /* of their weights, if the caller adds them */
	double samples, weight; /* with all below it, as of tree_sum() */
	struct step step;
	struct node *children;
	struct node *next;
};

/* Holds the nodes of any number of trees. Each hangs from a list head that the caller owns. */
struct tree {
	struct hash_table nodes;
	struct obstack memory; /* once there is a node */
	size_t limit; /* with this many nodes, only top levels get new ones; 0 for none */
	bool cut; /* the limit has shortened a path */
};

/* The node that the @nr steps of @path lead to from @top, which it adds if need be; NULL for no step. */
struct node *tree_get(struct tree *tree, struct node **top, const struct step *path, size_t nr);

/* Starts to bring what tree_get() will need into the CPU's cache. */
void tree_fetch(const struct tree *tree, struct node **top, const struct step *path, size_t nr);

/* @node may be NULL. */
static inline void node_add(struct node *node, double samples, double weight)
{
	if (!node)
		return;
	node->own_samples += samples;
	node->own_weight += weight;
}

/*
 * Sums up, and orders siblings by @compare, which gets pointers to two `struct node *`.
 * More may be added afterwards.
 */
void tree_sum(struct node *root, int (*compare)(const void *, const void *));
void tree_clear(struct tree *tree);

#endif
