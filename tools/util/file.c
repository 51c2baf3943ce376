// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/file.h"

static void give_to_sudo_caller(int fd)
{
	const char *uid = getenv("SUDO_UID");
	const char *gid = getenv("SUDO_GID");

	/* Where the file system has no owners, the file stays as it is. */
	if (uid && gid && geteuid() == 0)
		(void)!fchown(fd, strtoul(uid, NULL, 10), strtoul(gid, NULL, 10));
}

int file_create(const char *path, mode_t mode, struct error *error)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	if (fd >= 0)
		give_to_sudo_caller(fd);
	else if (errno == EEXIST)
		fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
	if (fd < 0)
		return error_set(error, "cannot write %s: %s; choose another file with -o", path,
				 strerror(errno));
	return fd;
}
