/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroup v2 hierarchy. */
#ifndef UTIL_CGROUP_H
#define UTIL_CGROUP_H

/* Where it is mounted, to be freed; NULL if it is not. */
char *cgroup_mount(void);

#endif
