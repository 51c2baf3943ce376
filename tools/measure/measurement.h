/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One set of events on one target. This is all that the reader knows of the way that it
 * measures: an implementation fills in struct measurement_ops, and gives its counts, records
 * and refusals in the terms of <pmustall.h>.
 */
#ifndef MEASURE_MEASUREMENT_H
#define MEASURE_MEASUREMENT_H

#include <libpmustall.h>

#include "events/event_set.h"
#include "lib/skim.h"
#include "measure/target.h"

struct measurement {
	/* The caller's, and set before open(): */
	const struct measurement_ops *ops;
	struct machine *machine;
	const struct event_set *set; /* only its requests, flags and max_stack matter */
	struct target target;
	uint32_t ring_bytes; /* for each CPU; 0 for no records */
	bool keep_watchdog; /* be refused rather than pause it */
	bool by_cpu; /* a task's counts are wanted for each CPU */
	struct notes *notes;

	/* The implementation's: */
	void *private; /* NULL unless it is open */
	int fd; /* -1 once closed; gives POLLIN when it is time to drain */
	bool lumps_cpus; /* from start() on: all that it counts is read as CPU 0's */
	struct pmustall_refusal refusal; /* why open() or start() failed; else its reason is 0 */
};

/* Those with an @error return 0, or -1 having set it. The text does not name the event. */
struct measurement_ops {
	const char *name; /* as --via takes it */
	bool hangs_up; /* the descriptor gives POLLHUP once the target has gone */
	bool misses_ends; /* its turns are so long that a program's start or exit fits between two */

	/* Fills in @machine, whose cpus the caller frees. */
	int (*describe)(struct machine *machine, struct error *error);

	/* Checks the events, and takes no counter yet. After a failure it is not open. */
	int (*open)(struct measurement *measurement, struct error *error);

	/* Takes the counters. Either way it describes the machine anew, with those it cannot have. */
	int (*start)(struct measurement *measurement, struct error *error);

	/* Gives them back, if it has them. Another thread may be in read() or drain(). */
	void (*stop)(struct measurement *measurement);

	/* Each event's total so far on @cpu, or on PMUSTALL_ALL_CPUS. */
	int (*read)(const struct measurement *measurement, int cpu, struct pmustall_count *counts,
		    struct error *error);

	/* Optional: why the slices so far do not bound the error of multiplexing; or NULL. */
	const char *(*why_no_interval)(const struct measurement *measurement);

	/*
	 * Passes the waiting records to @visit, which ends the pass by returning -1 with @error set.
	 * Where they lie together, @skim may be offered them first, unless it is NULL.
	 */
	int (*drain)(const struct measurement *measurement, pmustall_skim_fn skim,
		     pmustall_visit_fn visit, void *data, struct error *error);

	/* Optional: as PMUSTALL_IOC_SYMBOL; 0 or -errno. */
	int (*find_symbol)(const struct measurement *measurement, struct pmustall_symbol *symbol);

	/* Undoes everything. It need not be open. */
	void (*close)(struct measurement *measurement);
};

static inline bool measurement_has_cpu(const struct measurement *measurement, unsigned int cpu)
{
	return measurement->machine->cpus[cpu].online && target_has_cpu(&measurement->target, cpu);
}

extern const struct measurement_ops module_ops, perf_ops;

#define PERF_NO_CONTROLLER                                                                   \
	"the cgroup lacks the perf_event controller; it must not be mounted as v1, and the " \
	"root's cgroup.subtree_control must have been written, as with +pids"

/* 0 if this process can open the device, else the errno. */
int module_access(void);

#endif
