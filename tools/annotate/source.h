/* SPDX-License-Identifier: GPL-2.0 */
/* The text of source lines, from files that are no newer than the code. */
#ifndef ANNOTATE_SOURCE_H
#define ANNOTATE_SOURCE_H

#include "symbols/object.h"

/* The files of one object. Starts zeroed, but for that. */
struct sources {
	const struct object *object;
	char *newer; /* the paths of those that changed after it was built, or NULL */
	struct hash_table by_path;
};

/* A copy of a line without its indentation, or "". @path is from object_source_line(). */
char *source_line(struct sources *sources, const char *path, int number);
void sources_clear(struct sources *sources);

#endif
