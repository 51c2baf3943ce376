/* SPDX-License-Identifier: GPL-2.0 */
/* From the sampling options to a configured session. */
#ifndef CLI_RECORD_PLAN_H
#define CLI_RECORD_PLAN_H

#include "cli/record/options.h"
#include "events/events.h"

/* Starts zeroed, and must outlive the session. */
struct record_plan {
	struct cpu_model *model;
	struct event_list list;
	struct pmustall_event events[PMUSTALL_MAX_EVENTS];
	const char *names[PMUSTALL_MAX_EVENTS];
};

/* Chooses the events, says what needs saying, and configures. Returns the exit status. */
int record_configure(struct record_plan *plan, const struct record_options *options,
		     struct session *session);
void record_plan_free(struct record_plan *plan);

#endif
