/* SPDX-License-Identifier: GPL-2.0 */
/* The calls that the compiler inlined, from the DWARF of one compilation unit. */
#ifndef SYMBOLS_INLINES_H
#define SYMBOLS_INLINES_H

#include <elfutils/libdw.h>

struct function;
struct inlines;

struct inlined_call {
	Dwarf_Die entry;
	struct inlined_call
		*outer; /* the call whose code makes this one; NULL for a real function's */
	struct function *function; /* the callee, once it has been asked for */
};

struct inlines *inlines_read(Dwarf_Die *unit);
void inlines_free(struct inlines *inlines);

/* The innermost call whose code is at DWARF's @address, or NULL. */
struct inlined_call *inlines_find(const struct inlines *inlines, Dwarf_Addr address);

/* The callee's linkage name, else its plain one, else NULL. */
const char *inlined_callee(struct inlined_call *call);

/* The source file that makes the call, as DWARF spells it, and its *@line; or NULL. */
const char *inlined_call_site(struct inlined_call *call, int *line);

#endif
