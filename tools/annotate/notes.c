// SPDX-License-Identifier: GPL-2.0
/* What the reader of attributed samples must be told. */
#include <math.h>
#include <stdlib.h>

#include "annotate/attribute.h"
#include "util/alloc.h"
#include "util/text.h"

static const char *const outcomes[NR_METHODS] = {
	[METHOD_IBS] = "have the exact address that IBS gave",
	[METHOD_PEBS] = "have the exact address that PEBS gave",
	[METHOD_TIMER] = "stay where the timer found the task",
	[METHOD_BRANCH_RECORDS] = "were walked back along their branch records",
	[METHOD_CONTROL_FLOW] = "had only one path back",
	[METHOD_ONLY_CANDIDATE] = "had only one candidate within the skid",
	[METHOD_SPLIT] = "are split, as several instructions or paths fit",
	[METHOD_IDLE] =
		"landed at idle entry or wake-up, where the address says nothing of the cause",
	[METHOD_NO_CODE] =
		"are in code that is not at hand (the kernel, a guest, JIT code, a missing file)",
	[METHOD_NO_PATH] = "have no path back to a cause, or too long a one",
};

static void note_methods(struct notes *notes, const struct attributed_event *state,
			 const char *name)
{
	char *parts = NULL;

	for (enum method method = 0; method < NR_METHODS; method++)
		if (state->by_method[method])
			list_append(&parts, "; ", "%s %s",
				    text_grouped(state->by_method[method]).text, outcomes[method]);
	if (parts)
		notes_add(
			notes, NOTE_PROFILE, "attribution",
			"Of all samples of %s, %s. Left unattributed, with the parts of split ones: %s. Samples whose cause may be none of their candidates: %s.",
			name, parts,
			text_grouped((uint64_t)fmax(0, round(state->unattributed))).text,
			text_grouped(state->incomplete).text);
	free(parts);
}

void attribution_remedy(struct notes *notes, const struct attributor *attributor,
			unsigned int event)
{
	const struct attributed_event *state = &attributor->events[event];
	const struct trace_info *info = attributor->samples->info;
	bool user_only = info->events[event].event.flags & PMUSTALL_EVENT_EXCLUDE_KERNEL;
	bool can_branch = info->backend == PMUSTALL_BACKEND_INTEL;
	const char *name = info->events[event].name;

	if (info->events[event].event.source != PMUSTALL_SOURCE_COUNTER)
		return;
	if (state->cause == CAUSE_ANY)
		notes_add(
			notes, NOTE_PROFILE, "no-distance",
			"Any instruction within the skid can have caused a sample of %s, and its overshoot does not say which. That of instructions:u does%s.",
			name,
			info->backend == PMUSTALL_BACKEND_AMD ?
				", and cycles:p gives exact addresses" :
			can_branch ? ", and cycles:pp gives exact addresses where there is PEBS" :
				     "");
	else if (!user_only)
		notes_add(
			notes, NOTE_PROFILE, "kernel-counted",
			"%s also counts the kernel, which can run unseen between any two instructions. So no sample is sure of its cause, and none can be counted back. Record it with :u%s.",
			name, can_branch ? " and -b" : "");
	else if (state->frozen)
		notes_add(
			notes, NOTE_PROFILE, "frozen-branches",
			"The branch records were frozen before the interrupt arrived, and so were not used. They cover the skid if every event has :u, except on Core 2.");
	else if (state->by_method[METHOD_SPLIT] && can_branch &&
		 !(info->config_flags & PMUSTALL_CONFIG_BRANCHES))
		notes_add(
			notes, NOTE_PROFILE, "no-branch-records",
			"With :u and 'record -b', branch records would say which path was taken.");
}

static void note_skid(struct notes *notes, const struct attributor *attributor, unsigned int event)
{
	const struct trace_skid *skid = &attributor->samples->summary.skid;
	char *candidates = xasprintf(
		"The candidates for %s are the %s that ran within a skid of %u instructions.",
		attributor->samples->info->events[event].name,
		cause_name(attributor->events[event].cause), attributor->max_skid);

	if (skid->samples)
		notes_add(
			notes, NOTE_PROFILE,
			attributor->covers_skid ? "measured-skid" : "assumed-skid",
			"%s Just before the recording, the skid was measured at up to %s%s.",
			candidates, text_grouped(skid->most).text,
			attributor->covers_skid ?
				"" :
				", so the cause may lie further back and there is no lower bound");
	else
		notes_add(
			notes, NOTE_PROFILE, "assumed-skid",
			"%s The trace has no measurement of the skid, so that is assumed and there is no lower bound.",
			candidates);
	free(candidates);
}

void attribution_notes(struct notes *notes, const struct attributor *attributor, unsigned int event)
{
	const struct attributed_event *state = &attributor->events[event];

	note_methods(notes, state, attributor->samples->info->events[event].name);
	if (state->bounded)
		note_skid(notes, attributor, event);
	if (state->bounded || state->by_method[METHOD_SPLIT])
		attribution_remedy(notes, attributor, event);
}
