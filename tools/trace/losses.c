// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "trace/losses.h"
#include "util/alloc.h"
#include "util/text.h"

void losses_add(struct losses *losses, const struct pmustall_record *record)
{
	const struct pmustall_notice *notice = (const void *)record;
	const struct pmustall_lost *lost = (const void *)record;
	const struct trace_total *total = (const void *)record;

	switch (record->type) {
	case PMUSTALL_RECORD_LOST:
		losses->in_lost_records += lost->samples;
		losses->others += lost->others;
		break;
	case PMUSTALL_RECORD_THROTTLE:
		losses->throttles++;
		break;
	case PMUSTALL_RECORD_UNTHROTTLE:
		losses->throttled_time += ((const struct pmustall_throttle *)record)->duration;
		break;
	case PMUSTALL_RECORD_NOTICE:
		losses->notices |= notice->kind < 32 ? 1U << notice->kind : 0;
		break;
	case TRACE_RECORD_TASKS_LOST:
		losses->tasks += ((const struct trace_tasks_lost *)record)->count;
		break;
	case TRACE_RECORD_TOTAL:
		losses->in_totals += total->lost;
		losses->flags |= total->flags;
		break;
	default:
		return;
	}
	losses->samples = MAX(losses->in_lost_records, losses->in_totals);
}

static void warn_of_notices(const struct losses *losses, struct notes *notes)
{
	static const struct {
		unsigned int kind;
		const char *code, *message;
	} wordings[] = {
		{ PMUSTALL_NOTICE_CPU_OFFLINE, "cpu-offline",
		  "A CPU went offline during the recording." },
		{ PMUSTALL_NOTICE_SUSPEND, "suspended",
		  "The machine was suspended during the recording." },
		{ PMUSTALL_NOTICE_INTERFERENCE, "interference",
		  "Other software changed the counters during the recording, so samples may be missing or belong to another event." },
		{ PMUSTALL_NOTICE_UNFOLLOWED, "unfollowed",
		  "A task ran a set-user-ID or unreadable program, and was not sampled from then on; -a would include it." },
		{ PMUSTALL_NOTICE_CPU_MISSING, "cpu-missing",
		  "A CPU came online during the recording, and could not be sampled." },
		{ PMUSTALL_NOTICE_TASK_MISSING, "task-missing",
		  "There was no memory to follow a new task, so it was not sampled." },
	};

	for (size_t i = 0; i < ARRAY_SIZE(wordings); i++)
		if (losses->notices >> wordings[i].kind & 1)
			notes_add(notes, NOTE_WARNING, wordings[i].code, "%s", wordings[i].message);
}

void losses_warn(const struct losses *losses, double delivered, struct notes *notes)
{
	char share[32] = ", of any task and event,";

	if (losses->samples && !isnan(delivered))
		snprintf(share, sizeof(share), " (%.1f%%)",
			 100 * (double)losses->samples / ((double)losses->samples + delivered));
	if (losses->samples)
		notes_add(
			notes, NOTE_WARNING, "lost",
			"%s samples%s were lost because a ring was full or missing. Record with a larger ring (-m) or a lower rate (-F).",
			text_grouped(losses->samples).text, share);
	if (losses->throttles)
		notes_add(
			notes, NOTE_WARNING, "throttled",
			"Sampling was throttled %s time%s, for %.3f s of CPU time, and what ran then has no samples. Record with a longer period (-c) or a lower rate (-F).",
			text_grouped(losses->throttles).text, losses->throttles == 1 ? "" : "s",
			(double)losses->throttled_time / 1e9);
	if (losses->others)
		notes_add(
			notes, NOTE_WARNING, "lost-records",
			"%s records other than samples were lost, so idle and throttled time may be incomplete.",
			text_grouped(losses->others).text);
	if (losses->tasks)
		notes_add(
			notes, NOTE_WARNING, "lost-tasks",
			"%s records of maps and tasks were lost, so some samples may have no name or a stale one.",
			text_grouped(losses->tasks).text);
	warn_of_notices(losses, notes);
	if (losses->flags & PMUSTALL_COUNT_INCOMPLETE)
		notes_add(
			notes, NOTE_WARNING, "incomplete",
			"A CPU or a task could not be measured, so a part of the target has no samples, and is not in the counts.");
	if (losses->flags & PMUSTALL_COUNT_GUESTS)
		notes_add(
			notes, NOTE_WARNING, "guests",
			"The events include code that ran in virtual machines; its row is [guest].");
}
