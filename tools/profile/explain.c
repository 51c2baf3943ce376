// SPDX-License-Identifier: GPL-2.0
/* Says how to read a profile's skid and its idle samples, on the machine that it is from. */
#include <string.h>

#include "profile/notes.h"
#include "util/text.h"

const char *context_meaning(unsigned int context)
{
	static const char *const meanings[NR_CONTEXTS] = {
		[PMUSTALL_CONTEXT_TASK] = "a task, in user or kernel mode",
		[PMUSTALL_CONTEXT_IRQ] = "interrupt work, also on an idle CPU",
		[PMUSTALL_CONTEXT_IDLE_ENTRY] = "about to sleep",
		[PMUSTALL_CONTEXT_IDLE_WAKEUP] = "just woken",
		[PMUSTALL_CONTEXT_IDLE_LOOP] = "the idle task, awake",
		[PMUSTALL_CONTEXT_GUEST] = "a virtual machine",
	};

	return meanings[context] ?: "from a later version";
}

static bool is_arm(const struct samples *samples)
{
	return samples->info->machine == EM_ARM || samples->info->machine == EM_AARCH64;
}

static void explain_source(struct notes *notes, const struct samples *samples)
{
	bool measured = false, kernel = false;

	for (unsigned int i = 0; i < samples->info->nr_events; i++) {
		if (samples->summary.events[i].all.samples <= 0)
			continue;
		measured |= samples->summary.events[i].overshoot.nr > 0;
		kernel |= !(samples->info->events[i].event.flags & PMUSTALL_EVENT_EXCLUDE_KERNEL);
	}
	if (event_is_clock(samples, 0)) {
		notes_add(
			notes, NOTE_METHOD, "clock",
			"These samples come from a timer: they show where time went, not what a hardware counter counted. A timer cannot interrupt code that masks interrupts, whose time shows up where it unmasks them.");
		return;
	}
	if (kernel && is_arm(samples))
		notes_add(
			notes, NOTE_PROFILE, "masked-interrupts",
			"On Arm the counter raises an ordinary interrupt, which waits while interrupts are masked. Code that masks them therefore shows up at its end, in the function that unmasks them, with a large overshoot.");
	if (measured)
		notes_add(
			notes, NOTE_OVERSHOOT, "overshoot",
			"Overshoot is the number of events between the overflow and the handler's read: how late a sample is, not how far away in the code.%s For a rare event, 0 does not mean that there was no skid.",
			kernel ?
				" Where the kernel is counted, it includes the way into the handler." :
				"");
}

static void explain_precise(struct notes *notes, const struct event_summary *event,
			    const struct trace_event *named)
{
	if (!event->exact)
		return;
	if (named->event.source == PMUSTALL_SOURCE_IBS_OP)
		notes_add(
			notes, NOTE_OVERSHOOT, "ibs",
			"IBS counts no overshoot, but gave the exact address of %s samples. In %.1f%% of them the interrupt landed in another function. Profiles go by the exact address; annotate and dump show both.",
			text_grouped(event->exact).text,
			100 * (double)event->exact_elsewhere / (double)event->exact);
	else
		notes_add(
			notes, NOTE_OVERSHOOT, "pebs",
			"Profiles go by the address that PEBS gave; annotate and dump also show where the interrupt landed. The distance is from the record to its interrupt, and need not be the skid of a sample without PEBS.");
	if (event->one_late)
		notes_add(
			notes, NOTE_OVERSHOOT, "one-late",
			"%s samples of %s have the address of the next instruction, as this CPU's records do, and the branch records did not lead back from it. annotate leaves them unattributed.",
			text_grouped(event->one_late).text, named->name);
}

static bool has_context(const struct samples *samples, unsigned int context)
{
	for (unsigned int i = 0; i < samples->info->nr_events; i++)
		if (samples->summary.events[i].by_context[context].samples > 0)
			return true;
	return false;
}

static void explain_idle(struct notes *notes, const struct samples *samples)
{
	bool wakeup = has_context(samples, PMUSTALL_CONTEXT_IDLE_WAKEUP);
	bool entry = has_context(samples, PMUSTALL_CONTEXT_IDLE_ENTRY);

	if (wakeup && event_is_clock(samples, 0))
		notes_add(
			notes, NOTE_IDLE, "idle-wakeup",
			"An idle-wakeup sample is the timer waking a sleeping CPU, and shows the next instruction to run. That instruction does execute, but did not cause the sample: the time was spent asleep.");
	else if (wakeup && is_arm(samples))
		notes_add(
			notes, NOTE_IDLE, "idle-wakeup",
			"An idle-wakeup sample lands after the unmask that follows WFI, since the interrupt had to wait for it. The instruction there does execute, but did not cause the sample: the counter overflowed earlier, on the way into or out of idle.");
	else if (wakeup)
		notes_add(
			notes, NOTE_IDLE, "idle-wakeup",
			"An idle-wakeup sample shows the next instruction to run after the CPU's sleep, usually the RET of STI; HLT; RET. That RET does execute, as soon as the handler returns, and did not cause the sample: the counter overflowed earlier, on the way into idle or in the interrupt that ended it.");
	if (entry)
		notes_add(
			notes, NOTE_IDLE, "idle-entry",
			"An idle-entry sample was taken with the CPU about to sleep. The sleep instruction that it shows had not yet run, and did not cause the sample.");
	if (samples->summary.residency.span)
		notes_add(
			notes, NOTE_IDLE, "residency",
			"Idle time is measured at each entry to and exit from an idle state.%s",
			event_is_clock(samples, 0) ?
				"" :
				" A halted CPU takes no samples, so the share of idle samples is not idle time.");
	else if (wakeup || entry || has_context(samples, PMUSTALL_CONTEXT_IDLE_LOOP))
		notes_add(
			notes, NOTE_IDLE, "no-residency",
			"Idle time was not measured here, and the share of idle samples does not give it.");
}

static void explain_via(struct notes *notes, const struct samples *samples)
{
	const char *via = samples->info->properties[TRACE_VIA];

	if (via && !strcmp(via, "perf"))
		notes_add(
			notes, NOTE_METHOD, "via-perf",
			"Recorded through perf events, which give no contexts or idle time, and overshoot only for a counter with a fixed period (-c) that is not precise. So samples of interrupts and of the idle loop are not set apart; the module would do that.");
}

void notes_explain(struct notes *notes, const struct samples *samples)
{
	explain_via(notes, samples);
	explain_source(notes, samples);
	for (unsigned int i = 0; i < samples->info->nr_events; i++)
		explain_precise(notes, &samples->summary.events[i], &samples->info->events[i]);
	explain_idle(notes, samples);
}
