/* SPDX-License-Identifier: GPL-2.0 */
/* The file that a recording goes to, which displaces the previous one only once it starts. */
#ifndef RECORD_OUTPUT_H
#define RECORD_OUTPUT_H

#include "util/error.h"

/* Starts zeroed. Both are NULL unless there is a previous file. */
struct record_output {
	char *previous;
	char *temporary;
};

/* Returns a descriptor, of a file with mode 0600 or of whatever else @path is; or -1. */
int record_output_open(struct record_output *output, const char *path, struct error *error);

/* Renames a previous file to PATH.old, and puts the new one in its place. Returns 0 or -1. */
int record_output_commit(struct record_output *output, struct error *error);

/* Removes a new file that has not yet displaced the previous one. */
void record_output_free(struct record_output *output);

#endif
