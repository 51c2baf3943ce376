// SPDX-License-Identifier: GPL-2.0
/* The tasks of a trace: those that are there already, and the changes to them. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "record/follower.h"
#include "trace/memory.h"
#include "trace/shapes.h"
#include "util/alloc.h"
#include "util/procfs.h"

/* The kernel's PID_MAX_LIMIT. */
#define PID_LIMIT (1U << 22)

#define LOOK_INTERVAL 100000000 /* nanoseconds, for each process */
#define MAX_LOOKED 4096

#define DELETED " (deleted)"

/* A task outside our pid namespace has pid 0, and one that has been reaped -1. */
static bool is_followed(const struct follower *follower, uint32_t pid)
{
	return pid && pid < PID_LIMIT && (!follower->followed || isset(follower->followed, pid));
}

static void set_followed(struct follower *follower, uint32_t pid, bool followed)
{
	if (!follower->followed || pid >= PID_LIMIT)
		return;
	if (followed)
		setbit(follower->followed, pid);
	else
		clrbit(follower->followed, pid);
}

void follower_init(struct follower *follower, const pid_t *tasks, unsigned int nr,
		   struct trace_writer *writer)
{
	struct proc_status status;

	*follower = (struct follower){ .writer = writer, .binaries = binaries_new(writer) };
	follower->jit = (struct jit){ writer, .usual_uid = geteuid(), .epoll = -1 };
	follower->shapes = xcalloc(SHAPE_LIMIT, sizeof(*follower->shapes));
	if (nr)
		follower->followed = xcalloc(PID_LIMIT / NBBY, 1);
	for (unsigned int i = 0; i < nr; i++) {
		if (proc_read_status(tasks[i], &status))
			follower->jit.usual_uid = status.uid;
		set_followed(follower, status.tgid ?: tasks[i], true);
	}
}

void follower_free(struct follower *follower)
{
	binaries_free(follower->binaries);
	spaces_clear(&follower->spaces);
	data_maps_clear(&follower->data);
	jit_free(&follower->jit);
	kernel_names_free(follower->kernel);
	cgroups_free(&follower->cgroups);
	hash_clear(&follower->looked, free);
	free(follower->shapes);
	free(follower->followed);
}

static void map_code(struct follower *follower, struct mapping *mapping)
{
	const struct trace_map *map = &mapping->map;
	const char *path = mapping->path;

	if (!binaries_identify(follower->binaries, mapping) && strcmp(path, "[vectors]") &&
	    strcmp(path, "[sigpage]"))
		jit_watch(&follower->jit, (pid_t)map->pid, map->header.time);
	spaces_map(&follower->spaces, map->pid, map->header.time,
		   &(struct map){ map->start, map->start + map->length, map->offset,
				  mapping->binary });
	trace_write_map(follower->writer, map, path);
}

void follower_map(struct follower *follower, struct mapping *mapping)
{
	size_t length = strlen(mapping->path);
	char *path;

	if (!is_followed(follower, mapping->map.pid) || !strcmp(mapping->path, "[vsyscall]"))
		return;
	if (length > strlen(DELETED) && !strcmp(mapping->path + length - strlen(DELETED), DELETED))
		length -= strlen(DELETED);
	path = allocated(strndup(mapping->path, length));
	mapping->path = path;
	if (!mapping->is_data)
		map_code(follower, mapping);
	if (follower->has_data)
		data_map(&follower->data, mapping, follower->writer);
	free(path);
}

void follower_comm(struct follower *follower, const struct trace_comm *comm, const char *name)
{
	if (!is_followed(follower, comm->pid))
		return;
	if (comm->flags & TRACE_COMM_EXEC) {
		spaces_exec(&follower->spaces, comm->pid, comm->header.time);
		jit_begin_process(&follower->jit, (pid_t)comm->pid, comm->header.time);
		if (follower->has_data)
			data_exec(&follower->data, comm->pid, comm->header.time);
	}
	trace_write_comm(follower->writer, comm, name);
}

void follower_fork_or_exit(struct follower *follower, const struct trace_task *task)
{
	/* This also lets go of a pid that a stranger takes over. */
	if (task->header.type == TRACE_RECORD_FORK)
		set_followed(follower, task->pid, is_followed(follower, task->parent_pid));
	if (!is_followed(follower, task->pid))
		return;
	if (task->header.type == TRACE_RECORD_FORK && task->pid != task->parent_pid) {
		spaces_fork(&follower->spaces, task->pid, task->header.time, task->parent_pid);
		jit_begin_process(&follower->jit, (pid_t)task->pid, task->header.time);
		binaries_add_relative(follower->binaries, (pid_t)task->parent_pid);
		if (follower->has_data)
			data_fork(&follower->data, task->pid, task->header.time, task->parent_pid);
	} else if (task->header.type == TRACE_RECORD_EXIT && task->pid == task->tid) {
		jit_end_process(&follower->jit, (pid_t)task->pid, task->header.time);
	}
	trace_write(follower->writer, &task->header);
}

/* "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". Returns whether it is wanted. */
static bool parse_map(char *line, bool with_data, struct mapping *mapping)
{
	unsigned long major, minor;
	char *at;

	mapping->map.start = strtoull(line, &at, 16);
	mapping->map.length = strtoull(at + 1, &at, 16) - mapping->map.start;
	mapping->is_data = at[3] != 'x';
	mapping->is_shared = at[4] == 's';
	if (mapping->is_data && !with_data)
		return false;
	mapping->map.offset = strtoull(at + 5, &at, 16);
	major = strtoul(at, &at, 16);
	minor = strtoul(at + 1, &at, 16);
	mapping->device = makedev(major, minor);
	mapping->inode = strtoull(at, &at, 10);
	at += strspn(at, " ");
	at[strcspn(at, "\n")] = 0;
	mapping->path = *at ? at : "//anon";
	return true;
}

/*
 * Follows the map that holds @address, or for 0 all. Returns false if the thread has none, as a
 * leader that has exited before the others.
 */
static bool scan_maps(struct follower *follower, pid_t pid, pid_t tid, uint64_t time,
		      uint64_t address)
{
	FILE *file = proc_open_thread(pid, tid, "maps");
	char *line = NULL;
	size_t size = 0;
	bool any = false;

	while (file && getline(&line, &size, file) > 0) {
		struct mapping mapping = { .map = { .header.time = time, .pid = pid } };

		any = true;
		if (parse_map(line, follower->has_data, &mapping) &&
		    (!address || address - mapping.map.start < mapping.map.length))
			follower_map(follower, &mapping);
	}
	free(line);
	if (file)
		fclose(file);
	return any;
}

static void scan_process(struct follower *follower, pid_t pid, uint64_t time)
{
	size_t nr;
	pid_t *tids = proc_list(pid, &nr);
	bool mapped = false;

	for (size_t i = 0; i < nr; i++) {
		struct trace_comm comm = { .header.time = time, .pid = pid, .tid = tids[i] };
		struct proc_text name = proc_read_comm(pid, tids[i]);

		if (name.found)
			follower_comm(follower, &comm, name.text);
		mapped = mapped || scan_maps(follower, pid, tids[i], time, 0);
	}
	free(tids);
}

/* The user address of @sample's code or data that is in no map known at @time, or 0. */
static uint64_t stray_address(struct follower *follower, const struct pmustall_sample *sample,
			      uint64_t time)
{
	const struct pmustall_memory *access = follower->has_data ? sample_memory(sample) : NULL;

	if (sample->mode == PMUSTALL_MODE_USER &&
	    !maps_find(spaces_at(&follower->spaces, sample->pid, time), sample->ip))
		return sample->ip;
	if (access && !(access->address >> 63) &&
	    !maps_find(spaces_at(&follower->data.spaces, sample->pid, time), access->address))
		return access->address;
	return 0;
}

void follower_check_mapped(struct follower *follower, const struct pmustall_sample *sample)
{
	uint64_t time = sample->header.time, address = stray_address(follower, sample, time), *last;
	bool found_late;

	if (!address || sample->context == PMUSTALL_CONTEXT_GUEST)
		return;
	if (follower->looked.nr == MAX_LOOKED)
		hash_clear(&follower->looked, free);
	last = hash_get_or_add(&follower->looked, sample->pid, 0, sizeof(*last));
	/* Rings are read in turn, so what the last look found may have had earlier samples. */
	found_late = time < *last && !stray_address(follower, sample, UINT64_MAX);
	if (!sample->pid || (*last && time < *last + LOOK_INTERVAL && !found_late))
		return;
	*last = time;
	/* It has a sample, so it is of the target, even if its FORK was never seen. */
	set_followed(follower, sample->pid, true);
	if (follower->has_no_sideband)
		scan_process(follower, (pid_t)sample->pid, time);
	else
		scan_maps(follower, (pid_t)sample->pid, (pid_t)sample->tid, time, address);
}

void follower_scan(struct follower *follower, uint64_t time, bool adopt)
{
	struct proc_status status;
	size_t nr;
	pid_t *pids = proc_list(0, &nr);

	for (size_t i = 0; i < nr; i++) {
		if (adopt && !is_followed(follower, pids[i]) && proc_read_status(pids[i], &status))
			set_followed(follower, pids[i], is_followed(follower, status.parent));
		if (is_followed(follower, pids[i]))
			scan_process(follower, pids[i], time);
	}
	free(pids);
}
