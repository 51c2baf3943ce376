// SPDX-License-Identifier: GPL-2.0
/* The reader's signal mask. */
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/signals.h"

static const int interruptions[] = { SIGINT, SIGTERM, SIGHUP };

static unsigned int holds;
static sigset_t watched, held, original;
static atomic_int first_read;

void signals_hold(bool has_command)
{
	struct sigaction hangup;

	if (holds++)
		return;
	sigemptyset(&watched);
	sigaddset(&watched, SIGCHLD);
	sigaddset(&watched, SIGCONT);
	for (size_t i = 0; i < ARRAY_SIZE(interruptions); i++)
		sigaddset(&watched, interruptions[i]);
	/* Under nohup, a hangup is not for us. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&watched, SIGHUP);
	held = watched;
	sigaddset(&held, SIGXFSZ);
	if (has_command)
		sigaddset(&held, SIGPIPE);
	sigprocmask(SIG_BLOCK, &held, &original);
}

void signals_release(void)
{
	const struct timespec at_once = { 0 };

	while (holds == 1 && sigtimedwait(&held, NULL, &at_once) > 0)
		continue;
	if (holds == 1) {
		signals_restore_mask();
		first_read = 0;
	}
	holds--;
}

void signals_restore_mask(void)
{
	if (holds)
		sigprocmask(SIG_SETMASK, &original, NULL);
}

int signals_open(void)
{
	return signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
}

bool signals_read(int fd, struct signalfd_siginfo *info)
{
	if (read(fd, info, sizeof(*info)) <= 0)
		return false;
	if (!first_read && info->ssi_signo != SIGCHLD && info->ssi_signo != SIGCONT)
		first_read = (int)info->ssi_signo;
	return true;
}

int signals_interruption(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_SIZE(interruptions); i++)
		if (holds && sigismember(&pending, interruptions[i]))
			return interruptions[i];
	return first_read;
}

int signals_start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
	static const int others[] = { SIGCHLD, SIGCONT, SIGPIPE, SIGXFSZ };
	sigset_t blocked, before;
	int failure;

	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(interruptions); i++)
		sigaddset(&blocked, interruptions[i]);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		sigaddset(&blocked, others[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	failure = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return failure;
}
