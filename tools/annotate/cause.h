/* SPDX-License-Identifier: GPL-2.0 */
/* Which instructions can cause an event. */
#ifndef ANNOTATE_CAUSE_H
#define ANNOTATE_CAUSE_H

#include "annotate/decode.h"
#include "trace/info.h"

enum cause {
	CAUSE_ANY, /* cycles, and whatever we know nothing of */
	CAUSE_EVERY_INSTRUCTION,
	CAUSE_EVERY_BRANCH,
	CAUSE_EVERY_MISPREDICTION,
	CAUSE_SOME_BRANCH,
	CAUSE_LOAD,
	CAUSE_STORE,
	CAUSE_ACCESS,
};

/* Whether the code tells which instructions counted, so that an overshoot is a way back. */
static inline bool cause_is_countable(enum cause cause)
{
	return cause >= CAUSE_EVERY_INSTRUCTION && cause <= CAUSE_EVERY_MISPREDICTION;
}

enum cause cause_of_event(const struct trace_info *info, unsigned int event);

/* "loads", "branches". */
const char *cause_name(enum cause cause);

enum counted {
	COUNTED_NEVER,
	COUNTED_PERHAPS,
	COUNTED_SURELY,
};

/* Whether one run of @instruction counted. @branch_flags is its branch record's, or 0. */
enum counted cause_counted(enum cause cause, const struct instruction *instruction,
			   unsigned int branch_flags);

#endif
