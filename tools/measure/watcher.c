// SPDX-License-Identifier: GPL-2.0
/* Watches the target and the signals, during a measurement and after it. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "measure/watcher.h"
#include "util/alloc.h"
#include "util/procfs.h"
#include "util/signals.h"

/* Without events in the module, nothing tells us when the target has gone. */
#define LIVENESS_POLL_MS 50

/* After a signal, output that takes nothing for this long is given up. */
#define STALL_SECONDS 5

enum {
	WATCH_SIGNALS,
	WATCH_REQUESTS,
	WATCH_MEASUREMENTS,
};

struct watcher {
	struct session *session;
	struct session_hooks hooks;
	pthread_t thread;
	struct pollfd *watches;
	unsigned int nr_watches;
	unsigned int nr_hung_up; /* of the watched measurements */
	int ended; /* an eventfd, like the requests */
	atomic_bool must_end, has_ended, must_close;
	struct ending ending;
	bool continued; /* the last wait brought SIGCONT */

	clockid_t main_clock;
	struct timespec main_time;
	unsigned int stalled_seconds;
};

/* What a script starts with & ignores SIGINT, so `kill -INT $!` would never end its `sleep`. */
static bool inherited_ignored_sigint(pid_t command)
{
	struct proc_status status;
	struct sigaction ours;

	return !sigaction(SIGINT, NULL, &ours) && ours.sa_handler == SIG_IGN &&
	       proc_read_status(command, &status) && status.ignored_signals >> (SIGINT - 1) & 1;
}

static void pass_on(struct watcher *watcher, const struct signalfd_siginfo *info)
{
	int number = (int)info->ssi_signo;
	bool to_group = witness_saw(&watcher->session->witness, number) ||
			(number == SIGINT && info->ssi_code == SI_KERNEL);

	if (!to_group && number == SIGINT && inherited_ignored_sigint(watcher->session->child.pid))
		number = SIGTERM;
	if (!to_group || getpgid(watcher->session->child.pid) != getpgrp())
		kill(watcher->session->child.pid, number);
}

/* Returns whether the time ran out. */
static bool wait_for_news(struct watcher *watcher, int timeout_ms)
{
	int ready = poll(watcher->watches, watcher->nr_watches, timeout_ms);
	struct signalfd_siginfo info;
	eventfd_t requests;

	eventfd_read(watcher->watches[WATCH_REQUESTS].fd, &requests);
	watcher->continued = false;
	while (signals_read(watcher->watches[WATCH_SIGNALS].fd, &info)) {
		if (info.ssi_signo == SIGCONT)
			watcher->continued = true;
		else if (info.ssi_signo != SIGCHLD && watcher->session->child.pid)
			pass_on(watcher, &info);
	}
	for (unsigned int i = WATCH_MEASUREMENTS; i < watcher->nr_watches; i++) {
		if (watcher->watches[i].revents) {
			watcher->watches[i].fd = -1;
			watcher->nr_hung_up++;
		}
	}
	child_reap(&watcher->session->child);
	return !ready;
}

static bool must_poll_target(const struct watcher *watcher)
{
	return watcher->session->target.kind != PMUSTALL_TARGET_CPUS &&
	       !watcher->session->options->command && watcher->nr_watches == WATCH_MEASUREMENTS;
}

static bool is_over(const struct watcher *watcher)
{
	const struct session *session = watcher->session;

	if (watcher->must_end)
		return true;
	if (session->options->command)
		return !watcher->session->child.pid;
	if (signals_interruption())
		return true;
	if (must_poll_target(watcher))
		return target_has_gone(&session->target);
	return watcher->nr_hung_up &&
	       WATCH_MEASUREMENTS + watcher->nr_hung_up == watcher->nr_watches;
}

static void end_measurement(struct watcher *watcher)
{
	/* Stopping takes milliseconds, and no interval may begin in them. */
	watcher->must_end = true;
	eventfd_write(watcher->ended, 1);
	if (watcher->hooks.stopping)
		watcher->hooks.stopping(watcher->hooks.data);
	watcher->ending = (struct ending){
		.time = session_now(),
		.interrupted = signals_interruption(),
		.overslept = watcher->continued,
		.command_runs = watcher->session->child.pid,
		.status = watcher->session->child.status,
		.usage = watcher->session->child.usage,
	};
	session_stop(watcher->session);
	watcher->nr_watches = WATCH_MEASUREMENTS;
	watcher->has_ended = true;
	eventfd_write(watcher->ended, 1);
}

/* A slow consumer wakes the main thread now and then, and a slow disk leaves it in state D. */
static bool main_thread_has_slept(struct watcher *watcher)
{
	struct timespec before = watcher->main_time;
	struct proc_status status;

	clock_gettime(watcher->main_clock, &watcher->main_time);
	return !memcmp(&before, &watcher->main_time, sizeof(before)) &&
	       (!proc_read_status(getpid(), &status) || status.state == 'S');
}

static void give_up_if_stalled(struct watcher *watcher)
{
	struct pollfd messages = { .fd = STDERR_FILENO, .events = POLLOUT };

	watcher->stalled_seconds = main_thread_has_slept(watcher) ? watcher->stalled_seconds + 1 :
								    0;
	if (watcher->stalled_seconds < STALL_SECONDS)
		return;
	if (poll(&messages, 1, 0) > 0 && !ftrylockfile(stderr))
		notes_add(watcher->session->options->notes, NOTE_PROGRESS, "output-stalled",
			  "nothing has read the output for %d seconds, so it ends here, incomplete",
			  STALL_SECONDS);
	witness_stop(&watcher->session->witness);
	_exit(watcher->session->child.status ?: STATUS_SIGNAL + signals_interruption());
}

static void *watch(void *data)
{
	struct watcher *watcher = data;

	while (!is_over(watcher))
		wait_for_news(watcher, must_poll_target(watcher) ? LIVENESS_POLL_MS : -1);
	end_measurement(watcher);
	while (watcher->session->child.pid || !watcher->must_close)
		if (wait_for_news(watcher, signals_interruption() && !watcher->session->child.pid ?
						   1000 :
						   -1))
			give_up_if_stalled(watcher);
	return NULL;
}

static void free_watcher(struct watcher *watcher)
{
	close(watcher->watches[WATCH_SIGNALS].fd);
	close(watcher->watches[WATCH_REQUESTS].fd);
	close(watcher->ended);
	free(watcher->watches);
	free(watcher);
	signals_release();
}

struct watcher *watcher_start(struct session *session, const struct session_hooks *hooks,
			      struct error *error)
{
	struct watcher *watcher = xcalloc(1, sizeof(*watcher));
	struct pollfd *watches =
		xcalloc(WATCH_MEASUREMENTS + session->nr_measurements, sizeof(*watches));
	int failure;

	signals_hold(session->options->command);
	watcher->session = session;
	watcher->hooks = *hooks;
	watcher->watches = watches;
	watcher->nr_watches = WATCH_MEASUREMENTS;
	watches[WATCH_SIGNALS] = (struct pollfd){ .fd = signals_open(), .events = POLLIN };
	watches[WATCH_REQUESTS] =
		(struct pollfd){ .fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), .events = POLLIN };
	for_each_measurement(measurement, session)
		if (measurement->private && session->ops->hangs_up && !session->options->command)
			watches[watcher->nr_watches++].fd = measurement->fd;
	watcher->ended = eventfd(0, EFD_CLOEXEC);
	pthread_getcpuclockid(pthread_self(), &watcher->main_clock);
	if (watches[WATCH_SIGNALS].fd < 0 || watches[WATCH_REQUESTS].fd < 0 || watcher->ended < 0)
		failure = errno;
	else
		failure = pthread_create(&watcher->thread, NULL, watch, watcher);
	if (!failure)
		return watcher;
	error_set(error, "cannot watch for signals: %s; raise the limits of ulimit",
		  strerror(failure));
	free_watcher(watcher);
	return NULL;
}

int watcher_fd(const struct watcher *watcher)
{
	return watcher->ended;
}

bool watcher_is_ending(const struct watcher *watcher)
{
	return watcher->must_end;
}

const struct ending *watcher_end(struct watcher *watcher)
{
	eventfd_t ended;

	watcher->must_end = true;
	eventfd_write(watcher->watches[WATCH_REQUESTS].fd, 1);
	while (!watcher->has_ended)
		eventfd_read(watcher->ended, &ended);
	return &watcher->ending;
}

void watcher_close(struct watcher *watcher)
{
	if (watcher->ending.command_runs && watcher->session->child.has_run)
		notes_add(watcher->session->options->notes, NOTE_PROGRESS, "waiting",
			  "the measurement has ended; waiting for %s to exit",
			  watcher->session->child.name);
	watcher->must_close = true;
	eventfd_write(watcher->watches[WATCH_REQUESTS].fd, 1);
	pthread_join(watcher->thread, NULL);
	free_watcher(watcher);
}
