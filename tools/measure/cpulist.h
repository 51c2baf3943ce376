/* SPDX-License-Identifier: GPL-2.0 */
/* Lists of CPUs as the kernel and perf write them: "0,2-3". */
#ifndef MEASURE_CPULIST_H
#define MEASURE_CPULIST_H

#include <stdbool.h>

/* Marks the listed CPUs that are below @nr. Returns the highest listed, or -1 for bad syntax. */
int cpulist_parse(const char *text, bool *listed, unsigned int nr);

#endif
