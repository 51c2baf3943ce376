// SPDX-License-Identifier: GPL-2.0
/* The order of a ranking's rows and of their callers. */
#include <stdlib.h>
#include <string.h>

#include "profile/rows.h"
#include "util/alloc.h"

static int compare_texts(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "");
}

static int compare_sites(const struct site *a, const struct site *b)
{
	int order = compare_texts(a->function ? function_name(a->function) : NULL,
				  b->function ? function_name(b->function) : NULL);

	if (!order)
		order = compare_texts(a->object ? object_stable_name(a->object) : NULL,
				      b->object ? object_stable_name(b->object) : NULL);
	return order ?: compare_texts(a->line, b->line);
}

static const char *data_name(const struct row *row)
{
	return row->data ? function_name(row->data) : NULL;
}

int row_compare_keys(const struct row *a, const struct row *b)
{
	int order = compare_sites(&a->site, &b->site);

	order = order ?: COMPARE(a->context, b->context);
	order = order ?: compare_texts(data_name(a), data_name(b));
	order = order ?: compare_texts(a->level, b->level);
	order = order ?: compare_texts(a->cgroup, b->cgroup);
	order = order ?: compare_texts(a->task, b->task);
	order = order ?: COMPARE(a->pid, b->pid);
	order = order ?: COMPARE(a->tid, b->tid);
	return order ?: COMPARE(a->cpu, b->cpu);
}

static const char *linkage_name(const struct row *row)
{
	return row->site.function ? row->site.function->linkage_name : "";
}

/* No tie may be left to the order of an earlier snapshot. */
static int compare_functions(const struct function *a, const struct function *b)
{
	int order = strcmp(a->object->path, b->object->path);

	return order ?: COMPARE(a->start, b->start);
}

static int compare_rows(const void *left, const void *right, void *ranking)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
	int order = COMPARE(a->event, b->event);

	order = order ?:
			COMPARE(ranking_measure(ranking, b)->weight,
				ranking_measure(ranking, a)->weight);
	order = order ?: strcmp(linkage_name(a), linkage_name(b));
	order = order ?: COMPARE(a->last_sample, b->last_sample);
	order = order ?: row_compare_keys(a, b);
	if (!order && a->site.function && b->site.function)
		order = compare_functions(a->site.function, b->site.function);
	return order;
}

static int compare_callers(const void *left, const void *right)
{
	const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
	int order = COMPARE(b->weight, a->weight);

	order = order ?: strcmp(function_name(a->step.label), function_name(b->step.label));
	return order ?: compare_functions(a->step.label, b->step.label);
}

/* A whole node in each row, as their root, would add a third to its size. */
static void sum_callers(struct row *row)
{
	struct node root = { .children = row->callers };

	tree_sum(&root, compare_callers);
	row->callers = root.children;
	row->called = root.weight;
}

/* Rows without a measure wait behind the others, as later samples may give them one. */
void ranking_snapshot(struct ranking *ranking)
{
	struct row **rows = ranking->rows;
	size_t nr = 0;

	ranking_settle(ranking);
	summary_finish(&ranking->samples->summary, ranking->samples->info);
	for (size_t i = 0; i < ranking->by_key.nr; i++) {
		struct row *row = rows[i];

		if (ranking_measure(ranking, row)->samples > 0) {
			sum_callers(row);
			rows[i] = rows[nr];
			rows[nr++] = row;
		}
	}
	ranking->nr_rows = nr;
	if (nr)
		qsort_r(rows, nr, sizeof(struct row *), compare_rows, ranking);
}
