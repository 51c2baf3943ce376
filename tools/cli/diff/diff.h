/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of pmustall-read diff. */
#ifndef CLI_DIFF_DIFF_H
#define CLI_DIFF_DIFF_H

#include "compare/comparison.h"
#include "output/printer.h"

/* Of a trace's rows it prints the first @top of each event, or all for 0. */
void diff_print(FILE *out, enum format format, struct comparison *comparison, size_t top);

#endif
