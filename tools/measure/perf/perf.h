/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A measurement through perf events. Its events are planned as the module would plan them, on the
 * counters that others leave. Each slice becomes a perf group, and the reader gives them turns.
 */
#ifndef MEASURE_PERF_PERF_H
#define MEASURE_PERF_PERF_H

#include <pthread.h>
#include <stdatomic.h>

#include "measure/measurement.h"
#include "measure/perf/pmu.h"
#include "measure/sideband.h"
#include "util/hash.h"

#define ALWAYS PMUSTALL_EVERY_SLICE
#define ABSENT 0xfffe

/* Room for events that nobody asked for: slots to lead PERF_METRICS, and one beside each load's. */
#define MOST_MEMBERS (2 * PMUSTALL_EVENT_LIMIT + 1)

/* The groups for one type of core. */
struct perf_plan {
	const struct perf_pmu *pmu; /* NULL for the clock */
	struct pmustall_event members[MOST_MEMBERS];
	unsigned int nr;
	uint16_t slices[MOST_MEMBERS]; /* each member's; or ALWAYS, or ABSENT */
	uint16_t leaders[MOST_MEMBERS]; /* of each member's group */
	unsigned int nr_slices; /* 0 if nothing rotates */
	unsigned int core_type;
};

/* The descriptors for one thread, or for all that runs, in one place. */
struct site {
	int clock; /* a dummy event, which runs whenever the target does */
	int *fds; /* for each member; -1 if it is absent */
};

/* A CPU, or all of them where that is enough. */
struct place {
	int cpu; /* or -1 */
	const struct perf_plan *plan;
	struct site *sites;
	unsigned int nr_sites;
	int heartbeat; /* a dummy event that stops if the CPU goes offline; -1 for tasks */

	/* rotate.c's: */
	uint8_t order[PMUSTALL_EVENT_LIMIT];
	unsigned int turn;
	uint32_t sequence;
	uint64_t slice_began; /* by the wall clock; 0 until the target has run */
	struct perf_reading *before; /* each member's, at the end of its latest slice */
};

struct perf_measurement {
	struct measurement *measurement;
	struct perf_plan *plans[PMUSTALL_MAX_CORE_TYPES];
	struct place *places;
	unsigned int nr_places;
	pthread_mutex_t lock; /* between a stop and a turn */
	atomic_bool running;
	uint32_t invalidations; /* reads that found a CPU missing */

	/* For task targets: */
	struct sideband *sideband;
	struct hash_table execs; /* the tasks that are in the middle of one */

	/* rotate.c's: */
	int timer; /* -1 if nothing rotates, or once the last slices are written */
	uint64_t started, due, last_turn, cost;

	/* samples.c's: */
	struct perf_rings rings;
	struct ring_state *ring_states;
	uint64_t delivered[PMUSTALL_EVENT_LIMIT];
	struct hash_table sources; /* from a perf event's ID to its index and the fields it gives */
	struct hash_table counters; /* from a stream's ID to where it last overflowed */
	struct pmustall_sample *sample; /* the one being passed on */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): @place and @site are declared here */
#define for_each_place(place, perf)                                                            \
	for (struct place *place = (perf)->places; place < (perf)->places + (perf)->nr_places; \
	     place++)
#define for_each_site(site, place) \
	for (struct site *site = (place)->sites; site < (place)->sites + (place)->nr_sites; site++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* machine.c */
int perf_describe(struct machine *machine, struct error *error);

/* Returns -1, having set the refusal and put it in the library's words. */
int perf_refuse(struct measurement *measurement, struct pmustall_refusal refusal,
		struct error *error);

/* The same for the errno @code of perf_event_open(). @event is an index, or -1 for a dummy. */
int perf_refuse_open(struct measurement *measurement, int event, int code, struct error *error);

/* plan.c: for all core types of the target, on the counters that are not taken, less @spare. */
int perf_plan(struct perf_measurement *perf, unsigned int spare, struct error *error);

/* sites.c */
int perf_check_target(struct measurement *measurement, struct error *error);

/* Opens the planned events, switched off. Returns 1 if the kernel finds a group too large. */
int perf_open_sites(struct perf_measurement *perf, struct error *error);
void perf_close_sites(struct perf_measurement *perf);

/* Switches the group of @slice on or off, in all sites of @place. */
void perf_switch_group(const struct place *place, unsigned int slice, bool on);

/* The sum over the sites of @place for a @member, or with -1 for their clocks. */
struct perf_reading perf_read_place(const struct place *place, int member);

/* rotate.c */
void perf_rotation_init(struct perf_measurement *perf, struct place *place);
int perf_rotation_start(struct perf_measurement *perf);

/* Takes a turn if one is due, and passes on the slices that have ended. */
int perf_rotate(struct perf_measurement *perf, pmustall_visit_fn visit, void *data);

/* samples.c */
int perf_samples_open(struct perf_measurement *perf, struct error *error);
void perf_samples_close(struct perf_measurement *perf);

/* Opens @attr as the event @index, which samples. Returns the descriptor or minus an errno. */
int perf_open_sampled(struct perf_measurement *perf, const struct perf_pmu *pmu, unsigned int index,
		      struct perf_event_attr attr, pid_t pid, int cpu, int leader,
		      unsigned long flags);
int perf_drain_samples(struct perf_measurement *perf, pmustall_visit_fn visit, void *data);

/* precise.c */

/* Amends @attr, which has all that an ordinary sample would need. */
void perf_ask_for_precision(const struct perf_pmu *pmu, const struct pmustall_event *event,
			    struct perf_event_attr *attr);

/* @source is a union perf_mem_data_src. The access is unknown if it was none. */
struct pmustall_memory perf_decode_access(uint64_t address, uint64_t weight, uint64_t source);

/* sections.c */
void perf_ask_for_sections(const struct perf_measurement *perf, const struct pmustall_event *event,
			   struct perf_event_attr *attr);

/* @at is at the call chain, or at whatever follows it in a sample of @type. */
void perf_add_sections(const struct perf_measurement *perf, struct pmustall_sample *sample,
		       uint64_t type, uint64_t data_address, const uint64_t *at);

/* Before those. Moves the sample's IP to a section, and puts that of the interrupt in its place. */
void perf_add_precise(struct pmustall_sample *sample, const struct pmustall_event *event,
		      uint64_t type, uint16_t misc, const uint64_t *chain);

#endif
