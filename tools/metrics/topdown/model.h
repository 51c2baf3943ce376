/* SPDX-License-Identifier: GPL-2.0 */
/* What a CPU's entry in models/ is made of: events by the role that they play, and formulas. */
#ifndef STALLS_MODEL_H
#define STALLS_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#include "metrics/topdown/quantity.h"

enum role {
	/* perf wants the slots first in a group, and the bytes of PERF_METRICS next. */
	EV_SLOTS,
	EV_METRIC_RETIRING,
	EV_METRIC_BAD_SPECULATION,
	EV_METRIC_FRONTEND,
	EV_METRIC_BACKEND,
	EV_METRIC_HEAVY,
	EV_METRIC_MISPREDICTS,
	EV_METRIC_FETCH_LATENCY,
	EV_METRIC_MEMORY,

	EV_CYCLES,
	EV_CYCLES_ANY, /* of either thread of the core */
	EV_INSTRUCTIONS,
	EV_ONE_THREAD_ACTIVE,
	EV_REFERENCE_CLOCK,

	/* Slots that were lost, by cause */
	EV_STALL_SLOTS,
	EV_FRONTEND_SLOTS,
	EV_LATENCY_SLOTS,
	EV_BANDWIDTH_SLOTS,
	EV_DROPPED_SLOTS,
	EV_SPECULATION_SLOTS,
	EV_MISPREDICT_SLOTS,
	EV_CLEAR_SLOTS,
	EV_BACKEND_SLOTS,
	EV_CORE_SLOTS,
	EV_SIBLING_SLOTS,

	/* Uops */
	EV_ISSUED,
	EV_RETIRED,
	EV_FUSED,
	EV_MICROCODE,
	EV_DECODED,
	EV_DECODED_FIRST,
	EV_DECODED_FIRST_CYCLES,

	/* Speculation */
	EV_RECOVERY,
	EV_RECOVERY_ANY,
	EV_BRANCHES,
	EV_BRANCHES_EXECUTED,
	EV_MISPREDICTS,
	EV_MACHINE_CLEARS,
	EV_ALL_CLEARS,

	/* Cycles */
	EV_FRONTEND_STALLS,
	EV_BACKEND_STALLS,
	EV_STALLS,
	EV_MEMORY_STALLS,
	EV_STORE_STALLS,
	EV_FULL_BUFFER_STALLS,
	EV_SCHEDULER_EMPTY,
	EV_EXECUTED_1,
	EV_EXECUTED_2,
	EV_EXECUTED_3,

	EV_L1_MISSES,
	EV_L2_MISSES,
	EV_L3_MISSES,
	EV_CACHE_REFERENCES,
	NR_ROLES
};

/* Sets of roles and of quantities are words. */
#define MEMBER(n) (1ULL << (n))
_Static_assert(NR_ROLES <= 64 && NR_QUANTITIES <= 64, "a set must fit a word");

#define METRIC_ROLES (MEMBER(EV_METRIC_MEMORY + 1) - MEMBER(EV_METRIC_RETIRING))

#define for_each_role(r, set)                        \
	for (enum role r = 0; (r) < NR_ROLES; (r)++) \
		if ((set) >> (r)&1)

struct stalls_event {
	const char *name; /* the vendor's; NAME:cN has counter mask N */
	uint64_t config;
	const char *aliases; /* other names that files may have, with spaces between */
	uint64_t counters; /* where only some can count it; the others would silently give 0 */
};

/* Takes away an event of the base. */
/* clang-format off */
#define NO_EVENT { "" }
/* clang-format on */

enum smt_mode {
	SMT_UNKNOWN, /* in a request: follow the events. In a result: it does not matter. */
	SMT_OFF,
	SMT_THREAD, /* one thread, whose share of the core is estimated */
	SMT_CORE, /* every count is summed over both threads */
	SMT_THREAD_ANY, /* as SMT_THREAD, for a file that has only the whole core's recovery cycles */
};

#define NR_PENALTIES 3

struct evaluation;

/* Gives NAN for "unknown". It must ask for all of its inputs, whatever their values are. */
typedef double formula_fn(struct evaluation *e);

/* An entry has whatever its base has and it does not replace, from width on. */
struct stalls_model {
	const char *names; /* for --cpu-model, with spaces between */
	const char *title;
	const char *core_type; /* its kind of core in a hybrid part */
	const char *caveat;
	const char *erratum; /* a known cause of impossible counts, and what to do about it */
	bool speculation_by_proxy;
	const struct stalls_model *base;
	unsigned int width; /* slots a cycle */
	struct stalls_event events[NR_ROLES];
	formula_fn *formulas[NR_QUANTITIES];
};

/* Each family's entries, ending in NULL. */
extern const struct stalls_model *const core2_models[];
extern const struct stalls_model *const sandybridge_models[];
extern const struct stalls_model *const icelake_models[];
extern const struct stalls_model *const atom_models[];
extern const struct stalls_model *const zen_models[];
extern const struct stalls_model *const neoverse_models[];

/* Bases: what all models share, and what all top-down models do. */
extern const struct stalls_model common_model, topdown_model;

/* For a CPU with no entry, and for files with the kernel's own topdown-total-slots events. */
extern const struct stalls_model generic_model, kernel_topdown_model;

/* For shares that perf has printed without their counts. It has no formulas for the nodes. */
extern const struct stalls_model printed_model;

/* The entries one by one, and then NULL. Of those for one CPU, the first is preferred. */
const struct stalls_model *model_at(unsigned int index);

/* Whether it is an entry for that core type of that CPU. Either may be NULL for any. */
bool model_is_for(const struct stalls_model *model, const char *cpu_model, const char *core_type);

/* These look through the bases too. NULL or 0 if the model has none. */
const struct stalls_event *model_event_for(const struct stalls_model *model, enum role role);
formula_fn *model_formula(const struct stalls_model *model, enum quantity quantity);
unsigned int model_width(const struct stalls_model *model);

/* For formulas: */

double count_of(struct evaluation *e, enum role role);

/* A term that older tools did not count: 0 if it is absent, which gets a warning. */
double correction(struct evaluation *e, enum role role);

/* Another quantity, from the counts of its own group. */
double value_of(struct evaluation *e, enum quantity quantity);

bool has_event(const struct evaluation *e, enum role role);
double width_of(const struct evaluation *e);
enum smt_mode smt_of(const struct evaluation *e);
double penalty_of(const struct evaluation *e, unsigned int cache);

/* NAN unless @whole is positive. */
double ratio(double part, double whole);

/* Unlike fmin(), this keeps an unknown @value unknown. */
static inline double at_most(double value, double limit)
{
	return value > limit ? limit : value;
}

/* The count of @role over the cycles, and over all their slots. */
double per_cycle(struct evaluation *e, enum role role);
double per_slot(struct evaluation *e, enum role role);

#endif
