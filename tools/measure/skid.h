/* SPDX-License-Identifier: GPL-2.0 */
/* How late this machine's counter interrupts are, measured on a known loop. */
#ifndef MEASURE_SKID_H
#define MEASURE_SKID_H

#include "measure/measurement.h"

/* The loop takes too few samples at this period to reach the module's rate limit. */
#define SKID_PERIOD 5003
#define SKID_RING_BYTES (64U << 10)

/* Events between an overflow and its handler. A zeroed one is empty. */
struct overshoots {
	uint64_t *values; /* sorted; the caller frees them */
	unsigned int nr;
};

/*
 * Runs the loop while @measurement samples this thread's user mode at SKID_PERIOD, stops it, and
 * adds to @overshoots unless that is NULL. Returns the number of interrupts.
 */
unsigned int skid_sample(struct measurement *measurement, struct overshoots *overshoots);

/* The largest overshoot of instructions in user mode. samples is 0 if it is unknown. */
struct skid {
	uint64_t most;
	unsigned int samples; /* of the core type that gave fewest */
};

/* Takes the counters for about a millisecond, if they are free. It prints nothing. */
struct session;
struct skid skid_measure(struct session *session);

#endif
