/* SPDX-License-Identifier: GPL-2.0 */
/* Reading files, and remembering which, so that no output overwrites one. */
#ifndef UTIL_FILE_H
#define UTIL_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>

static inline bool file_is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* file_read_whole() and file_open_regular() note their files themselves. */
void file_note_input(const struct stat *file);
bool file_is_input(const struct stat *file);

/*
 * All that is left in @fd, with a NUL after its *@size bytes. Free it. NULL with errno set
 * on failure, which is EFBIG past @limit.
 */
char *file_read_whole(int fd, size_t limit, size_t *size);

/* Turns the byte-order mark, with which some editors begin UTF-8, into spaces. */
static inline void file_blank_mark(char *text)
{
	if (!strncmp(text, "\ufeff", 3))
		memset(text, ' ', 3);
}

/*
 * For paths that a trace or a measured task chose, and that root then opens. Opens @path for
 * reading, close-on-exec, if it is a regular file. Else -1, with errno.
 */
int file_open_regular(const char *path);

/* A descriptor of a copy of @bytes, or -1. */
int file_from_bytes(const void *bytes, size_t size);

#endif
