/* SPDX-License-Identifier: GPL-2.0 */
/* The names that compilers encode, as people wrote them. */
#ifndef SYMBOLS_DEMANGLE_H
#define SYMBOLS_DEMANGLE_H

/* A C++ or Rust @name without its parameters, to be freed; NULL for any other. */
char *demangle_name(const char *name);

#endif
