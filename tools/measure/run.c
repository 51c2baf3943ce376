// SPDX-License-Identifier: GPL-2.0
/* The loop of a running session: records and intervals, until the watcher ends it. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "measure/private.h"
#include "measure/watcher.h"
#include "util/alloc.h"

#define MILLISECOND 1000000ULL

struct loop {
	struct session *session;
	const struct session_hooks *hooks;
	struct error *error;
	struct pollfd *watches; /* the watcher's, and then those that only wake us */
	unsigned int nr_watches;
	uint64_t next_interval;
};

struct pass {
	struct session *session;
	session_record_fn take;
	void *data;
	struct error *error;
	unsigned int from;
};

static int visit(const struct pmustall_record *record, void *data)
{
	const struct pmustall_notice *notice = (const void *)record;
	const struct pass *pass = data;
	uint64_t *target_gone = &pass->session->private->target_gone;

	if (record->type == PMUSTALL_RECORD_NOTICE && notice->kind == PMUSTALL_NOTICE_TARGET_GONE)
		*target_gone = MAX(*target_gone, record->time);
	return pass->take(pass->data, pass->from, record, pass->error);
}

int session_drain(struct session *session, session_record_fn take, void *data, struct error *error)
{
	struct pass pass = { session, take, data, error };

	for (; pass.from < session->nr_measurements; pass.from++)
		if (session->measurements[pass.from].private &&
		    session->ops->drain(&session->measurements[pass.from], visit, &pass, error))
			return -1;
	return 0;
}

static int drain(struct loop *loop)
{
	const struct session_hooks *hooks = loop->hooks;

	return session_drain(loop->session, hooks->record, hooks->data, loop->error) ?:
		       hooks->drained(hooks->data, loop->error);
}

static int wait_for_work(struct loop *loop)
{
	unsigned int nr = loop->nr_watches;
	uint64_t now = session_now(), left = MAX(loop->next_interval, now) - now;
	const struct timespec timeout = {
		.tv_sec = (time_t)(left / (1000 * MILLISECOND)),
		.tv_nsec = (long)(left % (1000 * MILLISECOND)),
	};

	if (ppoll(loop->watches, nr, loop->hooks->interval_ms ? &timeout : NULL, NULL) < 0 &&
	    errno != EINTR)
		return error_set(loop->error, "cannot wait for records: %s", strerror(errno));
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

	if (!length || now < loop->next_interval ||
	    watcher_is_ending(loop->session->private->watcher))
		return 0;
	/* Stay on the grid, and skip the ticks that we were too late for. */
	loop->next_interval += ((now - loop->next_interval) / length + 1) * length;
	return hooks->interval(hooks->data, loop->error);
}

static int measure(struct loop *loop)
{
	struct session *session = loop->session;
	const struct session_hooks *hooks = loop->hooks;
	struct child *child = &session->private->child;

	if (target_is_command(&session->target))
		session->start_time = session_now();
	loop->next_interval = session->start_time + hooks->interval_ms * MILLISECOND;
	if ((child->held && child_release(child, loop->error)) ||
	    (hooks->started && hooks->started(hooks->data, loop->error)))
		return -1;
	while (!wait_for_work(loop)) {
		if (loop->watches->revents)
			return 0;
		if (drain(loop) || tick(loop))
			break;
	}
	return -1;
}

static uint64_t nanoseconds(struct timeval time)
{
	return time.tv_sec * 1000000000ULL + time.tv_usec * 1000ULL;
}

static void take_ending(const struct loop *loop, const struct ending *ending)
{
	struct session *session = loop->session;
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
	if (ending->overslept && ends_with_target && session->private->target_gone)
		session->end_time = MAX(session->private->target_gone, session->start_time);
	else if (ending->overslept && ends_with_target)
		session->end_unknown = is_command || !ending->interrupted;
}

static int measure_and_stop(struct loop *loop)
{
	int result = measure(loop);
	const struct ending *ending = watcher_end(loop->session->private->watcher);

	result = result ?: drain(loop);
	take_ending(loop, ending);
	return result;
}

static void watch(struct loop *loop, int fd)
{
	loop->watches = array_grow(loop->watches, loop->nr_watches, sizeof(*loop->watches));
	loop->watches[loop->nr_watches++] = (struct pollfd){ .fd = fd, .events = POLLIN };
}

int session_run(struct session *session, const struct session_hooks *hooks, struct error *error)
{
	struct session_private *private = session->private;
	struct loop loop = { .session = session, .hooks = hooks, .error = error };
	int result;

	if (hooks->starting && hooks->starting(hooks->data, error))
		return -1;
	session->start_time = session_now();
	private->watcher = watcher_start(session, hooks, error);
	if (!private->watcher)
		return -1;
	watch(&loop, watcher_fd(private->watcher));
	for_each_measurement(measurement, session)
		watch(&loop, measurement->fd);
	watch(&loop, hooks->fd);
	result = measure_and_stop(&loop);
	free(loop.watches);
	return result;
}
