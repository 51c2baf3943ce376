/* SPDX-License-Identifier: GPL-2.0 */
/* Creating a file, usually as root on someone's behalf, and reading one. */
#ifndef UTIL_FILE_H
#define UTIL_FILE_H

#include <sys/types.h>

#include "util/error.h"

/*
 * Opens @path for writing, emptied and close-on-exec. A file that this creates has
 * @mode and, under sudo, belongs to the caller. Returns the descriptor or -1.
 */
int file_create(const char *path, mode_t mode, struct error *error);

/*
 * All that is left in @fd, with a NUL after its *@size bytes. Free it. NULL with errno set
 * on failure, which is EFBIG past @limit.
 */
char *file_read_whole(int fd, size_t limit, size_t *size);

/* The start of a file in /proc or /sys, without its newline; all zeroes if it cannot be read. */
struct file_line {
	char text[128];
};

struct file_line file_first_line(const char *path);

#endif
