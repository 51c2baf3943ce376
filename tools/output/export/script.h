/* SPDX-License-Identifier: GPL-2.0 */
/* Samples as perf script prints them, for the tools that import that. */
#ifndef EXPORT_SCRIPT_H
#define EXPORT_SCRIPT_H

#include <stdio.h>

#include "profile/samples.h"

/* Starts zeroed, but for the first two. */
struct script {
	FILE *out;
	bool virtual_time; /* a thread's clock advances only by its samples' periods */
	struct hash_table clocks; /* by thread and event */
	struct hash_table texts; /* of tasks, events, functions and objects, as they are printed */
};

void script_print(struct script *script, struct samples *samples, const struct sample *sample);
void script_clear(struct script *script);

#endif
