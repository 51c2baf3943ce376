/* SPDX-License-Identifier: GPL-2.0 */
/* Paths that a trace or a measured task chose, and that root then opens. */
#ifndef UTIL_REGULAR_H
#define UTIL_REGULAR_H

/* Opens @path for reading, close-on-exec, if it is a regular file. Else -1, with errno. */
int file_open_regular(const char *path);

#endif
