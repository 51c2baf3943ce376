/* SPDX-License-Identifier: GPL-2.0 */
/* A row is found by its site in the code, its event, and its scope, which is the rest of its key. */
#ifndef PROFILE_ROWS_H
#define PROFILE_ROWS_H

#include "profile/ranking.h"

struct scope {
	uint64_t number;
	uint32_t context, pid, tid, cpu;
	const char *task, *cgroup, *level;
	struct function *data;
};

static inline uint64_t scope_and_event(const struct scope *scope, unsigned int event)
{
	return scope->number * PMUSTALL_EVENT_LIMIT + event;
}

const struct scope *intern_scope(struct ranking *ranking, const struct scope *wanted);
const struct scope *get_scope(struct ranking *ranking, const struct sample *sample,
			      bool with_context);
struct incomplete *incomplete_of(struct ranking *ranking, const struct scope *scope,
				 unsigned int event);

/* Adds the row if it is new. With @is_frame, @place is a caller's, and has that frame's line. */
struct row *get_row(struct ranking *ranking, const struct scope *scope, unsigned int event,
		    const struct place *place, bool is_frame);

/* Adds to rows and nodes what has been put off. */
void ranking_settle(struct ranking *ranking);

/* Whether all of @blames fall in one row. */
bool share_a_row(struct ranking *ranking, const struct blame *blames, size_t nr);

#endif
