/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a model's vendor files, in the layout of Linux's pmu-events or of intel/perfmon. */
#ifndef EVENTS_MAPFILE_H
#define EVENTS_MAPFILE_H

#include <stdbool.h>

#include "util/error.h"

struct event_files {
	char *root; /* the directory of mapfile.csv, where Arm's shared definitions are */
	char *path; /* a directory of files, or one file */
	char *key; /* the first column of the row */
	char *source; /* for people: "Linux 6.12.57 pmu-events, haswell v35" */
	bool hybrid; /* the row is for one core type alone */
	bool staged; /* it is not from the user's directory */
};

/* Refuses a user's directory that is in neither layout. */
int events_dir_check(const char *events_dir, struct error *error);

/* Where the lists that came with the reader are, or NULL. Free it. */
char *find_staged_dir(void);

/*
 * Searches @events_dir, which may be NULL, and then the staged data for the CPU @key,
 * which may be "", or else for the model @name. Returns 1 if found, 0 if not, or -1.
 */
int event_files_find(struct event_files *files, const char *events_dir, const char *key,
		     const char *name, const char *core_type, struct error *error);
void event_files_free(struct event_files *files);

/* The text of one such file, which is zstd if @path ends in ".zst", or NULL. Free it. */
char *slurp(const char *path, struct error *error);

#endif
