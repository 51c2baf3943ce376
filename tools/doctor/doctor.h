/* SPDX-License-Identifier: GPL-2.0 */
/* Can this machine measure? What stands in the way, and a trial of each counter. */
#ifndef DOCTOR_DOCTOR_H
#define DOCTOR_DOCTOR_H

#include <limits.h>

#include "measure/session.h"
#include "measure/skid.h"

enum verdict {
	VERDICT_OK,
	VERDICT_WARNING, /* measuring works, with a limit */
	VERDICT_FAILED,
};

struct finding {
	const char *check;
	enum verdict verdict;
	char *detail;
	const char *remedy; /* or NULL */
};

/* Perf events choose the counter themselves. */
#define ANY_COUNTER UINT_MAX

struct counter_trial {
	unsigned int cpu;
	unsigned int counter; /* its bit in a counter mask, or ANY_COUNTER */
	const char *event;
	uint64_t expected; /* of the loop in user mode; 0 where the event has no known count */
	uint64_t user, kernel;
	bool unfiltered; /* the PMU cannot tell the modes apart, so user has both */
	bool in_kernel; /* it was tried there */
	bool sampled; /* some counters cannot interrupt */
	uint64_t samples, samples_expected;
	enum verdict verdict;
	char *problem; /* or NULL */
};

/* Starts zeroed. */
struct diagnosis {
	const char *via; /* the way that measurements will go; NULL if there is none */
	struct finding *findings;
	unsigned int nr_findings;
	struct counter_trial *trials;
	unsigned int nr_trials;
	struct overshoots instructions, cycles;
};

/* Of @target, only via, wait and keep_watchdog matter. Leaves the caller's CPU affinity narrowed. */
void diagnose(struct diagnosis *diagnosis, const struct target_options *target);
enum verdict diagnosis_verdict(const struct diagnosis *diagnosis);
void diagnosis_free(struct diagnosis *diagnosis);

/* The rest is for tools/doctor. */

__attribute__((format(printf, 5, 6))) void add_finding(struct diagnosis *diagnosis,
						       const char *check, enum verdict verdict,
						       const char *remedy, const char *format, ...);

void check_system(struct diagnosis *diagnosis, const struct cpu_model *model);
void check_event_lists(struct diagnosis *diagnosis, struct cpu_model *model);
/* Where the module cannot be used, the verdict is @without. */
void check_module(struct diagnosis *diagnosis, enum verdict without);
void check_permissions(struct diagnosis *diagnosis, enum verdict without);
void check_signing(struct diagnosis *diagnosis);

/* @session may be NULL. */
void check_watchdog(struct diagnosis *diagnosis, const struct session *session);

/* Returns how to give a guest of this hypervisor a PMU, or NULL on bare metal. */
const char *check_hypervisor(struct diagnosis *diagnosis);

/* @owner is the module's owner_pid. */
void check_owners(struct diagnosis *diagnosis, pid_t owner);

/* @session measures the calling thread, and @set, which is overwritten, is for its machine. */
void try_counters(struct diagnosis *diagnosis, struct session *session, struct event_set *set);

#endif
