/* SPDX-License-Identifier: GPL-2.0 */
/* C++ and Rust names as people write them. */
#ifndef SYMBOLS_DEMANGLE_H
#define SYMBOLS_DEMANGLE_H

#include <stdbool.h>

/* To be freed; NULL if @name is not mangled. @in_full adds the parameters, or Rust's hash. */
char *demangle_name(const char *name, bool in_full);

/* Which of the compiler's versions of a constructor or destructor @name is; "" for the usual. */
const char *demangle_variant(const char *name);

#endif
