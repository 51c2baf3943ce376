// SPDX-License-Identifier: GPL-2.0
/* Cgroups for tests. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroup.h"
#include "machine.h"
#include "must.h"
#include "util/alloc.h"

/* As with scratch files, the program's first process makes and removes the tree. */
static char mount_point[] = "/tmp/pmustall-cgroups-XXXXXX";
static char *top;
static pid_t owner;

static __attribute__((constructor)) void make_top(void)
{
	MUST(mkdtemp(mount_point));
	owner = getpid();
	if (!mount("none", mount_point, "cgroup2", 0, NULL))
		top = cgroup_create(mount_point);
}

static int remove_cgroup(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	if (type == FTW_DP)
		rmdir(path);
	return 0;
}

static __attribute__((destructor)) void remove_top(void)
{
	if (getpid() != owner)
		return;
	if (top) {
		nftw(top, remove_cgroup, 16, FTW_DEPTH | FTW_PHYS);
		umount(mount_point);
	}
	rmdir(mount_point);
}

bool has_cgroups(void)
{
	return top;
}

char *cgroup_create(const char *parent)
{
	char *path = xasprintf("%s/test-XXXXXX", parent ?: top);

	MUST(mkdtemp(path));
	return path;
}

bool cgroup_move(const char *cgroup, pid_t pid)
{
	char *path = xasprintf("%s/cgroup.procs", cgroup ?: top), number[16];
	bool moved;

	snprintf(number, sizeof(number), "%d", pid);
	moved = write_setting(path, number);
	free(path);
	return moved;
}

uint64_t cgroup_id(const char *cgroup)
{
	struct stat status;

	MUST(!stat(cgroup, &status));
	return status.st_ino;
}

struct plan in_cgroup(const char *cgroup, struct plan plan)
{
	plan.target = PMUSTALL_TARGET_CGROUP;
	plan.cgroup_fd = open(cgroup, O_RDONLY | O_CLOEXEC);
	MUST(plan.cgroup_fd >= 0);
	return plan;
}
