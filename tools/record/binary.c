// SPDX-License-Identifier: GPL-2.0
/* Finds and identifies a mapped file, and tells whether samples have hit it. */
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/binary.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/procfs.h"

/* Fewer places than this are not worth a look at their processes. */
#define FEW_PLACES 64

bool build_id_read(int fd, struct build_id *build_id)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	bool is_elf = elf_kind(elf) == ELF_K_ELF;
	const void *bytes;
	ssize_t size = is_elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	build_id->size = size > 0 && size <= TRACE_MAX_BUILD_ID ? size : 0;
	if (build_id->size)
		memcpy(build_id->bytes, bytes, size);
	elf_end(elf);
	return is_elf;
}

void binary_add_place(struct binary *binary, const struct trace_map *map)
{
	if (binary->hit)
		binary->nr_places = 0;
	binary->places = array_grow(binary->places, binary->nr_places, sizeof(*binary->places));
	binary->places[binary->nr_places++] =
		(struct binary_place){ map->start, map->length, (pid_t)map->pid, false };
}

/* A long build maps a library a million times. A process's last samples come one pass late. */
static void forget_exited(struct binary *binary)
{
	size_t kept = 0;

	binary->nr_living = 0;
	for (size_t i = 0; i < binary->nr_places; i++) {
		struct binary_place place = binary->places[i];

		if (place.exited)
			continue;
		place.exited = kill(place.pid, 0) && errno == ESRCH;
		binary->nr_living += !place.exited;
		binary->places[kept++] = place;
	}
	binary->nr_places = kept;
}

bool binary_take_hits(struct binary *binary, const struct hits *hits)
{
	if (binary->hit)
		return false;
	for (size_t i = binary->nr_places; i-- && !binary->hit;) {
		if (hits_within(hits, binary->places[i].start, binary->places[i].length)) {
			binary->places[0] = binary->places[i];
			binary->nr_places = 1;
			binary->hit = true;
		}
	}
	if (binary->nr_places > 2 * binary->nr_living + FEW_PLACES)
		forget_exited(binary);
	return binary->hit;
}

static bool is_unchanged(const struct stat *now, const struct stat *before)
{
	return now->st_size == before->st_size && now->st_mtim.tv_sec == before->st_mtim.tv_sec &&
	       now->st_mtim.tv_nsec == before->st_mtim.tv_nsec;
}

/* On overlayfs and btrfs a map's device is not the one that stat() gives. */
static bool is_the_file(const struct binary *binary, const struct build_id *build_id,
			const struct stat *status)
{
	if (binary->build_id.size)
		return build_id->size == binary->build_id.size &&
		       !memcmp(build_id->bytes, binary->build_id.bytes, build_id->size);
	return status->st_ino == binary->inode &&
	       (!binary->found || is_unchanged(status, &binary->status));
}

/* Frees @path. */
static int try_path(struct binary *binary, char *path)
{
	int fd = file_open_regular(path);
	struct build_id build_id;
	struct stat status;
	bool is_elf;

	free(path);
	if (fd < 0)
		return -1;
	is_elf = build_id_read(fd, &build_id);
	if (fstat(fd, &status) || !is_the_file(binary, &build_id, &status)) {
		close(fd);
		return -1;
	}
	if (!binary->found) {
		binary->found = true;
		binary->is_elf = is_elf;
		binary->build_id = build_id;
		binary->status = status;
	}
	return fd;
}

int binary_open(struct binary *binary, pid_t guest)
{
	const struct binary_place *place = &binary->places[binary->nr_places - 1];
	int fd = try_path(binary, proc_task_path(place->pid, "map_files/%" PRIx64 "-%" PRIx64,
						 place->start, place->start + place->length));

	if (fd < 0)
		fd = try_path(binary, proc_task_path(place->pid, "root%s", binary->path));
	if (fd < 0)
		fd = try_path(binary, xstrdup(binary->path));
	return fd < 0 ? try_path(binary, proc_task_path(guest, "root%s", binary->path)) : fd;
}

bool binary_is_in_place(const struct binary *binary)
{
	struct stat now;

	return !binary->in_other_mounts && !stat(binary->path, &now) &&
	       file_is_same(&now, &binary->status) && is_unchanged(&now, &binary->status);
}
