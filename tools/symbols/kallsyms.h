/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's symbols, which a reboot would take away. */
#ifndef SYMBOLS_KALLSYMS_H
#define SYMBOLS_KALLSYMS_H

#include <stdio.h>

#include "symbols/hits.h"
#include "trace/writer.h"

/*
 * Writes the functions of @file that were hit, and maps of the kernel and of the
 * modules that they lie in. Returns false if the file hides its addresses.
 */
bool kallsyms_write_symbols(FILE *file, const struct hits *hits, struct trace_writer *writer);

#endif
