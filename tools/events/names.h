/* SPDX-License-Identifier: GPL-2.0 */
/* Tools disagree on letter case and on '.', ':', '_' and '-'. Here those make no difference. */
#ifndef EVENTS_NAMES_H
#define EVENTS_NAMES_H

#include <stdbool.h>
#include <stddef.h>

bool names_equal(const char *one, const char *other);
bool names_begin_alike(const char *one, const char *other, size_t length);

/* Rewrites @text in lower case, with '_' for every separator. Returns it. */
char *name_fold(char *text);

/* Whether @pattern is part of @text or, if it has wildcards, matches all of it. */
bool name_matches(const char *pattern, const char *text);

/* The names nearest to a mistyped one. Starts zeroed, but for typed. */
struct suggestions {
	const char *typed;
	const char *names[4];
	unsigned int distances[4];
	unsigned int nr;
};

/* Keeps @name, which must outlive @suggestions, if it is near enough. */
void suggestions_offer(struct suggestions *suggestions, const char *name);

/* " Did you mean A, B or C?", or "". Free it. */
char *suggestions_text(const struct suggestions *suggestions);

#endif
