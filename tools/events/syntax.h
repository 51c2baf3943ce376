/* SPDX-License-Identifier: GPL-2.0 */
/* Takes an event list apart, knowing nothing of any CPU. */
#ifndef EVENTS_SYNTAX_H
#define EVENTS_SYNTAX_H

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

#define MAX_TERMS 16

struct term {
	char name[24];
	uint64_t value;
};

struct event_spec {
	char *text; /* as typed, with its group's modifiers */
	char *pmu; /* "cpu_core" in cpu_core/.../, or NULL */
	char *pfm_pmu; /* "ivb" in ivb::NAME, or NULL */
	char *name; /* with its unit masks; NULL for a raw code, or if terms say it all */
	char *label; /* of name=, or NULL */
	struct term terms[MAX_TERMS]; /* a raw code is the term config */
	unsigned int nr_terms;
	unsigned int group; /* from 1, or 0 */
	bool user, kernel; /* neither means both */
	unsigned int precision; /* the number of p */
	bool most_precise; /* P */
	bool saved; /* it has been counted already, so modifiers that we cannot honour are no error */
};

struct spec_list {
	struct event_spec *specs;
	unsigned int nr;
	unsigned int nr_groups;
};

/* Returns 0, or -1 with @list empty. */
int spec_list_parse(struct spec_list *list, const char *text, struct error *error);
void spec_list_free(struct spec_list *list);

/* One event's name from a file of counts. False if it cannot be parsed. Free @spec either way. */
bool spec_parse_saved(struct event_spec *spec, const char *name);
void spec_free(struct event_spec *spec);

#endif
