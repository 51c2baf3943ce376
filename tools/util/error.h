/* SPDX-License-Identifier: GPL-2.0 */
/* Failures travel as text from where they are understood to where they are printed. */
#ifndef UTIL_ERROR_H
#define UTIL_ERROR_H

struct error {
	char text[1024];
};

/* Says what went wrong and what to do about it, with no final newline. Returns -1. */
__attribute__((format(printf, 2, 3))) int error_set(struct error *error, const char *format, ...);

#endif
