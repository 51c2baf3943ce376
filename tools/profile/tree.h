/* SPDX-License-Identifier: GPL-2.0 */
/* A tree of call paths with the samples that took each. A zeroed one is empty. */
#ifndef PROFILE_TREE_H
#define PROFILE_TREE_H

#include <stdbool.h>

#include "profile/table.h"

struct node {
	void *label;
	unsigned int
		kind; /* siblings differ in label or kind; the caller defines both, kind below 16 */
	struct node *children;
	struct node *next;
	double samples, weight; /* of this node and all below it */
};

struct tree {
	struct table nodes;
};

/* @parent's child with @label and @kind; if there is none, a new one or, without @create, NULL. */
struct node *tree_child(struct tree *tree, struct node *parent, void *label, unsigned int kind,
			bool create);

/* Orders the children of @parent by @compare, which gets pointers to two `struct node *`. */
void tree_sort_children(struct node *parent, int (*compare)(const void *, const void *));

/* The same for every node of @tree. Roots belong to the caller, and are not among them. */
void tree_sort(struct tree *tree, int (*compare)(const void *, const void *));
void tree_clear(struct tree *tree);

#endif
