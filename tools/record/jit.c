// SPDX-License-Identifier: GPL-2.0
/* Finds each process's map, makes sure that it is that process's, and sees when it changes. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "record/jit.h"
#include "record/jit_map.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/procfs.h"

#define SECOND 1000000000LL

/* A file's date and a process's start both come from clocks that lag. */
#define DATE_SLACK (SECOND / 50)

/* What is kept of a process that makes its own code. */
struct jit_source {
	struct jit_map map;
	uid_t uid;
	int64_t born; /* on our clock, and so perhaps before its zero */
	int tmp; /* its /tmp, if that is not ours; else -1 */
	FILE *file; /* NULL until the map exists */
	struct stat seen; /* the map, when it was last read or refused */
	int watch; /* inotify's for the map, or -1 */
	bool changed; /* or it may have */
	bool stale; /* all that it holds was there before the process */
};

struct jit_process {
	pid_t pid;
	uint64_t since; /* 0 if it was there before the recording */
	uint64_t until; /* 0 while it lives */
	bool replaced; /* by an exec, or by a new process with its pid */
	bool is_watched;
	struct jit_process *earlier; /* with the same pid */
	struct jit_process *next_watched;
	struct jit_source *source;
};

static void add_to_watched(struct jit *jit, struct jit_process *process)
{
	if (process->is_watched)
		return;
	process->is_watched = true;
	process->next_watched = jit->watched;
	jit->watched = process;
}

void jit_end_process(struct jit *jit, pid_t pid, uint64_t time)
{
	struct jit_process *process = hash_get(&jit->by_pid, pid, 0);

	if (!process)
		return;
	process->until = process->until ?: time;
	add_to_watched(jit, process);
}

void jit_begin_process(struct jit *jit, pid_t pid, uint64_t time)
{
	struct jit_process *process = xcalloc(1, sizeof(*process));

	jit_end_process(jit, pid, time);
	*process = (struct jit_process){ pid, time, .earlier = hash_get(&jit->by_pid, pid, 0) };
	if (process->earlier)
		process->earlier->replaced = true;
	hash_set(&jit->by_pid, pid, 0, process);
}

static struct jit_process *process_at(const struct jit *jit, pid_t pid, uint64_t time)
{
	struct jit_process *process = hash_get(&jit->by_pid, pid, 0);

	while (process && process->since > time && process->earlier)
		process = process->earlier;
	return process;
}

/* The path by which we reach @name in the process's /tmp, to be freed. */
static char *path_in_tmp(const struct jit_source *source, const char *name)
{
	return source->tmp < 0 ? xasprintf("/tmp/%s", name) :
				 xasprintf("/proc/self/fd/%d/%s", source->tmp, name);
}

/* Without inotify, a map is read only when samples hit its process, and at the end. */
static int add_watch(struct jit *jit, const struct jit_source *source, const char *name,
		     uint32_t events)
{
	char *path = path_in_tmp(source, name);
	int watch;

	if (!jit->inotify) {
		jit->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
		epoll_ctl(jit->epoll, EPOLL_CTL_ADD, jit->inotify,
			  &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
	}
	watch = inotify_add_watch(jit->inotify, path, events);
	free(path);
	return watch;
}

static int open_own_tmp(pid_t pid)
{
	char *path = proc_task_path(pid, "root/tmp");
	struct stat ours, theirs;
	int tmp = -1;

	if (!stat(path, &theirs) && (stat("/tmp", &ours) || !file_is_same(&ours, &theirs)))
		tmp = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	free(path);
	return tmp;
}

static void add_source(struct jit *jit, struct jit_process *process)
{
	struct jit_source *source = xcalloc(1, sizeof(*source));
	uint64_t since = process->since ?: jit->start;
	struct proc_status status;
	bool lives = proc_read_status(process->pid, &status);

	*source = (struct jit_source){
		.map = { jit->writer, xasprintf("/tmp/perf-%d.map", status.inner_tgid),
			 process->pid, since },
		.uid = lives ? status.uid : jit->usual_uid,
		.born = (int64_t)(since - (process->since ? 0 : proc_age(process->pid))),
		.tmp = open_own_tmp(process->pid),
		.watch = -1,
		.changed = true,
	};
	add_watch(jit, source, "", IN_CREATE | IN_MOVED_TO);
	process->source = source;
	add_to_watched(jit, process);
}

void jit_watch(struct jit *jit, pid_t pid, uint64_t time)
{
	struct jit_process *process = process_at(jit, pid, time);

	if (!process) {
		jit_begin_process(jit, pid, 0);
		process = process_at(jit, pid, time);
	}
	if (!process->source)
		add_source(jit, process);
}

void jit_hit(struct jit *jit, pid_t pid, uint64_t time, uint64_t address, bool mapped)
{
	struct jit_process *process = process_at(jit, pid, time);

	/* A forked child has its parent's memory, and no map that would tell of it. */
	if (process && !process->source && mapped)
		add_source(jit, process);
	if (process && process->source) {
		jit_map_hit(&process->source->map, address);
		process->source->changed = true;
	}
}

static void take_event(struct jit *jit, const struct inotify_event *event)
{
	for (struct jit_process *process = jit->watched; process; process = process->next_watched) {
		struct jit_source *source = process->source;

		if (source && (event->wd == source->watch || event->mask & IN_Q_OVERFLOW ||
			       (event->len && !strcmp(event->name, basename(source->map.path)))))
			source->changed = true;
	}
}

static void take_events(struct jit *jit)
{
	char events[4096] __attribute__((aligned(__alignof__(struct inotify_event))));
	ssize_t size;

	while (jit->inotify && (size = read(jit->inotify, events, sizeof(events))) > 0) {
		for (const char *at = events; at < events + size;) {
			const struct inotify_event *event = (const void *)at;

			take_event(jit, event);
			at += sizeof(*event) + event->len;
		}
	}
}

/* Anyone can write to /tmp, and the trace may be read by someone other than root. */
static FILE *open_map(const struct jit_source *source, const char *path, const struct stat *entry,
		      struct notes *notes)
{
	int fd = file_open_regular(path);
	struct stat opened;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &opened) && file_is_same(&opened, entry) &&
	    (opened.st_uid == source->uid || opened.st_uid == 0))
		return allocated(fdopen(fd, "r"));
	notes_add(
		notes, NOTE_WARNING, "jit-map-left-out",
		"%s is left out: it is a link, or belongs neither to the user of process %u nor to root",
		source->map.path, source->map.pid);
	close(fd);
	return NULL;
}

/* Opens the map if it has appeared, has been replaced, or has another owner. */
static void find_map(struct jit *jit, struct jit_source *source, struct notes *notes)
{
	const char *name = basename(source->map.path);
	char *path = path_in_tmp(source, name);
	struct stat entry;

	if (!lstat(path, &entry) &&
	    (!file_is_same(&entry, &source->seen) || entry.st_uid != source->seen.st_uid)) {
		if (source->file)
			fclose(source->file);
		source->seen = entry;
		source->seen.st_size = -1;
		source->watch = add_watch(jit, source, name, IN_MODIFY | IN_DONT_FOLLOW);
		source->file = open_map(source, path, &entry, notes);
	}
	free(path);
}

/* On our clock. A file's date lags by anything up to two ticks, so one is the best guess. */
static int64_t time_written(const struct stat *status, uint64_t now)
{
	struct timespec tick;

	clock_getres(CLOCK_REALTIME_COARSE, &tick);
	return (int64_t)now - MAX(date_now() - nanoseconds(status->st_mtim) - nanoseconds(tick), 0);
}

static void read_map(struct jit_source *source, uint64_t now, bool last)
{
	struct stat status;
	int64_t written;

	if (!source->file || fstat(fileno(source->file), &status))
		return;
	if (!last && status.st_size == source->seen.st_size &&
	    nanoseconds(status.st_mtim) == nanoseconds(source->seen.st_mtim))
		return;
	source->seen = status;
	written = time_written(&status, now);
	/* Some file systems have only whole seconds. */
	source->stale = written + DATE_SLACK + (status.st_mtim.tv_nsec ? 0 : SECOND) < source->born;
	if (source->stale)
		jit_map_skip(&source->map, source->file);
	else
		jit_map_read(&source->map, source->file, MAX(written, 0), last);
}

static void free_source(struct jit_source *source)
{
	if (source->file)
		fclose(source->file);
	if (source->tmp >= 0)
		close(source->tmp);
	jit_map_clear(&source->map);
	free(source);
}

static void forget_process(struct jit *jit, struct jit_process *process)
{
	struct jit_process *later = hash_get(&jit->by_pid, process->pid, 0);

	if (later == process && process->earlier)
		hash_set(&jit->by_pid, process->pid, 0, process->earlier);
	else if (later == process)
		hash_remove(&jit->by_pid, process->pid, 0);
	for (; later; later = later->earlier)
		if (later->earlier == process)
			later->earlier = process->earlier;
	/* A successor with its pid has the same watch. */
	if (process->source && !process->replaced)
		inotify_rm_watch(jit->inotify, process->source->watch);
	if (process->source)
		free_source(process->source);
	free(process);
}

/* The first thread can exit while others run on. */
static bool has_ended(const struct jit_process *process, uint64_t horizon)
{
	return process->until && process->until < horizon &&
	       (!process->source || process->replaced || proc_has_exited(process->pid, false));
}

static void look(struct jit *jit, struct jit_source *source, uint64_t now, bool last,
		 struct notes *notes)
{
	if (!source || (!source->changed && !last))
		return;
	source->changed = false;
	find_map(jit, source, notes);
	read_map(source, now, last);
	if (last && source->stale && source->map.unnamed.nr)
		notes_add(notes, NOTE_WARNING, "jit-map-left-out",
			  "%s is left out: it is older than process %u, and so another's",
			  source->map.path, source->map.pid);
}

void jit_pass(struct jit *jit, uint64_t horizon, uint64_t now, struct notes *notes)
{
	take_events(jit);
	for (struct jit_process **link = &jit->watched; *link;) {
		struct jit_process *process = *link;
		bool ended = has_ended(process, horizon);

		look(jit, process->source, now, ended, notes);
		if (ended) {
			*link = process->next_watched;
			forget_process(jit, process);
		} else {
			link = &process->next_watched;
		}
	}
}

void jit_finish(struct jit *jit, uint64_t now, struct notes *notes)
{
	for (struct jit_process *process = jit->watched; process; process = process->next_watched)
		look(jit, process->source, now, true, notes);
}

void jit_free(struct jit *jit)
{
	while (jit->watched) {
		struct jit_process *process = jit->watched;

		jit->watched = process->next_watched;
		forget_process(jit, process);
	}
	hash_clear(&jit->by_pid, free);
	if (jit->inotify > 0)
		close(jit->inotify);
}
