/* SPDX-License-Identifier: GPL-2.0 */
/* perf's generic names, and the event that each stands for on each family of cores. */
#ifndef EVENTS_GENERIC_H
#define EVENTS_GENERIC_H

#include "events/known.h"

struct generic_event {
	const char *name;
	unsigned int families;
	uint64_t config;
	uint32_t counters; /* 0 for any */
	const char *caveat; /* where the event is not quite what the name says */
	/* Where no one event counts it, it is the first of these minus the second. */
	const char *difference[2];
};

/* Ends with a NULL name. The first row for a name and a family applies. */
extern const struct generic_event generic_events[];

/* The usual spelling of a generic name, or NULL if @typed is none on any CPU. */
const char *generic_name(const char *typed);

const struct generic_event *generic_by_name(const struct known_model *known, const char *name);
const struct generic_event *generic_by_config(const struct known_model *known, uint64_t config);

/* An event that needs no counter. */
struct software_event {
	const char *name;
	const char *alias;
	enum pmustall_source source; /* to sample it with; 0 if it can only be counted */
	unsigned int perf_config; /* to count it with, unless it is IBS */
	const char *description;
	bool kernel_only;
	bool in_tsc_ticks; /* it is a clock, converted to those */
};

extern const struct software_event software_events[];

const struct software_event *software_by_name(const char *typed);
bool software_is_on(const struct software_event *software, const struct cpu_model *model);

#endif
