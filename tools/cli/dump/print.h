/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a trace, record by record. */
#ifndef CLI_DUMP_PRINT_H
#define CLI_DUMP_PRINT_H

#include <stdio.h>

#include "trace/reader.h"

/* Stops early if @out fails, which is for the caller to report. Returns 0 or -1. */
int dump_print(struct trace_reader *reader, FILE *out, bool json, struct error *error);

#endif
