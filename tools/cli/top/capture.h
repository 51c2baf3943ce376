/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the measured command, and our own messages, off the terminal while top draws on it. */
#ifndef CLI_TOP_CAPTURE_H
#define CLI_TOP_CAPTURE_H

#include <stdbool.h>
#include <stddef.h>

#include "util/error.h"

struct capture {
	int fd; /* gives what is written to the standard streams that were the terminal; or -1 */
	int originals[3]; /* of the standard streams; -1 for one that is left alone */
	char *held;
	size_t size;
	bool dropped; /* the start of what was held */
};

/* Standard input, if it is the terminal, becomes empty. Returns 0 or -1. */
int capture_begin(struct capture *capture, struct error *error);

/* Takes what has been written. Unless it must @hold that, all so far goes to the terminal. */
void capture_read(struct capture *capture, bool hold);

/* The last line that is held, made printable. Free it. */
char *capture_last_line(const struct capture *capture);

/* Puts the streams back, and passes on the rest. */
void capture_end(struct capture *capture);

#endif
