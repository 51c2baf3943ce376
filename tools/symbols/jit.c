// SPDX-License-Identifier: GPL-2.0
/* Moves the lines of JIT maps that samples hit into the trace. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/jit.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/procfs.h"

#define MAP_PATH "/tmp/perf-%d.map"
#define LARGEST_KEPT_MAP (256U << 20)

struct jit_process {
	pid_t pid;
	pid_t inner_pid;
	uid_t uid;
	bool contained; /* it has a /tmp of its own */
	int tmp; /* that, from when we see the process until we see it gone; else -1 */
	char *map; /* as it was then, or NULL */
};

void jit_add_process(struct jit *jit, pid_t pid)
{
	struct jit_process process = { pid, pid, jit->usual_uid, .tmp = -1 };
	struct proc_status status;

	for (size_t i = jit->nr; i--;)
		if (jit->processes[i].pid == pid)
			return;
	if (proc_read_status(pid, &status)) {
		process.inner_pid = status.inner_tgid;
		process.uid = status.uid;
	}
	if (proc_has_other_mounts(pid)) {
		char *path = proc_task_path(pid, "root/tmp");

		process.tmp = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
		process.contained = process.tmp >= 0;
		free(path);
	}
	jit->processes = array_grow(jit->processes, jit->nr, sizeof(process));
	jit->processes[jit->nr++] = process;
}

/* Anyone can write to /tmp, and the trace may be read by someone other than root. */
static FILE *open_map(const struct jit_process *process, const char *name, struct notes *notes)
{
	char *path = process->tmp < 0 ?
			     xstrdup(name) :
			     xasprintf("/proc/self/fd/%d/%s", process->tmp, basename(name));
	struct stat entry, opened;
	int fd = lstat(path, &entry) ? -1 : file_open_regular(path);

	free(path);
	if (fd < 0)
		return NULL;
	if (!fstat(fd, &opened) && opened.st_dev == entry.st_dev && opened.st_ino == entry.st_ino &&
	    (opened.st_uid == process->uid || opened.st_uid == 0))
		return allocated(fdopen(fd, "r"));
	notes_add(
		notes, NOTE_WARNING, "jit-map-left-out",
		"%s is left out: it is a link, or belongs neither to the user of process %d nor to root",
		name, process->pid);
	close(fd);
	return NULL;
}

void jit_release_exited(struct jit *jit, struct notes *notes)
{
	for (struct jit_process *process = jit->processes; process < jit->processes + jit->nr;
	     process++) {
		char *name;
		size_t size;
		FILE *file;

		if (process->tmp < 0 || !proc_has_exited(process->pid, false))
			continue;
		name = xasprintf(MAP_PATH, process->inner_pid);
		file = open_map(process, name, notes);
		if (file) {
			process->map = file_read_whole(fileno(file), LARGEST_KEPT_MAP, &size);
			if (!process->map)
				notes_add(notes, NOTE_WARNING, "jit-map-left-out",
					  "%s of process %d is left out: %s", name, process->pid,
					  strerror(errno));
			fclose(file);
		}
		close(process->tmp);
		process->tmp = -1;
		free(name);
	}
}

/* "START SIZE NAME", with both numbers in hex. Returns the name, or NULL. */
static const char *parse_line(char *line, struct trace_symbol *symbol)
{
	char *size, *name;

	for (char *end = strchr(line, 0); end > line && isspace((unsigned char)end[-1]);)
		*--end = 0;
	symbol->start = strtoull(line, &size, 16);
	symbol->length = strtoull(size, &name, 16);
	if (name == size || !strspn(name, " \t") || symbol->start + symbol->length <= symbol->start)
		return NULL;
	return name + strspn(name, " \t");
}

static void write_process(const struct jit_process *process, const struct hits *hits,
			  struct trace_writer *writer, struct notes *notes)
{
	char *path = xasprintf(MAP_PATH, process->inner_pid);
	char *line = NULL;
	FILE *file = NULL;
	size_t size = 0;

	if (process->map)
		file = fmemopen(process->map, strlen(process->map), "r");
	else if (!process->contained || process->tmp >= 0)
		file = open_map(process, path, notes);
	while (file && getline(&line, &size, file) > 0) {
		struct trace_symbol symbol = { .pid = process->pid };
		const char *name = parse_line(line, &symbol);

		if (name && hits_within(hits, symbol.start, symbol.length))
			trace_write_symbol(writer, &symbol, name, path);
	}
	if (file)
		fclose(file);
	free(line);
	free(path);
}

void jit_write_symbols(const struct jit *jit, const struct hits *hits, struct trace_writer *writer,
		       struct notes *notes)
{
	for (size_t i = 0; i < jit->nr; i++)
		write_process(&jit->processes[i], hits, writer, notes);
}

void jit_free(struct jit *jit)
{
	for (size_t i = 0; i < jit->nr; i++) {
		if (jit->processes[i].tmp >= 0)
			close(jit->processes[i].tmp);
		free(jit->processes[i].map);
	}
	free(jit->processes);
}
