// SPDX-License-Identifier: GPL-2.0
#include <mntent.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"
#include "util/cgroup.h"

/* The first mount is the system's. Later ones are usually parts of it, bound for containers. */
char *cgroup_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *entry;
	char *path = NULL;

	if (!mounts)
		return NULL;
	while (!path && (entry = getmntent(mounts)))
		if (!strcmp(entry->mnt_type, "cgroup2"))
			path = xstrdup(entry->mnt_dir);
	endmntent(mounts);
	return path;
}
