// SPDX-License-Identifier: GPL-2.0
/* Reads /proc. */
#include <dirent.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "record/proc.h"
#include "util/alloc.h"

FILE *proc_open(const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	return fopen(path, "re");
}

bool proc_read_text(FILE *file, char *text, size_t size)
{
	size_t length;

	if (!file)
		return false;
	length = fread(text, 1, size - 1, file);
	fclose(file);
	text[length && text[length - 1] == '\n' ? length - 1 : length] = 0;
	return length;
}

bool proc_read_status(pid_t pid, struct proc_status *status)
{
	FILE *file = proc_open("/proc/%d/status", pid);
	char *line = NULL;
	size_t size = 0;

	*status = (struct proc_status){ .inner_tgid = pid };
	while (file && getline(&line, &size, file) > 0) {
		unsigned long last = strtoul(strrchr(line, '\t') ?: "", NULL, 10);

		if (!strncmp(line, "Tgid:", 5))
			status->tgid = (pid_t)last;
		else if (!strncmp(line, "PPid:", 5))
			status->parent = (pid_t)last;
		else if (!strncmp(line, "NStgid:", 7))
			status->inner_tgid = (pid_t)last;
		else if (!strncmp(line, "Uid:", 4))
			status->uid = last;
	}
	free(line);
	if (file)
		fclose(file);
	return status->tgid;
}

pid_t *proc_list(pid_t pid, size_t *nr)
{
	char *path = pid ? xasprintf("/proc/%d/task", pid) : xstrdup("/proc");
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
	struct stat ours, theirs;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/ns/mnt", pid);
	return !stat(path, &theirs) && !stat("/proc/self/ns/mnt", &ours) &&
	       ours.st_ino != theirs.st_ino;
}
