/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a name from a part of it, or from a mistyped one. They compare as in names.h. */
#ifndef UTIL_SUGGEST_H
#define UTIL_SUGGEST_H

#include "util/names.h"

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
