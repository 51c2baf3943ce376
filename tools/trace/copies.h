/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a trace carries. */
#ifndef TRACE_COPIES_H
#define TRACE_COPIES_H

#include "trace/input.h"

struct copy;

/* All zero is empty. */
struct copies {
	struct copy *all;
	size_t nr;
};

/* Walks the rest of @input. Damage stops it quietly: reading the records reports it. */
void copies_index(struct copies *copies, struct trace_bytes *input);

/* A descriptor with the bytes of @object, or -1. @input keeps its position. */
int copies_open(const struct copies *copies, struct trace_bytes *input, uint32_t object);
void copies_clear(struct copies *copies);

#endif
