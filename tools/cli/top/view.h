/* SPDX-License-Identifier: GPL-2.0 */
/* The thread of top that reads the recorder's trace and shows it. */
#ifndef CLI_TOP_VIEW_H
#define CLI_TOP_VIEW_H

#include "cli/top/capture.h"
#include "profile/windows.h"

struct view {
	/* What was asked for: */
	uint64_t interval; /* nanoseconds */
	uint64_t rows; /* of a block; 0 for all */
	unsigned int first_keys;
	bool on_screen; /* else blocks are printed */

	/* What keys change: */
	unsigned int keys;
	unsigned int nr_sorts; /* presses of that key so far */
	unsigned int event;
	char task[32]; /* the filter */
	bool typing; /* the filter */
	bool paused;
	bool quit;

	FILE *out; /* of blocks */
	int trace; /* a pipe, which the thread closes */
	int finished; /* an eventfd: the recorder has returned */
	struct capture capture;
	struct windows windows;
	bool has_begun;
	bool unread; /* the output is a pipe that has been closed */
	bool failed;
	struct error error;
};

/* For pthread_create(). It returns once the recorder has finished. */
void *view_run(void *view);

/* The last window, as a block of text or on the screen. */
void view_print(const struct view *view);
void view_draw(const struct view *view);

/* Does what @key, from screen_key(), asks for. */
void view_take_key(struct view *view, int key);

#endif
