// SPDX-License-Identifier: GPL-2.0
/* The NMI watchdog's pause, its record and its supervising process. */
#include <errno.h>
#include <fcntl.h>
#include <libpmustall.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure/watchdog.h"
#include "util/file.h"

#define RETRY_US 50000

static int write_line(const char *path, int flags, const char *line)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | flags, 0600);
	ssize_t written;

	if (fd < 0)
		return -1;
	written = write(fd, line, strlen(line));
	close(fd);
	return written < 0 ? -1 : 0;
}

bool watchdog_is_on(void)
{
	return *file_first_line(WATCHDOG_SYSCTL).text == '1';
}

/* Anyone else's file would let them switch on a watchdog that the administrator keeps off. */
static bool only_roots(const struct stat *status)
{
	return status->st_uid == 0 && !(status->st_mode & 0022);
}

bool watchdog_is_paused(void)
{
	struct stat status;

	return !lstat(WATCHDOG_RECORD, &status) && S_ISREG(status.st_mode) && only_roots(&status);
}

int watchdog_lock(void)
{
	struct stat status;
	int lock;

	if (geteuid() || (mkdir(WATCHDOG_DIR, 0700) && errno != EEXIST))
		return -1;
	lock = open(WATCHDOG_DIR, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (lock >= 0 && (fstat(lock, &status) || !only_roots(&status) || flock(lock, LOCK_EX))) {
		close(lock);
		return -1;
	}
	return lock;
}

void watchdog_unlock(int lock)
{
	if (lock >= 0)
		close(lock);
}

static bool someone_is_measuring(void)
{
	struct pmustall_info info = { .size = sizeof(info) };
	struct pmustall *handle;

	if (!pmustall_open(&handle))
		pmustall_get_info(handle, &info);
	pmustall_close(handle);
	return info.owner_pid;
}

/* Only a change of the value makes the kernel set the watchdog up again. */
static bool restore(void)
{
	return !write_line(WATCHDOG_SYSCTL, 0, "0\n") && !write_line(WATCHDOG_SYSCTL, 0, "1\n") &&
	       !unlink(WATCHDOG_RECORD);
}

enum outcome {
	NOT_PAUSED,
	RESTORED,
	COUNTERS_BUSY,
	FAILED,
};

static enum outcome try_to_restore(void)
{
	enum outcome outcome;
	int lock;

	if (!watchdog_is_paused())
		return NOT_PAUSED;
	lock = watchdog_lock();
	if (lock < 0)
		return FAILED;
	if (!watchdog_is_paused())
		outcome = NOT_PAUSED;
	else if (someone_is_measuring())
		outcome = COUNTERS_BUSY;
	else
		outcome = restore() ? RESTORED : FAILED;
	watchdog_unlock(lock);
	return outcome;
}

bool watchdog_repair(void)
{
	return try_to_restore() == RESTORED;
}

/* Holds nothing of the reader's: not the device, the lock, the terminal or an output pipe. */
__attribute__((noreturn)) static void supervise(int lifeline)
{
	char byte;

	setsid();
	prctl(PR_SET_NAME, "pmustall-guard");
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	dup2(lifeline, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
		continue;
	/* A dying reader may close the lifeline before the device. */
	while (try_to_restore() == COUNTERS_BUSY)
		usleep(RETRY_US);
	_exit(0);
}

static int start_supervisor(struct watchdog_pause *pause)
{
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	pid = fork();
	if (!pid) {
		close(ends[1]);
		supervise(ends[0]);
	}
	close(ends[0]);
	if (pid < 0) {
		close(ends[1]);
		return -1;
	}
	pause->supervisor = pid;
	pause->lifeline = ends[1];
	return 0;
}

int watchdog_pause(struct watchdog_pause *pause, struct error *error)
{
	if (!pause->supervisor && start_supervisor(pause))
		return error_set(error, "cannot start the NMI watchdog's supervisor: %s",
				 strerror(errno));
	/* The record comes first, so that there is no moment at which a kill goes unrepaired. */
	if (write_line(WATCHDOG_RECORD, O_CREAT | O_TRUNC, "1\n") ||
	    write_line(WATCHDOG_SYSCTL, 0, "0\n")) {
		error_set(
			error,
			"cannot pause the NMI watchdog, which holds the counters: %s; write 0 to " WATCHDOG_SYSCTL
			" on the host, or boot with nmi_watchdog=0",
			strerror(errno));
		if (watchdog_is_on())
			unlink(WATCHDOG_RECORD);
		return -1;
	}
	return 0;
}

void watchdog_resume(struct watchdog_pause *pause)
{
	bool done;

	if (!pause->supervisor)
		return;
	done = try_to_restore() != COUNTERS_BUSY;
	/* Another reader may have paused it anew by the time that the supervisor would look. */
	if (done)
		kill(pause->supervisor, SIGKILL);
	close(pause->lifeline);
	if (done)
		waitpid(pause->supervisor, NULL, 0);
	pause->supervisor = 0;
}
