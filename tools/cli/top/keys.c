// SPDX-License-Identifier: GPL-2.0
/* What each key does. */
#include <string.h>

#include "cli/top/screen.h"
#include "cli/top/view.h"

/* The sort key goes through those that were asked for, and then these. */
static void sort_by_next(struct view *view)
{
	const unsigned int sorts[] = { view->first_keys, KEY_TASK | KEY_SYMBOL,
				       KEY_SYMBOL,	 KEY_OBJECT,
				       KEY_TASK,	 KEY_TASK | KEY_PID };
	size_t next;

	do
		next = ++view->nr_sorts % ARRAY_SIZE(sorts);
	while (next && sorts[next] == view->first_keys);
	view->keys = sorts[next];
}

static void type_filter(struct view *view, int key)
{
	size_t length = strlen(view->task);

	if (key == '\n') {
		view->typing = false;
	} else if (key == SCREEN_BACKSPACE) {
		/* A character of UTF-8 goes with all its bytes. */
		while (length && (view->task[--length] & 0xc0) == 0x80)
			continue;
		view->task[length] = '\0';
	} else if (key >= ' ' && length + 1 < sizeof(view->task)) {
		view->task[length] = (char)key;
		view->task[length + 1] = '\0';
	}
}

void view_take_key(struct view *view, int key)
{
	if (key == SCREEN_ESCAPE || (key == '/' && !view->typing)) {
		*view->task = '\0';
		view->typing = key == '/';
	} else if (view->typing) {
		type_filter(view, key);
	} else if (key == 's') {
		sort_by_next(view);
	} else if (key == 'e') {
		view->event = (view->event + 1) % view->windows.samples->info->nr_events;
	} else if (key == 'p' || key == ' ') {
		view->paused = !view->paused;
	} else if (key == 'q') {
		view->quit = true;
	}
}
