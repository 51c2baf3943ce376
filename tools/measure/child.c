// SPDX-License-Identifier: GPL-2.0
/* Forking, holding and reaping the user's command. */
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure/child.h"

#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNAL 128

/* The gate carries errno values: 0 for "ready" and for "go". Its closing tells of the exec. */
static void send_errno(int gate, int value)
{
	send(gate, &value, sizeof(value), MSG_NOSIGNAL);
}

static int receive_errno(int gate, int if_closed)
{
	int value;

	return recv(gate, &value, sizeof(value), 0) == sizeof(value) ? value : if_closed;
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

__attribute__((noreturn)) static void wait_and_exec(int gate, char **command,
						    const struct passwd *user)
{
	int failure = user && become(user) ? errno : 0;

	send_errno(gate, failure);
	if (failure || receive_errno(gate, ECANCELED))
		_exit(EXIT_FAILURE);
	execvp(command[0], command);
	failure = errno;
	send_errno(gate, failure);
	_exit(failure == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

int child_hold(struct child *child, char **command, const char *user, int device,
	       struct error *error)
{
	const struct passwd *account = user ? getpwnam(user) : NULL;
	int ends[2], failure;
	pid_t pid;

	if (user && !account)
		return error_set(error, "there is no user '%s'; --user takes a login name", user);
	/* If our parent left it ignored, the command's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_set(error, "cannot start %s: %s", command[0], strerror(errno));
	pid = fork();
	if (!pid) {
		close(device);
		close(ends[0]);
		wait_and_exec(ends[1], command, account);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return error_set(error, "cannot start %s: %s", command[0], strerror(errno));
	}
	*child = (struct child){ .pid = pid, .held = true, .gate = ends[0], .name = command[0] };
	failure = receive_errno(child->gate, ESRCH);
	if (failure)
		return error_set(error, "cannot start %s%s: %s", command[0],
				 user ? " as another user, which only root may do" : "",
				 strerror(failure));
	return 0;
}

int child_release(struct child *child, struct error *error)
{
	int failure;

	send_errno(child->gate, 0);
	failure = receive_errno(child->gate, 0);
	close(child->gate);
	child->held = false;
	if (!failure)
		return 0;
	child_reap(child, true);
	return error_set(error, "cannot run %s: %s", child->name,
			 failure == ENOENT ? "command not found" : strerror(failure));
}

bool child_reap(struct child *child, bool block)
{
	int status;

	if (child->pid && wait4(child->pid, &status, block ? 0 : WNOHANG, &child->usage) > 0) {
		child->status = WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) :
						      WEXITSTATUS(status);
		child->pid = 0;
	}
	return !child->pid;
}

void child_dismiss(struct child *child)
{
	if (!child->pid)
		return;
	if (child->held)
		close(child->gate);
	kill(child->pid, child->held ? SIGKILL : SIGTERM);
	child_reap(child, true);
	child->status = 0;
}
