/* SPDX-License-Identifier: GPL-2.0 */
/* For tests that drive a live pmustall-read. */
#ifndef SELFTESTS_READER_TEST_H
#define SELFTESTS_READER_TEST_H

#include <dirent.h>

#include "module-test.h"
#include "run.h"
#include "scratch.h"
#include "util/alloc.h"

static inline void expect_said(struct __test_metadata *_metadata, int line, const char *text,
			       const char *words)
{
	EXPECT_NE(strstr(text, words), NULL)
	TH_LOG("line %d: no '%s' in: %s", line, words, text);
}

#define EXPECT_SAID(text, words) expect_said(_metadata, __LINE__, text, words)

static inline pid_t current_owner(void)
{
	return current_info().owner_pid;
}

/* Whether a reader that still runs has written @words to standard error. */
static inline bool has_said(const struct run *reader, const char *words)
{
	char said[512] = "";

	MUST(pread(reader->err_fd, said, sizeof(said) - 1, 0) >= 0);
	return strstr(said, words);
}

/* A reader that has reached its loop takes its signals from a signalfd, so they no longer kill it. */
static inline bool is_in_its_loop(pid_t reader)
{
	bool found = false;
	char path[32];
	DIR *fds;

	snprintf(path, sizeof(path), "/proc/%d/fd", reader);
	fds = opendir(path);
	MUST(fds);
	for (struct dirent *fd; !found && (fd = readdir(fds));) {
		char file[32] = "";

		found = readlinkat(dirfd(fds), fd->d_name, file, sizeof(file) - 1) > 0 &&
			!strcmp(file, "anon_inode:[signalfd]");
	}
	closedir(fds);
	return found;
}

static inline void wait_until_measuring(const struct run *reader)
{
	WAIT_UNTIL(current_owner() == reader->pid && is_in_its_loop(reader->pid));
}

/* Without the rings and the files that it has mapped, whose size the run does not change. */
static inline long heap_kb(pid_t pid)
{
	const char *status = read_whole_file(xasprintf("/proc/%d/status", pid), NULL);
	const char *field = strstr(status, "RssAnon:");

	MUST(field);
	return strtol(field + strlen("RssAnon:"), NULL, 10);
}

/* As Ctrl-C would. */
static inline void interrupt(struct run *reader)
{
	MUST(!kill(reader->pid, SIGINT));
	run_wait(reader);
}

#endif
