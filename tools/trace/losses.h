/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording lacks, added up from its records. The recorder and the profile both keep one. */
#ifndef TRACE_LOSSES_H
#define TRACE_LOSSES_H

#include <stdint.h>

#include "trace/records.h"
#include "util/notes.h"

/* Starts zeroed. */
struct losses {
	uint64_t
		samples; /* the larger of the next two: a CPU without a ring writes no LOST record */
	uint64_t in_lost_records, in_totals;
	uint64_t others; /* the module's records other than samples */
	uint64_t tasks; /* records of maps and tasks */
	uint64_t throttles;
	uint64_t throttled_time; /* summed over the CPUs */
	uint32_t notices; /* bit n if one of kind n has come */
	uint32_t flags; /* PMUSTALL_COUNT_*, of any event's total */
};

/* Takes any record. */
void losses_add(struct losses *losses, const struct pmustall_record *record);

/* Adds a warning for each kind of loss. @delivered is the number of other samples, or NAN. */
void losses_warn(const struct losses *losses, double delivered, struct notes *notes);

#endif
