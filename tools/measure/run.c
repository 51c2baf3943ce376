// SPDX-License-Identifier: GPL-2.0
/* The loop of a running session: records, intervals, signals and the command's end. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "measure/private.h"
#include "util/alloc.h"

#define MILLISECOND 1000000ULL
#define NEVER UINT64_MAX

/* How long an interrupted command is still measured while it winds up. */
#define GRACE (1000 * MILLISECOND)

/* Without events of ours, the module does not tell us when a task has gone. */
#define LIVENESS_POLL (100 * MILLISECOND)

enum {
	WATCH_SIGNALS,
	WATCH_DEVICE,
	WATCH_HOOKS,
};

struct loop {
	struct session *session;
	const struct session_hooks *hooks;
	struct error *error;
	struct pollfd *watches;
	uint64_t next_interval;
	uint64_t deadline;
	bool task_gone;
};

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static void take_notice(struct session *session, const struct pmustall_notice *notice)
{
	if (notice->kind != PMUSTALL_NOTICE_UNFOLLOWED || session->unfollowed)
		return;
	session->unfollowed = true;
	session->target->note(
		"task %u ran a set-user-ID or unreadable program, and is not measured from there on; -a would include it",
		notice->tid);
}

static int visit(const struct pmustall_record *record, void *data)
{
	struct loop *loop = data;
	const struct session_hooks *hooks = loop->hooks;

	if (record->type == PMUSTALL_RECORD_NOTICE)
		take_notice(loop->session, (const void *)record);
	return hooks->record && hooks->record(hooks->data, record, loop->error);
}

static int drain(struct loop *loop)
{
	const struct session_hooks *hooks = loop->hooks;
	int result = pmustall_drain(loop->session->handle, visit, loop);

	if (result < 0)
		return error_set(loop->error, "cannot read the module's records: %s",
				 strerror(-result));
	if (result)
		return -1;
	return hooks->drained ? hooks->drained(hooks->data, loop->error) : 0;
}

static void read_signals(struct loop *loop)
{
	struct child *child = &loop->session->private->child;
	struct signalfd_siginfo info;

	while (read(loop->watches[WATCH_SIGNALS].fd, &info, sizeof(info)) > 0) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		/* What comes from the terminal has reached the command too. */
		if (child->pid && info.ssi_code != SI_KERNEL)
			kill(child->pid, (int)info.ssi_signo);
		loop->session->interrupted = true;
		loop->deadline = earlier(loop->deadline, session_now() + (child->pid ? GRACE : 0));
	}
	child_reap(child, false);
}

static bool is_over(const struct loop *loop)
{
	const struct session *session = loop->session;

	if (loop->deadline != NEVER && session_now() >= loop->deadline)
		return true;
	if (session->target->command)
		return !session->private->child.pid;
	if (session->pid && !session->config.nr_events)
		return kill(session->pid, 0) && errno == ESRCH;
	return loop->task_gone;
}

static int wait_for_work(struct loop *loop)
{
	const struct session *session = loop->session;
	unsigned int nr = WATCH_HOOKS + loop->hooks->nr_fds;
	uint64_t now = session_now(), until = earlier(loop->next_interval, loop->deadline);
	struct timespec timeout = { 0 };

	if (!session->config.nr_events && !session->target->command)
		until = earlier(until, now + LIVENESS_POLL);
	if (until > now) {
		timeout.tv_sec = (time_t)((until - now) / (1000 * MILLISECOND));
		timeout.tv_nsec = (long)((until - now) % (1000 * MILLISECOND));
	}
	if (ppoll(loop->watches, nr, until == NEVER ? NULL : &timeout, NULL) < 0 && errno != EINTR)
		return error_set(loop->error, "cannot wait for records: %s", strerror(errno));
	if (loop->watches[WATCH_SIGNALS].revents)
		read_signals(loop);
	loop->task_gone |= !!(loop->watches[WATCH_DEVICE].revents & POLLHUP);
	/* A descriptor that has hung up would wake us for ever. */
	for (unsigned int i = WATCH_DEVICE; i < nr; i++)
		if (loop->watches[i].revents & (POLLHUP | POLLERR | POLLNVAL))
			loop->watches[i].fd = -1;
	return 0;
}

static int tick(struct loop *loop)
{
	const struct session_hooks *hooks = loop->hooks;
	uint64_t length = hooks->interval_ms * MILLISECOND, now = session_now();

	if (!length || now < loop->next_interval)
		return 0;
	/* Stay on the grid, and skip the ticks that we were too late for. */
	loop->next_interval += ((now - loop->next_interval) / length + 1) * length;
	return hooks->interval ? hooks->interval(hooks->data, loop->error) : 0;
}

static int measure(struct loop *loop)
{
	struct session *session = loop->session;
	struct child *child = &session->private->child;

	if (session->config.flags & PMUSTALL_CONFIG_ON_EXEC)
		session->start_time = session_now();
	if (loop->hooks->interval_ms)
		loop->next_interval = session->start_time + loop->hooks->interval_ms * MILLISECOND;
	if (child->held && child_release(child, loop->error))
		return -1;
	child_reap(child, false);
	while (!is_over(loop)) {
		if (wait_for_work(loop))
			return -1;
		if (!is_over(loop) && (drain(loop) || tick(loop)))
			return -1;
	}
	return 0;
}

static int open_signals(sigset_t *previous)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	/* Under nohup, a hangup is not for us. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, previous);
	return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static uint64_t nanoseconds(struct timeval time)
{
	return time.tv_sec * 1000000000ULL + time.tv_usec * 1000ULL;
}

static int measure_and_stop(struct loop *loop)
{
	struct session *session = loop->session;
	const struct child *child = &session->private->child;
	int result = measure(loop);

	session->end_time = session_now();
	if (loop->hooks->stopping)
		loop->hooks->stopping(loop->hooks->data);
	session_stop(session);
	result = result ?: drain(loop);
	read_signals(loop);
	session->exit_status = child->status;
	session->user_time = nanoseconds(child->usage.ru_utime);
	session->system_time = nanoseconds(child->usage.ru_stime);
	return result;
}

int session_run(struct session *session, const struct session_hooks *hooks, struct error *error)
{
	struct loop loop = {
		.session = session,
		.hooks = hooks,
		.error = error,
		.watches = xcalloc(WATCH_HOOKS + hooks->nr_fds, sizeof(*loop.watches)),
		.next_interval = NEVER,
		.deadline = NEVER,
	};
	sigset_t previous;
	int signals = open_signals(&previous), result;

	loop.watches[WATCH_SIGNALS].fd = signals;
	loop.watches[WATCH_DEVICE].fd = session->private->started ? pmustall_fd(session->handle) :
								    -1;
	for (unsigned int i = 0; i < hooks->nr_fds; i++)
		loop.watches[WATCH_HOOKS + i].fd = hooks->fds[i];
	for (unsigned int i = 0; i < WATCH_HOOKS + hooks->nr_fds; i++)
		loop.watches[i].events = POLLIN;
	if (signals < 0) {
		result = error_set(error, "cannot watch for signals: %s", strerror(errno));
	} else {
		result = measure_and_stop(&loop);
		close(signals);
	}
	sigprocmask(SIG_SETMASK, &previous, NULL);
	free(loop.watches);
	return result;
}
