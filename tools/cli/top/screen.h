/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal that top draws on. There is one, and no signal leaves it changed. */
#ifndef CLI_TOP_SCREEN_H
#define CLI_TOP_SCREEN_H

#include <poll.h>
#include <stdbool.h>

#include "util/text.h"

/* What screen_key() gives beside the bytes that are typed. */
enum {
	SCREEN_NO_KEY = -1,
	SCREEN_REDRAW = -2,
	SCREEN_BACKSPACE = '\177',
	SCREEN_ESCAPE = '\033',
};

enum screen_look {
	LOOK_PLAIN,
	LOOK_BOLD,
	LOOK_DIM,
	LOOK_REVERSE,
};

/*
 * Whether standard output is a terminal that can be drawn on. If so, the screen takes its own
 * descriptors of it and of the keyboard. Call it before there are other threads.
 */
bool screen_prepare(void);

/* That terminal, for text while the screen is closed. */
FILE *screen_terminal(void);

/* From here to screen_close(), the terminal is ours. It may be closed more than once. */
void screen_open(void);
void screen_close(void);
bool screen_is_open(void);

/* Fills in two watches, either of which means that screen_key() has something. */
void screen_watch(struct pollfd watches[2]);

/* After a poll() of those. It also follows a resize, and stops the program for Ctrl-Z. */
int screen_key(const struct pollfd watches[2]);

/* Begins a picture. Its lines are cut at the right edge. */
struct screen_size screen_begin(void);
void screen_line(int row, enum screen_look look, const char *text);
void screen_end(void);

#endif
