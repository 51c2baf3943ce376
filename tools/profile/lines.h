/* SPDX-License-Identifier: GPL-2.0 */
/* The source lines of a few functions. Samples are kept by address, so only those need DWARF. */
#ifndef PROFILE_LINES_H
#define PROFILE_LINES_H

#include "profile/samples.h"

/* A zeroed one is empty. */
struct lines {
	struct hash_table by_function;
};

struct hit_line {
	const char *path; /* as place_line() gives it */
	int number;
	struct tally samples;
};

void lines_add(struct lines *lines, const struct sample *sample);
void lines_clear(struct lines *lines);

/* The *@nr lines of @function with most of @event, at most @most, in the source's order. Free them. */
struct hit_line *lines_hottest(const struct lines *lines, struct function *function,
			       unsigned int event, size_t most, size_t *nr);

#endif
