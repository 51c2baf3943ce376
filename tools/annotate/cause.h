/* SPDX-License-Identifier: GPL-2.0 */
/* Which instructions can cause an event. */
#ifndef ANNOTATE_CAUSE_H
#define ANNOTATE_CAUSE_H

#include "annotate/decode.h"
#include "events/kind.h"

/* Whether the code tells which instructions counted, so that an overshoot is a way back. */
static inline bool cause_is_countable(enum event_kind cause)
{
	return cause >= CAUSE_EVERY_INSTRUCTION && cause <= CAUSE_EVERY_MISPREDICTION;
}

/* "loads", "branches". */
const char *cause_name(enum event_kind cause);

enum counted {
	COUNTED_NEVER,
	COUNTED_PERHAPS,
	COUNTED_SURELY,
};

/* Whether one run of @instruction counted. @branch_flags is its branch record's, or 0. */
enum counted cause_counted(enum event_kind cause, const struct instruction *instruction,
			   unsigned int branch_flags);

#endif
