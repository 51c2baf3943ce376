/* SPDX-License-Identifier: GPL-2.0 */
/* Reads saved counts: our own JSON and CSV, and `perf stat` output as people paste it. */
#ifndef COUNTS_IMPORT_IMPORT_H
#define COUNTS_IMPORT_IMPORT_H

#include <stddef.h>

#include "counts/table.h"
#include "util/error.h"

#define IMPORT_MAX_BYTES (256U << 20)
#define IMPORT_MAX_LINE 65536U /* other than of JSON */
#define IMPORT_MAX_RUNS 4096U
/* In one run or interval: */
#define IMPORT_MAX_EVENTS 1024U
#define IMPORT_MAX_PARTS 4096U /* CPUs, cores or threads; and cgroups */
#define IMPORT_MAX_COUNTS (1U << 18) /* events times CPUs times cgroups */

/*
 * Gives @consume each interval of @path ("-" is standard input), or else each run, and
 * of those each cgroup. Returns 0, also when @consume ended it early; or -1, and then @consume
 * has had nothing.
 */
int import_counts(const char *path, count_table_fn consume, void *data, struct error *error);

/* The same for @size bytes in memory, which messages call @name. */
int import_text(const char *name, const char *bytes, size_t size, count_table_fn consume,
		void *data, struct error *error);

#endif
