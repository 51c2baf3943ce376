/* SPDX-License-Identifier: GPL-2.0 */
/* The user's command: forked early so that it has a pid to measure, and held before its exec. */
#ifndef MEASURE_CHILD_H
#define MEASURE_CHILD_H

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "util/error.h"

#define STATUS_SIGNAL 128

/* Starts zeroed. */
struct child {
	pid_t pid; /* 0 before the fork and once reaped */
	bool held;
	bool has_run; /* its exec succeeded */
	int gate[2]; /* we keep the reading end too, so that a dead child brings no SIGPIPE */
	int news;
	const char *name;
	int status; /* as a shell reports it */
	struct rusage usage;
};

/* Forks @command, as @user unless that is NULL. Returns 0 or -1. */
int child_hold(struct child *child, char **command, const char *user, struct error *error);

/* Lets it exec. Returns 0, or -1 if it could not, and then it exits with 126 or 127. */
int child_release(struct child *child, struct error *error);

/* Collects its status if it has exited. */
void child_reap(struct child *child);

/* Ends a child that is still held, whose status stays 0. */
void child_dismiss(struct child *child);

/* wait()'s @status as a shell reports it. */
int shell_status(int status);

#endif
