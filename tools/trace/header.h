/* SPDX-License-Identifier: GPL-2.0 */
/* The beginning of a trace or of a stream. */
#ifndef TRACE_HEADER_H
#define TRACE_HEADER_H

#include "trace/input.h"

/* Reads up to the first record into a zeroed @info. Returns 0 or -1; free @info either way. */
int trace_read_header(struct trace_bytes *input, struct trace_info *info, struct error *error);
void trace_free_info(struct trace_info *info);

#endif
