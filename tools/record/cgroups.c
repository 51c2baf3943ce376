// SPDX-License-Identifier: GPL-2.0
/* A cgroup's ID is the file handle of its directory, so the kernel turns each into the other. */
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/cgroups.h"
#include "util/alloc.h"
#include "util/procfs.h"

#define FILEID_KERNFS 0xfe

union handle {
	struct file_handle file;
	char room[sizeof(struct file_handle) + sizeof(uint64_t)];
};

/* 0 if there is none. On a 32-bit kernel the inode number is only half of it. */
static uint64_t id_of(const char *directory)
{
	union handle handle = { .file.handle_bytes = sizeof(uint64_t) };
	uint64_t id = 0;
	int mount_id;

	if (!name_to_handle_at(AT_FDCWD, directory, &handle.file, &mount_id, 0))
		memcpy(&id, handle.file.f_handle, sizeof(id));
	return id;
}

static void note_path(struct cgroups *cgroups, uint64_t id, const char *path)
{
	free(hash_get(&cgroups->paths, id, 0));
	hash_set(&cgroups->paths, id, 0, xstrdup(*path ? path : "/"));
}

static void note_directory(struct cgroups *cgroups, const char *directory)
{
	size_t length = strlen(cgroups->mount);

	if (!strncmp(directory, cgroups->mount, length))
		note_path(cgroups, id_of(directory), directory + length);
}

/* The side band tells of the hierarchy that has the perf_event controller. v1 has its own IDs. */
static bool perf_event_is_on_v1(void)
{
	FILE *file = fopen("/proc/self/cgroup", "re");
	char controllers[256];
	bool found = false;

	/* "ID:CONTROLLERS:PATH". The last line is v2's, which lists none. */
	while (file && fscanf(file, "%*d:%255[^:]:%*[^\n]", controllers) == 1)
		found |= !!strstr(controllers, "perf_event");
	if (file)
		fclose(file);
	return found;
}

void cgroups_scan(struct cgroups *cgroups)
{
	const FTSENT *entry;
	FTS *walk;

	cgroups->follows_new = !perf_event_is_on_v1();
	cgroups->mount = proc_cgroup_mount();
	if (!cgroups->mount)
		return;
	walk = allocated(fts_open((char *[]){ cgroups->mount, NULL },
				  FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL));
	while ((entry = fts_read(walk)))
		if (entry->fts_info == FTS_D)
			note_directory(cgroups, entry->fts_path);
	fts_close(walk);
}

void cgroups_add_new(struct cgroups *cgroups, uint64_t id, const char *path)
{
	if (cgroups->follows_new)
		note_path(cgroups, id, path);
}

/* The side band can lose a record, and its paths ignore our cgroup namespace. */
static void note_if_alive(struct cgroups *cgroups, uint64_t id)
{
	union handle handle = { .file = { sizeof(id), FILEID_KERNFS } };
	int mount = open(cgroups->mount, O_RDONLY | O_CLOEXEC), fd;
	char *link, *directory;

	memcpy(handle.file.f_handle, &id, sizeof(id));
	fd = open_by_handle_at(mount, &handle.file, O_PATH | O_CLOEXEC);
	close(mount);
	if (fd < 0)
		return;
	link = xasprintf("/proc/self/fd/%d", fd);
	directory = realpath(link, NULL);
	if (directory)
		note_directory(cgroups, directory);
	free(directory);
	free(link);
	close(fd);
}

void cgroups_write(struct cgroups *cgroups, uint64_t id, uint64_t time, struct trace_writer *writer)
{
	struct trace_cgroup record = { .header.time = time, .id = id };
	const char *path;

	if (cgroups->mount)
		note_if_alive(cgroups, id);
	path = hash_get(&cgroups->paths, id, 0);
	if (path)
		trace_write_cgroup(writer, &record, path);
	hash_set(&cgroups->written, id, 0, cgroups);
}

void cgroups_free(struct cgroups *cgroups)
{
	hash_clear(&cgroups->written, NULL);
	hash_clear(&cgroups->paths, free);
	free(cgroups->mount);
}
