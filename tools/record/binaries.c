// SPDX-License-Identifier: GPL-2.0
/* Numbers the files that tasks have mapped, and decides which the trace needs a copy of. */
#include <inttypes.h>
#include <libelf.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/binaries.h"
#include "record/snapshots.h"
#include "util/alloc.h"
#include "util/procfs.h"

#define VDSO_OBJECT 1

struct binaries {
	struct hash_table names; /* paths, build IDs and inodes, as text */
	struct hash_table by_key;
	struct binary **list;
	size_t nr;
	pid_t guest; /* the last task seen in another mount namespace */
	struct binary vdso;
	struct snapshots snapshots;
};

static uintptr_t key_of(struct binaries *binaries, const char *text)
{
	return (uintptr_t)hash_intern(&binaries->names, text);
}

/* A file is known by its path, with its build ID, its inode, or each of them. */
static uintptr_t build_id_key(struct binaries *binaries, const uint8_t *bytes, size_t size)
{
	return key_of(binaries, trace_build_id_text(bytes, size).text);
}

static uintptr_t inode_key(struct binaries *binaries, const struct mapping *mapping)
{
	char text[64];

	snprintf(text, sizeof(text), "%" PRIx64 ":%" PRIx64 ":%" PRIx64, mapping->device,
		 mapping->inode, mapping->generation);
	return key_of(binaries, text);
}

static struct binary *add_binary(struct binaries *binaries, const struct mapping *mapping)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));

	binaries->list = array_grow(binaries->list, binaries->nr, sizeof(struct binary *));
	binaries->list[binaries->nr++] = binary;
	binary->id = VDSO_OBJECT + binaries->nr;
	binary->path = xstrdup(mapping->path);
	binary->build_id.size = mapping->map.build_id_size;
	memcpy(binary->build_id.bytes, mapping->map.build_id, binary->build_id.size);
	binary->inode = binary->build_id.size ? 0 : mapping->inode;
	return binary;
}

/* One binary serves however the file was named, or the trace would copy it twice. */
static struct binary *by_build_id(struct binaries *binaries, struct binary *binary,
				  const struct trace_map *map)
{
	uintptr_t path = key_of(binaries, binary->path);
	uintptr_t version = build_id_key(binaries, binary->build_id.bytes, binary->build_id.size);
	struct binary *same = hash_get(&binaries->by_key, path, version);

	if (!same)
		hash_set(&binaries->by_key, path, version, binary);
	if (!same || same == binary || !same->found)
		return binary;
	if (!binary->hit)
		binary->nr_places--;
	binary_add_place(same, map);
	return same;
}

static struct binary *get_binary(struct binaries *binaries, const struct mapping *mapping)
{
	const struct trace_map *map = &mapping->map;
	uintptr_t path = key_of(binaries, mapping->path);
	uintptr_t version = map->build_id_size ?
				    build_id_key(binaries, map->build_id, map->build_id_size) :
				    inode_key(binaries, mapping);
	struct binary *binary = hash_get(&binaries->by_key, path, version);
	int fd;

	if (!binary)
		binary = hash_set(&binaries->by_key, path, version, add_binary(binaries, mapping));
	binary_add_place(binary, map);
	fd = binary->found ? -1 : binary_open(binary, binaries->guest);
	if (!map->build_id_size && binary->build_id.size)
		binary = by_build_id(binaries, binary, map);
	if (proc_has_other_mounts((pid_t)map->pid)) {
		binary->in_other_mounts = true;
		binaries->guest = (pid_t)map->pid;
	}
	snapshots_take(&binaries->snapshots, binary, fd, map->header.time);
	return binary;
}

bool binaries_identify(struct binaries *binaries, struct mapping *mapping)
{
	struct trace_map *map = &mapping->map;
	struct binary *binary = &binaries->vdso;

	if (!strcmp(mapping->path, "[vdso]")) {
		/* A 32-bit task on a 64-bit kernel has another one than ours. */
		if (!binary->found || (sizeof(long) == 8 && map->start <= UINT32_MAX))
			return true;
		binary_add_place(binary, map);
	} else if (mapping->path[0] == '/' && mapping->path[1] != '/') {
		binary = get_binary(binaries, mapping);
		map->file_size = binary->status.st_size;
		map->file_mtime = binary->status.st_mtime;
	} else {
		return false;
	}
	mapping->binary = binary;
	map->object = binary->id;
	map->build_id_size = binary->build_id.size;
	memcpy(map->build_id, binary->build_id.bytes, binary->build_id.size);
	return binary->is_elf || binary->build_id.size;
}

static int open_bytes(const struct binary *binary)
{
	int fd = memfd_create("binary", MFD_CLOEXEC);

	if (fd < 0 || write(fd, binary->bytes, binary->size) == (ssize_t)binary->size)
		return fd;
	close(fd);
	return -1;
}

int binaries_open(struct binaries *binaries, struct binary *binary)
{
	int fd = binary->path && binary->nr_places ? binary_open(binary, binaries->guest) : -1;

	return fd < 0 && binary->bytes ? open_bytes(binary) : fd;
}

static void take_snapshot(struct binaries *binaries, struct binary *binary)
{
	if (binary->is_elf && !binary->bytes && !binary->copied)
		snapshots_take(&binaries->snapshots, binary, binary_open(binary, binaries->guest),
			       false);
}

void binaries_take_hits(struct binaries *binaries, const struct hits *hits)
{
	binary_take_hits(&binaries->vdso, hits);
	for (size_t i = 0; i < binaries->nr; i++)
		if (binary_take_hits(binaries->list[i], hits))
			take_snapshot(binaries, binaries->list[i]);
}

void binaries_write_copies(struct binaries *binaries, struct notes *notes)
{
	if (binaries->vdso.hit)
		snapshots_write(&binaries->snapshots, &binaries->vdso);
	for (size_t i = 0; i < binaries->nr; i++) {
		struct binary *binary = binaries->list[i];

		if (!binary->is_elf || !binary->hit || binary_is_in_place(binary))
			continue;
		take_snapshot(binaries, binary);
		snapshots_write(&binaries->snapshots, binary);
		if (!binary->copied)
			notes_add(
				notes, NOTE_WARNING, "no-copy",
				"the trace has no copy of %s, as %s; for its symbols, report with --symfs",
				binary->path,
				binary->status.st_size > TRACE_MAX_COPY ? "it is over 256 MiB" :
									  "it went away too soon");
	}
}

/* The kernel gives every task of our word size the same vDSO. Its section table comes last. */
static void find_vdso(struct binary *vdso)
{
	ElfW(Ehdr) *image = (void *)getauxval(AT_SYSINFO_EHDR);
	int fd;

	vdso->id = VDSO_OBJECT;
	vdso->bytes = image;
	vdso->size = image ? image->e_shoff + (size_t)image->e_shnum * image->e_shentsize : 0;
	fd = image ? open_bytes(vdso) : -1;
	vdso->found = fd >= 0;
	vdso->is_elf = vdso->found && build_id_read(fd, &vdso->build_id);
	close(fd);
}

struct binaries *binaries_new(struct trace_writer *writer)
{
	struct binaries *binaries = xcalloc(1, sizeof(*binaries));

	elf_version(EV_CURRENT);
	find_vdso(&binaries->vdso);
	snapshots_init(&binaries->snapshots, writer);
	return binaries;
}

void binaries_free(struct binaries *binaries)
{
	hash_clear(&binaries->by_key, NULL);
	hash_clear(&binaries->names, free);
	snapshots_free(&binaries->snapshots);
	for (size_t i = 0; i < binaries->nr; i++) {
		free(binaries->list[i]->places);
		free(binaries->list[i]->path);
		free(binaries->list[i]);
	}
	free(binaries->vdso.places);
	free(binaries->list);
	free(binaries);
}
