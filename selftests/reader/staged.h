/* SPDX-License-Identifier: GPL-2.0 */
/* CPU models with the event lists that the build has staged. */
#ifndef SELFTESTS_STAGED_H
#define SELFTESTS_STAGED_H

#include <stdio.h>
#include <stdlib.h>

#include "events/event_set.h"
#include "events/resolve.h"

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

/* event_set_parse(), for a @set that may be merely zeroed. */
static inline int parse_into(struct event_set *set, struct cpu_model *model, const char *text,
			     struct error *error)
{
	if (!set->model)
		event_set_init(set, model, NULL);
	return event_set_parse(set, text, error);
}

/* The encoding of the one event @text, in any spelling, on @core_type. Returns 0 or -1. */
static inline int event_encode(struct cpu_model *model, unsigned int core_type, const char *text,
			       struct pmustall_encoding *encoding, struct error *error)
{
	enum resolution found = RESOLVE_ABSENT;
	struct meaning meaning = {};
	struct spec_list specs;

	if (spec_list_parse(&specs, text, error))
		return -1;
	if (specs.nr == 1 && resolve_core_types(model, specs.specs, error) >> core_type & 1)
		found = resolve(model, core_type, specs.specs, &meaning, error);
	spec_list_free(&specs);
	if (found == RESOLVE_FAILED)
		return -1;
	if (found == RESOLVE_ABSENT || (meaning.generic && meaning.generic->difference[0]))
		return error_set(error, "%s has no event '%.200s'",
				 core_label(model, core_type).text, text);
	*encoding = meaning.encoding;
	return 0;
}

#endif
