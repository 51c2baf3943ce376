// SPDX-License-Identifier: GPL-2.0
/* Creates a trace's file, and keeps the previous one. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/output.h"
#include "util/alloc.h"
#include "util/file.h"

/* A trace shows kernel addresses and what other users run. */
#define TRACE_MODE 0600

int record_output_open(struct record_output *output, const char *path, struct error *error)
{
	struct stat status;
	bool is_file = !stat(path, &status) && S_ISREG(status.st_mode);
	int fd;

	if (is_file && status.st_size) {
		output->previous = realpath(path, NULL) ?: xstrdup(path);
		output->temporary = xasprintf("%s.%d", output->previous, getpid());
		if (!lstat(output->temporary, &status)) {
			error_set(error, "%s is in the way; remove it", output->temporary);
			free(output->temporary);
			output->temporary = NULL;
			return -1;
		}
		path = output->temporary;
	}
	fd = file_create(path, TRACE_MODE, error);
	if (fd >= 0 && is_file)
		fchmod(fd, TRACE_MODE);
	return fd;
}

int record_output_commit(struct record_output *output, struct error *error)
{
	char *old;
	int result = 0;

	if (!output->temporary)
		return 0;
	old = xasprintf("%s.old", output->previous);
	if (rename(output->previous, old) || rename(output->temporary, output->previous)) {
		result = error_set(
			error,
			"cannot keep the previous trace as %s: %s; choose another file with -o",
			old, strerror(errno));
	} else {
		free(output->temporary);
		output->temporary = NULL;
	}
	free(old);
	return result;
}

void record_output_free(struct record_output *output)
{
	if (output->temporary)
		unlink(output->temporary);
	free(output->temporary);
	free(output->previous);
}
