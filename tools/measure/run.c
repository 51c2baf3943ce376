// SPDX-License-Identifier: GPL-2.0
/* The loop of a running session: records and intervals, until the watcher ends it. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "measure/watcher.h"
#include "util/alloc.h"

#define MILLISECOND 1000000ULL

/* The hooks' descriptor wakes us once a millisecond at most, after a burst of this many times. */
#define WAKE_BURST 8

struct loop {
	struct session *session;
	const struct session_hooks *hooks;
	struct error *error;
	struct pollfd
		*watches; /* the watcher's, and then those that only wake us; the hooks' is last */
	unsigned int nr_watches;
	uint64_t next_interval;
	uint64_t next_wake; /* the hooks' descriptor is not watched before then */
	unsigned int from; /* the measurement that is being drained */
};

static int visit(const struct pmustall_record *record, void *data)
{
	const struct pmustall_notice *notice = (const void *)record;
	const struct loop *loop = data;

	if (record->type == PMUSTALL_RECORD_NOTICE && notice->kind == PMUSTALL_NOTICE_TARGET_GONE)
		loop->session->target_gone = MAX(loop->session->target_gone, record->time);
	return loop->hooks->record(loop->hooks->data, loop->from, record, loop->error);
}

static size_t skim(const void *records, size_t size, void *data)
{
	const struct loop *loop = data;

	return loop->hooks->skim(records, size, loop->hooks->data);
}

int session_drain(struct session *session, const struct session_hooks *hooks, struct error *error)
{
	struct loop loop = { session, hooks, error };

	for (; loop.from < session->nr_measurements; loop.from++)
		if (session->measurements[loop.from].private &&
		    session->ops->drain(&session->measurements[loop.from],
					hooks->skim ? skim : NULL, visit, &loop, error))
			return -1;
	return hooks->drained(hooks->data, error);
}

static int wait_for_work(struct loop *loop)
{
	uint64_t now = session_now(),
		 until = loop->hooks->interval_ms ? loop->next_interval : UINT64_MAX;
	bool resting = now < loop->next_wake;
	unsigned int nr = loop->nr_watches - resting;
	uint64_t left = MAX(resting ? MIN(until, loop->next_wake) : until, now) - now;
	const struct timespec timeout = {
		.tv_sec = (time_t)(left / (1000 * MILLISECOND)),
		.tv_nsec = (long)(left % (1000 * MILLISECOND)),
	};

	if (ppoll(loop->watches, nr, loop->hooks->interval_ms || resting ? &timeout : NULL, NULL) <
		    0 &&
	    errno != EINTR)
		return error_set(loop->error, "cannot wait for records: %s", strerror(errno));
	if (!resting && loop->watches[nr - 1].revents)
		loop->next_wake = MAX(loop->next_wake + WAKE_BURST * MILLISECOND, session_now()) -
				  (WAKE_BURST - 1) * MILLISECOND;
	/* A descriptor that has hung up would wake us for ever. */
	for (unsigned int i = 1; i < nr; i++)
		if (loop->watches[i].revents & (POLLHUP | POLLERR | POLLNVAL))
			loop->watches[i].fd = -1;
	return 0;
}

static int tick(struct loop *loop)
{
	const struct session_hooks *hooks = loop->hooks;
	uint64_t length = hooks->interval_ms * MILLISECOND, now = session_now();

	if (!length || now < loop->next_interval || watcher_is_ending(loop->session->watcher))
		return 0;
	/* Stay on the grid, and skip the ticks that we were too late for. */
	loop->next_interval += ((now - loop->next_interval) / length + 1) * length;
	return hooks->interval(hooks->data, loop->error);
}

static int measure(struct loop *loop)
{
	struct session *session = loop->session;
	const struct session_hooks *hooks = loop->hooks;
	struct child *child = &session->child;

	if (target_is_command(&session->target))
		session->start_time = session_now();
	loop->next_interval = session->start_time + hooks->interval_ms * MILLISECOND;
	if ((child->held && child_release(child, loop->error)) ||
	    (hooks->started && hooks->started(hooks->data, loop->error)))
		return -1;
	while (!wait_for_work(loop)) {
		if (loop->watches->revents)
			return 0;
		if (session_drain(session, hooks, loop->error) || tick(loop))
			break;
	}
	return -1;
}

static uint64_t nanoseconds(struct timeval time)
{
	return time.tv_sec * 1000000000ULL + time.tv_usec * 1000ULL;
}

static void take_ending(struct session *session, const struct ending *ending)
{
	bool is_command = target_is_command(&session->target);
	bool ends_with_target = is_command || (session->target.kind != PMUSTALL_TARGET_CPUS &&
					       !session->options->command);

	session->end_time = ending->time;
	session->interrupted = ending->interrupted;
	session->exit_status = ending->status;
	if (is_command) {
		session->user_time = nanoseconds(ending->usage.ru_utime);
		session->system_time = nanoseconds(ending->usage.ru_stime);
	}
	if (ending->overslept && ends_with_target && session->target_gone)
		session->end_time = MAX(session->target_gone, session->start_time);
	else if (ending->overslept && ends_with_target)
		session->end_unknown = is_command || !ending->interrupted;
}

static void watch(struct loop *loop, int fd)
{
	loop->watches = array_grow(loop->watches, loop->nr_watches, sizeof(*loop->watches));
	loop->watches[loop->nr_watches++] = (struct pollfd){ .fd = fd, .events = POLLIN };
}

int session_run(struct session *session, const struct session_hooks *hooks, struct error *error)
{
	struct loop loop = { .session = session, .hooks = hooks, .error = error };
	const struct ending *ending;
	int result;

	if (hooks->starting && hooks->starting(hooks->data, error))
		return -1;
	session->start_time = session_now();
	session->watcher = watcher_start(session, hooks, error);
	if (!session->watcher)
		return -1;
	watch(&loop, watcher_fd(session->watcher));
	for_each_measurement(measurement, session)
		watch(&loop, measurement->fd);
	watch(&loop, hooks->fd);
	result = measure(&loop);
	ending = watcher_end(session->watcher);
	result = result ?: session_drain(session, hooks, error);
	take_ending(session, ending);
	free(loop.watches);
	return result;
}
