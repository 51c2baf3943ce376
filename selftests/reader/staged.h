/* SPDX-License-Identifier: GPL-2.0 */
/* CPU models with the event lists that the build has staged. */
#ifndef SELFTESTS_STAGED_H
#define SELFTESTS_STAGED_H

#include <stdio.h>
#include <stdlib.h>

#include "events/model.h"

#define STAGED_EVENTS TOOLS_DIR "/share/pmustall/pmu-events"

/* Ends the test as failed if the model or the lists are missing. */
static inline struct cpu_model *open_staged(const char *name)
{
	struct error error;
	struct cpu_model *model = cpu_model_open(name, STAGED_EVENTS, &error);

	if (!model) {
		fprintf(stderr, "# %s\n", error.text);
		abort();
	}
	return model;
}

#endif
