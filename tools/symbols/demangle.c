// SPDX-License-Identifier: GPL-2.0
/* Kept apart, since libiberty has an xcalloc() of its own; these two calls do not link it in. */
#include <libiberty/demangle.h>

#include "symbols/symtab.h"

char *demangle_name(const char *name)
{
	/* Rust first, since its older names are valid C++ too. */
	return rust_demangle(name, DMGL_NO_OPTS) ?: cplus_demangle_v3(name, DMGL_NO_OPTS);
}
