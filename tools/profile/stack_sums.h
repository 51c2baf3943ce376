/* SPDX-License-Identifier: GPL-2.0 */
/*
 * In a long profile most samples have a stack that was seen before. Such a sample is only added
 * to its stack's sum, in one cache line, and the sums reach the stack's rows and callers later.
 */
#ifndef PROFILE_STACK_SUMS_H
#define PROFILE_STACK_SUMS_H

#include "profile/ranking.h"

#define MAX_ROUTE 256

/* Where the ranking put one sample. The counts go on beyond the arrays. */
struct route {
	enum chain_end end;
	struct incomplete *incomplete; /* its scope's; NULL if its chain is complete */
	bool lacks_kernel; /* the chain may lack kernel functions too */
	size_t nr_rows, nr_nodes;
	struct row *rows[MAX_ROUTE]; /* its own, and then those whose totals it is in */
	struct node *nodes[MAX_ROUTE];
};

static inline void route_add_row(struct route *route, struct row *row)
{
	if (route)
		route->rows[route->nr_rows++ % MAX_ROUTE] = row;
}

static inline void route_add_node(struct route *route, struct node *node)
{
	if (route && node)
		route->nodes[route->nr_nodes++ % MAX_ROUTE] = node;
}

struct stack_sums *stack_sums_new(void);
void stack_sums_free(struct stack_sums *sums);

/* What stands for a stack's digest below: the low bits of @hint say where it is kept. */
uint64_t stack_sums_key(uint64_t hint, uint64_t digest);

/* Starts to bring the place of a stack with this @hint into the CPU's cache. */
void stack_sums_fetch(const struct stack_sums *sums, uint64_t hint);

/* Adds the sample of this @number if its stack's @digest is known, and then sets *@end. */
bool stack_sums_add(struct stack_sums *sums, uint64_t digest, double weight, uint64_t number,
		    enum chain_end *end);

/* Makes a stack known, in place of some other, unless that would take too much memory. */
void stack_sums_keep(struct stack_sums *sums, uint64_t digest, const struct route *route);

/* Brings all rows and nodes up to date. */
void stack_sums_settle(struct stack_sums *sums);

#endif
