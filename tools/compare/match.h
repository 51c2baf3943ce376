/* SPDX-License-Identifier: GPL-2.0 */
/* Which function, file and task of one trace is which of the other, across a rebuild. */
#ifndef COMPARE_MATCH_H
#define COMPARE_MATCH_H

#include "compare/comparison.h"
#include "symbols/object.h"

/* What the two traces call by one name. Equal ones have equal pointers. */
struct matched {
	const char *name;
	const char *object; /* NULL for what is no code */
	bool is_pool; /* of functions that cannot be matched one by one */
};

/* Starts zeroed, but for the comparison, which keeps the names. */
struct match {
	struct comparison *comparison;
	struct hash_table tasks, files, functions, names, matched;
	const char *renamed[NR_SIDES]; /* the task that goes by another name in each, or NULL */
};

/* First all that is in either trace, with its own samples. */
void match_add_task(struct match *match, enum side side, const char *name, double samples);
void match_add_function(struct match *match, enum side side, struct function *function,
			double samples);

/* Pairs them, and warns of files whose functions cannot be. */
void match_finish(struct match *match);

/* An inlined function is not, if the other trace's file has no DWARF to show it. */
bool match_is_comparable(const struct match *match, const struct function *function);

/* Then what each of them is. */
const struct matched *match_task(struct match *match, enum side side, const char *name);
const struct matched *match_function(struct match *match, const struct function *function);
const struct matched *match_object_of(struct match *match, const struct function *function);

/* For a name that is the same in every trace, such as "[incomplete]". */
const struct matched *match_label(struct match *match, const char *name);

void match_clear(struct match *match);

#endif
