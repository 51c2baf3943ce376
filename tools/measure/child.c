// SPDX-License-Identifier: GPL-2.0
/* Forking, holding and reaping the user's command. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure/child.h"
#include "util/signals.h"

#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127

/*
 * The pipes carry errno values: 0 for "ready" and for "go". They are close-on-exec, so the end
 * of the news pipe means that the exec succeeded.
 */
static bool send_errno(int pipe_end, int value)
{
	return write(pipe_end, &value, sizeof(value)) == sizeof(value);
}

static int receive_errno(int pipe_end, int if_closed)
{
	int value;

	return read(pipe_end, &value, sizeof(value)) == sizeof(value) ? value : if_closed;
}

static void close_pipes(const struct child *child)
{
	close(child->gate[0]);
	close(child->gate[1]);
	close(child->news);
}

static int become(const struct passwd *user)
{
	if (setenv("HOME", user->pw_dir, 1) || setenv("USER", user->pw_name, 1) ||
	    setenv("LOGNAME", user->pw_name, 1))
		return -1;
	if (initgroups(user->pw_name, user->pw_gid) || setgid(user->pw_gid))
		return -1;
	return setuid(user->pw_uid);
}

__attribute__((noreturn)) static void wait_and_exec(int gate, int news, char **command,
						    const struct passwd *user)
{
	int failure = user && become(user) ? errno : 0;

	send_errno(news, failure);
	if (failure || receive_errno(gate, ECANCELED))
		_exit(EXIT_FAILURE);
	signals_restore_mask();
	execvp(command[0], command);
	failure = errno;
	send_errno(news, failure);
	_exit(failure == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

int child_hold(struct child *child, char **command, const char *user, struct error *error)
{
	const struct passwd *account = user ? getpwnam(user) : NULL;
	int gate[2], news[2], failure;
	pid_t pid;

	if (user && !account)
		return error_set(error, "there is no user '%s'; --user takes a login name", user);
	/* If our parent left it ignored, the command's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	if (pipe2(gate, O_CLOEXEC) || pipe2(news, O_CLOEXEC))
		return error_set(error, "cannot start %s: %s", command[0], strerror(errno));
	pid = fork();
	if (!pid) {
		close(gate[1]);
		wait_and_exec(gate[0], news[1], command, account);
	}
	failure = pid < 0 ? errno : 0;
	close(news[1]);
	*child =
		(struct child){ .gate = { gate[0], gate[1] }, .news = news[0], .name = command[0] };
	if (failure) {
		close_pipes(child);
		return error_set(error, "cannot start %s: %s", command[0], strerror(failure));
	}
	child->pid = pid;
	child->held = true;
	failure = receive_errno(child->news, ESRCH);
	if (failure)
		return error_set(error, "cannot start %s%s: %s", command[0],
				 user ? " as another user, which only root may do" : "",
				 strerror(failure));
	return 0;
}

int child_release(struct child *child, struct error *error)
{
	int failure;

	send_errno(child->gate[1], 0);
	failure = receive_errno(child->news, 0);
	close_pipes(child);
	child->held = false;
	child->has_run = !failure;
	if (!failure)
		return 0;
	return error_set(error, "cannot run %s: %s", child->name,
			 failure == ENOENT ? "command not found" : strerror(failure));
}

int shell_status(int status)
{
	return WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

void child_reap(struct child *child)
{
	int status;

	if (child->pid && wait4(child->pid, &status, WNOHANG, &child->usage) > 0) {
		child->status = shell_status(status);
		child->pid = 0;
	}
}

void child_dismiss(struct child *child)
{
	if (!child->held)
		return;
	close_pipes(child);
	kill(child->pid, SIGKILL);
	waitpid(child->pid, NULL, 0);
}
