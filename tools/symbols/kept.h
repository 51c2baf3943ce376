/* SPDX-License-Identifier: GPL-2.0 */
/* The functions and variables of files that a trace keeps, for when a file or its symbols have gone. */
#ifndef SYMBOLS_KEPT_H
#define SYMBOLS_KEPT_H

#include "symbols/object.h"

/* Copies @record. One that comes again, after a rewind, is ignored. */
void kept_add(struct objects *objects, const struct trace_function *record);
void kept_add_variable(struct objects *objects, const struct trace_variable *record);

/* Adds what is kept of @object to its symtab, and segments if it has no file. Returns whether any is. */
bool kept_apply(struct object *object);
void kept_apply_variables(struct object *object);

void kept_clear(struct objects *objects);

#endif
