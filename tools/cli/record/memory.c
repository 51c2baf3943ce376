// SPDX-License-Identifier: GPL-2.0
/* The events of record --mem. */
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/record/record.h"

static int add_usual_events(struct event_set *set, const struct machine *machine,
			    struct error *error)
{
	struct error why;

	if (set->model->vendor == CPU_VENDOR_AMD &&
	    machine->info.features & PMUSTALL_FEATURE_IBS_OP)
		return event_set_parse(set, "ibs_op/cnt_ctl=1/", error);
	if (set->model->vendor != CPU_VENDOR_INTEL ||
	    !(machine->info.features & PMUSTALL_FEATURE_COUNTERS))
		return error_set(
			error,
			"--mem needs Intel's PEBS or AMD's IBS, and this machine offers neither; 'pmustall-read doctor' says what it has%s",
			machine->info.features & PMUSTALL_FEATURE_COUNTERS ?
				". 'record -e cache-misses' finds the code that misses" :
				"");
	if (event_set_parse(set, "mem-loads", error))
		return -1;
	/* Nehalem and Westmere sample only loads. */
	if (event_set_parse(set, "mem-stores", &why))
		cli_note("stores are not sampled: %s", why.text);
	return 0;
}

int record_add_memory(struct event_set *set, const struct machine *machine)
{
	struct error error;

	if (!set->nr && add_usual_events(set, machine, &error))
		return cli_fail(&error);
	for (struct event *event = set->events; event < set->events + set->nr; event++) {
		if (event->request.source != PMUSTALL_SOURCE_IBS_OP &&
		    !(event->request.flags & PMUSTALL_EVENT_PRECISION))
			return cli_usage_error(
				"--mem needs precise events, and %s is none; add :p to it, or leave out -e",
				event->name);
		event->request.flags |= PMUSTALL_EVENT_MEMORY;
	}
	return EXIT_SUCCESS;
}
