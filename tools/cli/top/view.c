// SPDX-License-Identifier: GPL-2.0
/* Waits for records, keys and the command's output, and cuts the records into windows. */
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/top/screen.h"
#include "cli/top/view.h"

/* However fast records come, keys are looked for after this many. */
#define RECORDS_PER_TURN 4096

enum {
	WATCH_WANTED,
	WATCH_CAPTURE,
	WATCH_SCREEN,
	NR_WATCHES = WATCH_SCREEN + 2
};

/* Serves the terminal for one poll(), and returns whether @fd has input or has hung up. */
static short serve(struct view *view, int fd, int wait_ms)
{
	struct pollfd watches[NR_WATCHES] = { { fd, POLLIN }, { view->capture.fd, POLLIN } };

	screen_watch(watches + WATCH_SCREEN);
	poll(watches, NR_WATCHES, wait_ms);
	if (watches[WATCH_CAPTURE].revents)
		capture_read(&view->capture, screen_is_open());
	for (int key; !view->quit && (key = screen_key(watches + WATCH_SCREEN)) != SCREEN_NO_KEY;) {
		view_take_key(view, key);
		view_draw(view);
	}
	return watches[WATCH_WANTED].revents;
}

/* This and the next two return -1 if the output takes no more. */
static int print_block(struct view *view)
{
	int result;

	view_print(view);
	result = cli_flush_output(view->out, true);
	view->unread |= result && errno == EPIPE;
	return result;
}

static int end_window(struct view *view, uint64_t end)
{
	windows_turn(&view->windows, end, !view->paused);
	/* The next window's tables may land elsewhere in the heap, and the holes would stay resident. */
	malloc_trim(0);
	if (!view->on_screen)
		return print_block(view);
	view_draw(view);
	return 0;
}

/* All records before @time have been taken. */
static int reach(struct view *view, uint64_t time)
{
	struct window *open = &view->windows.open;

	open->start = open->start ?: time;
	open->end = time > open->end ? time : open->end;
	while (time >= open->start + view->interval)
		if (end_window(view, open->start + view->interval))
			return -1;
	return 0;
}

/* Returns as trace_next() does, and 0 if the output takes no more. */
static int read_records(struct view *view, struct trace_reader *reader)
{
	const struct pmustall_record *record;
	int status = 1;

	for (int i = 0; i < RECORDS_PER_TURN && status == 1; i++) {
		status = trace_next(reader, &record, &view->error);
		if (status == TRACE_NOT_YET && reach(view, trace_horizon(reader)))
			return 0;
		if (status != 1)
			break;
		/* The recorder's own records can be dated before the start and after the end. */
		if (record->type < PMUSTALL_RECORD_USER && reach(view, record->time))
			return 0;
		windows_take(&view->windows, record);
	}
	return status;
}

/* The screen is gone by now, so its last picture is left behind as a block. */
static void print_last(struct view *view)
{
	struct windows *windows = &view->windows;
	bool has_rest = !windows->last.rows ||
			(!view->on_screen && windows->samples->summary.samples);

	if (has_rest)
		windows_turn(windows, windows->open.end, true);
	if (has_rest || view->on_screen)
		print_block(view);
}

static int follow(struct view *view, struct trace_reader *reader)
{
	const struct samples_options options = { .search.live = true };
	struct samples *samples = samples_new(trace_info(reader), &options, &view->error);
	int status;

	view->has_begun = true;
	windows_init(&view->windows, samples, view->first_keys);
	if (view->on_screen) {
		screen_open();
		view_draw(view);
	}
	while ((status = read_records(view, reader)) > 0 && !view->quit)
		serve(view, view->trace, status == TRACE_NOT_YET ? -1 : 0);
	screen_close();
	capture_read(&view->capture, false);
	if (view->quit)
		kill(getpid(), SIGTERM);
	else
		print_last(view);
	windows_clear(&view->windows);
	samples_close(samples);
	return status;
}

void *view_run(void *data)
{
	struct view *view = data;
	struct trace_reader *reader;
	short news;

	/* A recorder that fails before it writes anything says why itself. */
	while (!(news = serve(view, view->trace, -1)))
		continue;
	if (news & POLLIN) {
		reader = trace_open_fd(view->trace, "the measurement", TRACE_NO_WAIT, &view->error);
		view->failed = !reader || follow(view, reader) < 0;
		trace_close(reader);
	} else {
		close(view->trace);
	}
	while (!serve(view, view->finished, -1))
		continue;
	return NULL;
}
