/* SPDX-License-Identifier: GPL-2.0 */
/* Files that the reader creates, usually as root on someone's behalf. */
#ifndef UTIL_FILE_H
#define UTIL_FILE_H

#include <sys/types.h>

#include "util/error.h"

/*
 * Opens @path for writing, emptied and close-on-exec. A file that this creates has
 * @mode and, under sudo, belongs to the caller. Returns the descriptor or -1.
 */
int file_create(const char *path, mode_t mode, struct error *error);

#endif
