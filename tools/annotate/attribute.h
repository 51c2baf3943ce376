/* SPDX-License-Identifier: GPL-2.0 */
/* Charges each sample to the instructions that can have caused it. docs/skid.md has the methods. */
#ifndef ANNOTATE_ATTRIBUTE_H
#define ANNOTATE_ATTRIBUTE_H

#include <limits.h>

#include "annotate/walk.h"
#include "profile/notes.h"

/* For max_skid: as far back as the trace's measurement of the skid asks. */
#define MEASURED_SKID UINT_MAX

enum method {
	METHOD_IBS,
	METHOD_PEBS,
	METHOD_TIMER,
	METHOD_BRANCH_RECORDS,
	METHOD_CONTROL_FLOW,
	METHOD_ONLY_CANDIDATE,
	METHOD_SPLIT,
	/* These leave the sample unattributed. */
	METHOD_IDLE,
	METHOD_NO_CODE,
	METHOD_NO_PATH,
	NR_METHODS
};

const char *method_name(enum method method);

/* Valid until the next sample. What the fractions leave of 1 is unattributed. */
struct attribution {
	enum method method;
	const struct blame *blames;
	size_t nr;
	bool complete; /* the cause is surely among the blames */
	bool shared; /* other samples get the same blames, which last as long as the attributor */
};

struct attributed_event {
	enum event_kind cause;
	uint64_t by_method[NR_METHODS];
	uint64_t bounded; /* samples whose candidates rest on max_skid */
	uint64_t frozen; /* samples whose branch records end before their IP */
	uint64_t incomplete;
	double unattributed;
};

struct attributor {
	struct samples *samples;
	unsigned int max_skid;
	bool covers_skid; /* a measurement shows that max_skid is enough */
	struct code_cache code;
	struct attributed_event events[PMUSTALL_EVENT_LIMIT];

	struct hash_table remembered;
	struct walk walk;
};

/*
 * Reads @samples once, to learn which code ran, and rewinds them. Free it before closing
 * @samples.
 */
struct attributor *attributor_new(struct samples *samples, unsigned int max_skid);
void attributor_free(struct attributor *attributor);

struct attribution attribute(struct attributor *attributor, const struct sample *sample);

/* Whether attribution says more about @event than where its samples landed. */
bool attribution_is_informative(const struct attributor *attributor, unsigned int event);

/* Says how the samples of @event were attributed, what that assumes, and how to do better. */
void attribution_notes(struct notes *notes, const struct attributor *attributor,
		       unsigned int event);

/* The last of these alone. */
void attribution_remedy(struct notes *notes, const struct attributor *attributor,
			unsigned int event);

#endif
