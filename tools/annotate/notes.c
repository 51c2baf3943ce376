// SPDX-License-Identifier: GPL-2.0
/* What the reader of attributed samples must be told. */
#include <math.h>
#include <stdlib.h>

#include "annotate/attribute.h"
#include "events/names.h"
#include "util/alloc.h"
#include "util/text.h"

static const char *const outcomes[NR_METHODS] = {
	[METHOD_IBS] = "have the exact address that IBS gave",
	[METHOD_TIMER] = "stay where the timer found the task",
	[METHOD_BRANCH_RECORDS] = "were walked back along their branch records",
	[METHOD_CONTROL_FLOW] = "had only one path back through their function",
	[METHOD_ONLY_CANDIDATE] = "had only one candidate within the skid",
	[METHOD_SPLIT] = "are split, as several instructions or paths fit",
	[METHOD_IDLE] =
		"landed at idle entry or wake-up, where the address says nothing of the cause",
	[METHOD_NO_CODE] =
		"landed in code that is not at hand (the kernel, JIT code, a missing file)",
	[METHOD_NO_PATH] = "have no path back to a cause, or too long a one",
};

static void note_methods(struct notes *notes, const struct attributed_event *state,
			 const char *name)
{
	char *parts = NULL;

	for (enum method method = 0; method < NR_METHODS; method++) {
		char *part;

		if (!state->by_method[method])
			continue;
		part = xasprintf("%s %s", text_grouped(state->by_method[method]).text,
				 outcomes[method]);
		list_append(&parts, "; ", part);
		free(part);
	}
	if (parts)
		notes_add(notes, NOTE_PROFILE, "attribution",
			  "Of all samples of %s, %s. In all, %s are left unattributed.", name,
			  parts, text_grouped((uint64_t)fmax(0, round(state->unattributed))).text);
	free(parts);
}

/* How another recording would leave fewer samples split. */
static void note_remedy(struct notes *notes, const struct trace_info *info, unsigned int event,
			const struct attributed_event *state)
{
	bool user_only = info->events[event].event.flags & PMUSTALL_EVENT_EXCLUDE_KERNEL;
	bool can_branch = info->backend == PMUSTALL_BACKEND_INTEL;
	const char *name = info->events[event].name;

	if (state->cause == CAUSE_ANY)
		notes_add(
			notes, NOTE_PROFILE, "no-distance",
			"The overshoot of %s does not say how far back the cause lies, so its samples are spread over the skid. That of instructions:u does%s.",
			name,
			info->backend == PMUSTALL_BACKEND_AMD ?
				", and cycles:p gives exact addresses" :
				"");
	else if (!user_only && cause_is_countable(state->cause))
		notes_add(
			notes, NOTE_PROFILE, "kernel-counted",
			"%s also counts the kernel, so its overshoot includes the interrupt's own work and cannot be walked back. Record it with :u%s.",
			name, can_branch ? " and -b" : "");
	else if (state->frozen)
		notes_add(
			notes, NOTE_PROFILE, "frozen-branches",
			"The branch records were frozen before the interrupt arrived, and so were not used. They cover the skid if every event has :u, except on Core 2.");
	else if (can_branch && !(info->config_flags & PMUSTALL_CONFIG_BRANCHES))
		notes_add(
			notes, NOTE_PROFILE, "no-branch-records",
			"With :u and 'record -b', branch records would say which path was taken.");
}

void attribution_notes(struct notes *notes, const struct attributor *attributor, unsigned int event)
{
	const struct attributed_event *state = &attributor->events[event];
	const struct trace_info *info = attributor->samples->info;
	const char *name = info->events[event].name;

	note_methods(notes, state, name);
	if (state->bounded)
		notes_add(
			notes, NOTE_PROFILE, "assumed-skid",
			"The candidates for %s are the %s that ran within a skid of %u instructions. That limit is assumed, not measured: the overshoot of instructions:u shows this machine's, and --max-skid sets it.",
			name, cause_name(state->cause), attributor->max_skid);
	if (state->by_method[METHOD_SPLIT])
		note_remedy(notes, info, event, state);
}
