// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <linux/mount.h>
#include <mntent.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/procfs.h"
#include "util/ranges.h"

static char root[32] = "/proc";

/* After `unshare --pid`, /proc has other tasks under our pids. A detached mount shows ours. */
static void find_root(void)
{
	char self[16] = "";
	int context;
	long mount = -1;

	if (readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	    strtol(self, NULL, 10) == getpid())
		return;
	context = (int)syscall(SYS_fsopen, "proc", FSOPEN_CLOEXEC);
	if (context >= 0) {
		if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
			mount = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
		close(context);
	}
	snprintf(root, sizeof(root), "/proc/self/fd/%d", (int)mount);
}

static const char *proc_root(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_root);
	return root;
}

bool proc_is_available(void)
{
	return !access(proc_root(), F_OK);
}

char *proc_task_path(pid_t pid, const char *format, ...)
{
	char name[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(name, sizeof(name), format, args);
	va_end(args);
	return xasprintf("%s/%d/%s", proc_root(), pid, name);
}

FILE *proc_open_thread(pid_t pid, pid_t tid, const char *name)
{
	char *path = proc_task_path(pid, "task/%d/%s", tid, name);
	FILE *file = fopen(path, "re");

	free(path);
	return file;
}

static struct proc_text read_and_close(FILE *file)
{
	struct proc_text read = { 0 };
	size_t length;

	if (!file)
		return read;
	length = fread(read.text, 1, sizeof(read.text) - 1, file);
	fclose(file);
	if (length && read.text[length - 1] == '\n')
		read.text[length - 1] = '\0';
	read.found = length;
	return read;
}

struct proc_text proc_read(const char *path)
{
	return read_and_close(fopen(path, "re"));
}

bool *proc_read_cpus(const char *path, unsigned int nr_cpus)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	const char *list;
	size_t size = 0;
	bool *cpus;

	if (!file)
		return NULL;
	cpus = xcalloc(nr_cpus, sizeof(*cpus));
	list = getline(&line, &size, file) > 0 ? line : "";
	for (struct id_range range; ranges_next(&list, &range);)
		for (unsigned int cpu = range.first; cpu <= range.last && cpu < nr_cpus; cpu++)
			cpus[cpu] = true;
	free(line);
	fclose(file);
	return cpus;
}

unsigned int proc_nr_possible_cpus(void)
{
	struct proc_text possible = proc_read("/sys/devices/system/cpu/possible");
	struct id_range range = { 0, sysconf(_SC_NPROCESSORS_CONF) - 1 };

	for (const char *list = possible.text; *list && ranges_next(&list, &range);)
		;
	return range.last + 1;
}

struct proc_text proc_read_comm(pid_t pid, pid_t tid)
{
	return read_and_close(proc_open_thread(pid, tid, "comm"));
}

bool proc_read_status(pid_t pid, struct proc_status *status)
{
	FILE *file = proc_open_thread(pid, pid, "status");
	char *line = NULL;
	size_t size = 0;

	*status = (struct proc_status){ .inner_tgid = pid };
	while (file && getline(&line, &size, file) > 0) {
		const char *field = strrchr(line, '\t') ?: "\t";
		unsigned long last = strtoul(field, NULL, 10);

		if (!strncmp(line, "Tgid:", 5))
			status->tgid = (pid_t)last;
		else if (!strncmp(line, "PPid:", 5))
			status->parent = (pid_t)last;
		else if (!strncmp(line, "NStgid:", 7))
			status->inner_tgid = (pid_t)last;
		else if (!strncmp(line, "Uid:", 4))
			status->uid = last;
		else if (!strncmp(line, "Threads:", 8))
			status->nr_threads = last;
		else if (!strncmp(line, "SigIgn:", 7))
			status->ignored_signals = strtoull(field, NULL, 16);
		else if (!strncmp(line, "State:", 6))
			status->state = field[1];
	}
	free(line);
	if (file)
		fclose(file);
	return status->tgid;
}

bool proc_has_exited(pid_t pid, bool thread)
{
	struct proc_status status;

	if (!proc_read_status(pid, &status))
		return kill(pid, 0) && errno == ESRCH;
	/* A leader that exits before the other threads is a zombie while they run. */
	return status.state == 'Z' && (thread || status.nr_threads <= 1);
}

/* The field that proc(5) gives @number, or 0. */
static uint64_t stat_field(pid_t pid, int number)
{
	FILE *file = proc_open_thread(pid, pid, "stat");
	char line[1280] = "", *field;

	if (!file)
		return 0;
	line[fread(line, 1, sizeof(line) - 1, file)] = '\0';
	fclose(file);
	/* The second is the name, which may hold anything. */
	field = strrchr(line, ')');
	for (int i = 2; field && i < number; i++)
		field = strchr(field + 1, ' ');
	return field ? strtoull(field, NULL, 10) : 0;
}

uint64_t proc_age(pid_t pid)
{
	uint64_t up, start = stat_field(pid, 22) * (1000000000 / sysconf(_SC_CLK_TCK));
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	up = now.tv_sec * 1000000000ULL + now.tv_nsec;
	return start && up > start ? up - start : 0;
}

uint64_t proc_heap_start(pid_t pid)
{
	return stat_field(pid, 47);
}

pid_t *proc_list(pid_t pid, size_t *nr)
{
	char *path = pid ? proc_task_path(pid, "task") : xstrdup(proc_root());
	DIR *directory = opendir(path);
	const struct dirent *entry;
	pid_t *pids = NULL;

	free(path);
	*nr = 0;
	if (!directory)
		return NULL;
	while ((entry = readdir(directory))) {
		pid_t found = (pid_t)strtol(entry->d_name, NULL, 10);

		if (found > 0) {
			pids = array_grow(pids, *nr, sizeof(*pids));
			pids[(*nr)++] = found;
		}
	}
	closedir(directory);
	return pids;
}

bool proc_has_other_mounts(pid_t pid)
{
	char *path = proc_task_path(pid, "ns/mnt");
	struct stat ours, theirs;
	bool other = !stat(path, &theirs) && !stat("/proc/self/ns/mnt", &ours) &&
		     ours.st_ino != theirs.st_ino;

	free(path);
	return other;
}

/* The first mount is the system's. Later ones are usually parts of it, bound for containers. */
char *proc_cgroup_mount(void)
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
