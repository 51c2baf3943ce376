/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says about a task, which may have gone at any moment. */
#ifndef RECORD_PROC_H
#define RECORD_PROC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>

struct proc_status {
	pid_t tgid;
	pid_t parent;
	pid_t inner_tgid; /* in the task's own pid namespace */
	uid_t uid; /* the one that owns the files it creates */
};

/* Opens a file of /proc or /sys for reading, close-on-exec. NULL on failure. */
__attribute__((format(printf, 1, 2))) FILE *proc_open(const char *format, ...);

/* Reads all of a short @file, less its last newline, and closes it. Takes NULL. */
bool proc_read_text(FILE *file, char *text, size_t size);

bool proc_read_status(pid_t pid, struct proc_status *status);

/* The threads of @pid or, for 0, all processes, in an array to be freed. */
pid_t *proc_list(pid_t pid, size_t *nr);

/* False too if the task has gone. */
bool proc_has_other_mounts(pid_t pid);

#endif
