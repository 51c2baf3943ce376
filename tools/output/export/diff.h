/* SPDX-License-Identifier: GPL-2.0 */
/* The comparison of two traces as a differential flame graph. */
#ifndef EXPORT_DIFF_H
#define EXPORT_DIFF_H

#include <stdio.h>

#include "compare/traces.h"

/* Of the first event. */
void export_diff_svg(FILE *out, const struct trace_pair *pair);

/* Of every event, each with its first @top rows, or all for 0. */
void export_diff_html(FILE *out, const struct trace_pair *pair, size_t top);

#endif
