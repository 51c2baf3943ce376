/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a trace into a perf.data. */
#ifndef EXPORT_PERF_H
#define EXPORT_PERF_H

#include <stdio.h>

#include "trace/reader.h"

/*
 * Writes all of @reader, opened with TRACE_SYMBOLS_FIRST, to @out: in perf's pipe
 * form if @out cannot seek. The caller checks @out for write errors. Returns 0 or -1.
 */
int export_perf(struct trace_reader *reader, FILE *out, struct error *error);

#endif
