/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's symbols, which a reboot would take away. */
#ifndef RECORD_KERNEL_H
#define RECORD_KERNEL_H

#include <stdio.h>

#include "record/hits.h"
#include "trace/writer.h"

/*
 * Writes the functions of @kallsyms that were hit, and maps of the kernel and of the
 * modules that they lie in. Returns false if the file hides its addresses.
 */
bool kernel_write_symbols(FILE *kallsyms, const struct hits *hits, struct trace_writer *writer);

#endif
