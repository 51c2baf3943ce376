// SPDX-License-Identifier: GPL-2.0
/* Finds and identifies a mapped file, and tells whether samples have hit it. */
#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "record/binary.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/procfs.h"

#define MAX_CODE_OFFSET (4ULL << 30)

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

void binary_describe(const struct binary *binary, struct trace_map *map)
{
	map->object = binary->id;
	map->file_size = binary->status.st_size;
	map->file_mtime = binary->status.st_mtime;
	map->build_id_size = binary->build_id.size;
	memcpy(map->build_id, binary->build_id.bytes, binary->build_id.size);
}

/* The bitmap takes memory only where it has bits set, and does not grow with the samples. */
void binary_add_hit(struct binary *binary, uint64_t offset, uint64_t end)
{
	if (offset >= binary->hits_size) {
		unsigned char *before = binary->hits;

		if (offset >= MAX_CODE_OFFSET)
			return;
		end = roundup(MIN(end, MAX_CODE_OFFSET), 64);
		binary->hits = xcalloc(end / NBBY, 1);
		if (before)
			memcpy(binary->hits, before, binary->hits_size / NBBY);
		free(before);
		binary->hits_size = end;
	}
	setbit(binary->hits, offset);
}

bool binary_next_hit(const struct binary *binary, uint64_t *offset)
{
	while (*offset < binary->hits_size && isclr(binary->hits, *offset)) {
		uint64_t word;

		memcpy(&word, binary->hits + *offset / 64 * sizeof(word), sizeof(word));
		*offset = word ? *offset + 1 : (*offset | 63) + 1;
	}
	return *offset < binary->hits_size;
}

static bool is_unchanged(const struct stat *now, const struct stat *before)
{
	return now->st_size == before->st_size && now->st_mtim.tv_sec == before->st_mtim.tv_sec &&
	       now->st_mtim.tv_nsec == before->st_mtim.tv_nsec;
}

/* A date in the future is of a wrong clock, and says nothing. */
static bool has_changed(const struct binary *binary, const struct stat *status)
{
	int64_t written = nanoseconds(status->st_mtim);

	if (binary->found)
		return !is_unchanged(status, &binary->status);
	return written > binary->first_mapped && written <= date_now();
}

/*
 * On overlayfs and btrfs a map's device is not the one that stat() gives, and overlayfs may put
 * the layer into the upper bits of the inode number.
 */
static bool has_inode(const struct binary *binary, const struct stat *status)
{
	return (uint32_t)status->st_ino ==
	       (uint32_t)(binary->found ? binary->status.st_ino : binary->inode);
}

/*
 * A file that overlayfs has copied up has one inode number in maps and another for stat(). Its
 * @link in map_files still tells it from a later program at the same addresses.
 */
static bool is_link_to(const char *link, const struct binary *binary)
{
	char target[PATH_MAX] = "";

	return strstr(link, "/map_files/") && readlink(link, target, sizeof(target) - 1) > 0 &&
	       strstr(target, binary->path);
}

static bool is_the_file(const struct binary *binary, const char *path,
			const struct build_id *build_id, const struct stat *status)
{
	if (binary->build_id.size)
		return build_id->size == binary->build_id.size &&
		       !memcmp(build_id->bytes, binary->build_id.bytes, build_id->size);
	return !has_changed(binary, status) &&
	       (has_inode(binary, status) || is_link_to(path, binary));
}

/* Frees @path. */
static int try_path(struct binary *binary, char *path)
{
	int fd = file_open_regular(path);
	struct build_id build_id;
	struct stat status;
	bool is_elf = fd >= 0 && build_id_read(fd, &build_id);

	if (fd >= 0 && (fstat(fd, &status) || !is_the_file(binary, path, &build_id, &status))) {
		close(fd);
		fd = -1;
	}
	free(path);
	if (fd >= 0 && !binary->found) {
		binary->found = true;
		binary->is_elf = is_elf;
		binary->build_id = build_id;
		binary->status = status;
	}
	return fd;
}

int binary_open(struct binary *binary, const struct relatives *relatives)
{
	const struct binary_place *place = &binary->place;
	int fd = try_path(binary, proc_task_path(place->pid, "map_files/%" PRIx64 "-%" PRIx64,
						 place->start, place->start + place->length));

	if (fd < 0)
		fd = try_path(binary, proc_task_path(place->pid, "root%s", binary->path));
	if (fd < 0)
		fd = try_path(binary, xstrdup(binary->path));
	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(relatives->pids) && relatives->pids[i]; i++)
		fd = try_path(binary, proc_task_path(relatives->pids[i], "root%s", binary->path));
	return fd;
}

bool binary_is_overwritten(const struct binary *binary, pid_t pid)
{
	char *path = proc_task_path(pid, "root%s", binary->path);
	struct stat now;
	bool is_there = !stat(path, &now) || !stat(binary->path, &now);

	free(path);
	return is_there && has_inode(binary, &now) && has_changed(binary, &now);
}

bool binary_is_in_place(const struct binary *binary)
{
	struct stat now;

	return !binary->in_other_mounts && !stat(binary->path, &now) &&
	       file_is_same(&now, &binary->status) && is_unchanged(&now, &binary->status);
}
