// SPDX-License-Identifier: GPL-2.0
/* The choice between the module and perf events. */
#include <errno.h>

#include "measure/perf/pmu.h"
#include "measure/session.h"

static const char *why_not_the_module(int code)
{
	return code == EACCES || code == EPERM ? "the module needs root" :
						 "the module is not loaded";
}

int session_choose_way(struct session *session, struct error *error)
{
	enum via via = session->options->via;
	int no_module = via == VIA_ANY ? module_access() : 0;
	struct error of_module;

	session->ops = via == VIA_PERF || no_module ? &perf_ops : &module_ops;
	session->way_is_settled = via != VIA_ANY || no_module;
	session->why_perf = no_module ? why_not_the_module(no_module) : NULL;
	if (!session->ops->describe(&session->machine, error))
		return 0;
	if (no_module && module_ops.describe(&session->machine, &of_module))
		error_set(error, "%s. Nor can perf events measure: %s", of_module.text,
			  error->text);
	return -1;
}

/* Why perf events may succeed where the module has refused; or NULL. */
static const char *why_perf_may(const struct session *session)
{
	const struct pmustall_refusal *refusal = &session->refusal;

	if (refusal->reason == PMUSTALL_REASON_WATCHDOG_OR_PERF) {
		if (refusal->value == PMUSTALL_RIVAL_WATCHDOG)
			return "the NMI watchdog is to go on";
		return session->options->wait ? NULL : "perf or a KVM guest is using the counters";
	}
	if (refusal->reason != PMUSTALL_REASON_NOT_PRECISE || !perf_has_pebs())
		return NULL;
	if (refusal->value == PMUSTALL_IMPRECISE_GUESTS)
		return "the module cannot keep PEBS out of this hypervisor's guests";
	return refusal->value == PMUSTALL_IMPRECISE_FORMAT ?
		       "the module cannot read this CPU's PEBS records" :
		       NULL;
}

bool session_fall_back(struct session *session)
{
	const char *why = session->way_is_settled ? NULL : why_perf_may(session);
	struct error ignored;

	if (!why || perf_ops.describe(&session->machine, &ignored))
		return false;
	session->why_perf = why;
	session_close_measurements(session);
	session->ops = &perf_ops;
	session->way_is_settled = true;
	return true;
}

int session_settle_way(struct session *session, struct error *error)
{
	bool in_doubt = !session->way_is_settled && session->set->nr_requests &&
			session->set->requests->source != PMUSTALL_SOURCE_CLOCK;

	return in_doubt ?
		       session_start(session, error) ?: session_open_measurements(session, error) :
		       0;
}

static const char *what_is_missing(const struct session *session)
{
	const struct pmustall_event *first = session->set->requests;

	if (!session->set->sampled)
		return session->machine.user_only ? "kernel mode" : NULL;
	if (first->source == PMUSTALL_SOURCE_IBS_OP ||
	    (first->source == PMUSTALL_SOURCE_COUNTER && !first->frequency &&
	     !request_is_precise(first)))
		return session->machine.user_only ? "kernel mode, contexts and idle time" :
						    "contexts and idle time";
	return session->machine.user_only ? "kernel mode, overshoot, contexts and idle time" :
					    "overshoot, contexts and idle time";
}

void session_announce_way(const struct session *session)
{
	const char *missing = what_is_missing(session), *why = session->why_perf;

	if (session->ops == &perf_ops && (why || missing))
		notes_add(session->options->notes, NOTE_INFO, "via-perf",
			  "measuring through perf events%s%s%s%s", why ? ", as " : "", why ?: "",
			  missing ? "; left out: " : "", missing ?: "");
}
