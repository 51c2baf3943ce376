// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/top/capture.h"
#include "util/alloc.h"
#include "util/text.h"

/* More than a terminal would let one scroll back to. At least half of it is always held. */
#define HELD_BYTES (2 << 20)
#define LONGEST_LINE 1024

int capture_begin(struct capture *capture, struct error *error)
{
	int ends[2], empty = open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (empty < 0 || pipe2(ends, O_CLOEXEC))
		return error_set(error, "cannot take over the terminal: %s", strerror(errno));
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	*capture = (struct capture){ ends[0], .held = xcalloc(HELD_BYTES, 1) };
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		capture->originals[fd] = isatty(fd) ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
		if (capture->originals[fd] >= 0)
			dup2(fd == STDIN_FILENO ? empty : ends[1], fd);
	}
	close(empty);
	close(ends[1]);
	return 0;
}

static void pass_on(struct capture *capture)
{
	int terminal = capture->originals[STDOUT_FILENO];
	ssize_t written = 1;

	if (capture->dropped)
		dprintf(terminal,
			"pmustall-read: the start of the command's output is left out; redirect it to keep all\n");
	for (size_t done = 0; done < capture->size && written > 0; done += written)
		written = write(terminal, capture->held + done, capture->size - done);
	capture->size = 0;
	capture->dropped = false;
}

void capture_read(struct capture *capture, bool hold)
{
	ssize_t got;

	if (capture->fd < 0)
		return;
	if (capture->size > HELD_BYTES / 4 * 3) {
		memmove(capture->held, capture->held + capture->size - HELD_BYTES / 2,
			HELD_BYTES / 2);
		capture->size = HELD_BYTES / 2;
		capture->dropped = true;
	}
	got = read(capture->fd, capture->held + capture->size, HELD_BYTES / 4);
	capture->size += MAX(got, 0);
	if (!hold)
		pass_on(capture);
}

char *capture_last_line(const struct capture *capture)
{
	const char *end = capture->held + capture->size, *start;
	char *line, *printable;

	while (end > capture->held && strchr("\r\n", end[-1]))
		end--;
	for (start = end; start > capture->held && end - start < LONGEST_LINE; start--)
		if (strchr("\r\n", start[-1]))
			break;
	line = allocated(strndup(start, end - start));
	printable = text_printable(line);
	free(line);
	return printable;
}

void capture_end(struct capture *capture)
{
	if (capture->fd < 0)
		return;
	capture_read(capture, false);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (capture->originals[fd] >= 0) {
			dup2(capture->originals[fd], fd);
			close(capture->originals[fd]);
		}
	}
	close(capture->fd);
	free(capture->held);
}
