/* SPDX-License-Identifier: GPL-2.0 */
/* Reads saved counts: our own JSON and CSV, and `perf stat` output as people paste it. */
#ifndef IMPORT_IMPORT_H
#define IMPORT_IMPORT_H

#include <stddef.h>

#include "counts/table.h"
#include "util/error.h"

#define IMPORT_MAX_BYTES (256U << 20)
#define IMPORT_MAX_LINE 65536U /* other than of JSON */
/* In one run or interval: */
#define IMPORT_MAX_EVENTS 1024U
#define IMPORT_MAX_PARTS 4096U /* CPUs, cores or threads */
#define IMPORT_MAX_COUNTS (1U << 18) /* events times CPUs */

/*
 * Gives @consume each interval of @path ("-" is standard input), or else its one run.
 * Names stay as the file has them. Returns 0, also when @consume ended it early, or -1.
 */
int import_counts(const char *path, count_table_fn consume, void *data, struct error *error);

/* The same for @size bytes in memory, which messages call @name. */
int import_text(const char *name, const char *bytes, size_t size, count_table_fn consume,
		void *data, struct error *error);

#endif
