/* SPDX-License-Identifier: GPL-2.0 */
/* The reader of /proc and /sys. A task may have gone at any moment. Pids are of our namespace. */
#ifndef UTIL_PROCFS_H
#define UTIL_PROCFS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* The start of a short file, without its last newline. All zeroes if it cannot be read. */
struct proc_text {
	char text[128];
	bool found;
};

struct proc_text proc_read(const char *path);

#define PROC_ONLINE_CPUS "/sys/devices/system/cpu/online"

/* Which of the first @nr_cpus the list in the file @path has, to be freed. NULL with no file. */
bool *proc_read_cpus(const char *path, unsigned int nr_cpus);

/* Every CPU's number is below this. */
unsigned int proc_nr_possible_cpus(void);

/* A thread's name. */
struct proc_text proc_read_comm(pid_t pid, pid_t tid);

struct proc_status {
	pid_t tgid;
	pid_t parent;
	pid_t inner_tgid; /* in the task's own pid namespace */
	uid_t uid; /* the one that owns the files it creates */
	unsigned int nr_threads;
	unsigned long long ignored_signals; /* bit n - 1 for signal n */
	char state;
};

/* False if /proc is of another pid namespace and we may not mount ours. No task is found then. */
bool proc_is_available(void);

/* The path of a file in the directory of the task @pid, to be freed. */
__attribute__((format(printf, 2, 3))) char *proc_task_path(pid_t pid, const char *format, ...);

/* Opens the file @name of a thread for reading, close-on-exec. NULL on failure. */
FILE *proc_open_thread(pid_t pid, pid_t tid, const char *name);

bool proc_read_status(pid_t pid, struct proc_status *status);

/* Whether the process, or with @thread that thread alone, has ended. A zombie has. */
bool proc_has_exited(pid_t pid, bool thread);

/* Nanoseconds since the process began, to within a hundredth of a second; 0 if it has gone. */
uint64_t proc_age(pid_t pid);

/* Where brk() begins; 0 if the process has gone or is not ours to see. */
uint64_t proc_heap_start(pid_t pid);

/* The threads of @pid or, for 0, all processes, in an array to be freed. */
pid_t *proc_list(pid_t pid, size_t *nr);

/* False too if the task has gone. */
bool proc_has_other_mounts(pid_t pid);

/* Where cgroup v2 is mounted, to be freed; NULL if it is not. */
char *proc_cgroup_mount(void);

#endif
