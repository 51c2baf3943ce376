/* SPDX-License-Identifier: GPL-2.0 */
/* A whole file of counts in few tables: its intervals added up, and its runs averaged. */
#ifndef COUNTS_SERIES_H
#define COUNTS_SERIES_H

#include "counts/repeat.h"
#include "util/error.h"

/* The runs that count one list of events in one cgroup. */
struct series {
	struct count_table *table; /* their mean; its name is the cgroup's, or NULL */
	unsigned int run; /* that is being read */
	struct repeats repeats;
};

/* Starts zeroed. */
struct file_series {
	struct series *all;
	size_t nr;
	struct notes warnings;
};

/* Returns 0, or -1 also if the runs are of different commands. Clear @file either way. */
int series_read(struct file_series *file, const char *path, struct error *error);
void series_clear(struct file_series *file);

#endif
