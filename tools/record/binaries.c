// SPDX-License-Identifier: GPL-2.0
/* Numbers the files that tasks have mapped, and decides which the trace needs a copy of. */
#include <inttypes.h>
#include <libelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/binaries.h"
#include "record/keep.h"
#include "record/snapshots.h"
#include "symbols/cache.h"
#include "symbols/image.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/hash.h"
#include "util/procfs.h"

#define VDSO_OBJECT 1
/* Where none is kept, so many files are remembered, only to save opening them again. */
#define MOST_REMEMBERED 1024

struct binaries {
	struct hash_table names; /* paths, build IDs and inodes, as text */
	struct hash_table by_key;
	struct binary **list;
	size_t nr;
	uint32_t last_id;
	struct relatives relatives;
	struct binary vdso;
	struct snapshots snapshots;
	bool keeps_none;
};

static uintptr_t key_of(struct binaries *binaries, const char *text)
{
	return (uintptr_t)hash_intern(&binaries->names, text);
}

/* A file is known by its path with its inode, and once it is found, with its build ID too. */
static uintptr_t inode_key(struct binaries *binaries, const struct mapping *mapping)
{
	char text[64];

	snprintf(text, sizeof(text), "%" PRIx64 ":%" PRIx64 ":%" PRIx64, mapping->device,
		 mapping->inode, mapping->generation);
	return key_of(binaries, text);
}

static struct binary_place place_of(const struct trace_map *map)
{
	return (struct binary_place){ map->start, map->length, (pid_t)map->pid };
}

void binaries_add_relative(struct binaries *binaries, pid_t pid)
{
	pid_t *pids = binaries->relatives.pids;
	size_t at = 0;

	while (at < ARRAY_SIZE(binaries->relatives.pids) - 1 && pids[at] != pid)
		at++;
	memmove(pids + 1, pids, at * sizeof(*pids));
	pids[0] = pid;
}

static struct binary *add_binary(struct binaries *binaries, const struct mapping *mapping)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));

	binaries->list = array_grow(binaries->list, binaries->nr, sizeof(struct binary *));
	binaries->list[binaries->nr++] = binary;
	binary->id = VDSO_OBJECT + ++binaries->last_id;
	binary->path = xstrdup(mapping->path);
	binary->inode = mapping->inode;
	binary->first_mapped = mapping->date ?: date_now();
	return binary;
}

/* One binary serves however the file was named, or the trace would copy it twice. */
static struct binary *by_build_id(struct binaries *binaries, struct binary *binary,
				  const struct trace_map *map)
{
	const struct build_id *id = &binary->build_id;
	uintptr_t path = key_of(binaries, binary->path);
	uintptr_t version = key_of(binaries, trace_build_id_text(id->bytes, id->size).text);
	struct binary *same = hash_get(&binaries->by_key, path, version);

	if (!same)
		hash_set(&binaries->by_key, path, version, binary);
	if (!same || same == binary)
		return binary;
	same->place = place_of(map);
	return same;
}

static struct binary *get_binary(struct binaries *binaries, const struct mapping *mapping)
{
	const struct trace_map *map = &mapping->map;
	uintptr_t path = key_of(binaries, mapping->path);
	uintptr_t version = inode_key(binaries, mapping);
	struct binary *binary = hash_get(&binaries->by_key, path, version);
	int fd;

	if (!binary || binary_is_overwritten(binary, (pid_t)map->pid))
		binary = hash_set(&binaries->by_key, path, version, add_binary(binaries, mapping));
	binary->place = place_of(map);
	fd = binary->found ? -1 : binary_open(binary, &binaries->relatives);
	if (binary->build_id.size)
		binary = by_build_id(binaries, binary, map);
	if (proc_has_other_mounts((pid_t)map->pid)) {
		binary->in_other_mounts = true;
		binaries_add_relative(binaries, (pid_t)map->pid);
	}
	if (!binaries->keeps_none)
		snapshots_take(&binaries->snapshots, binary, fd, map->header.time);
	else if (fd >= 0)
		close(fd);
	return binary;
}

static void forget_all(struct binaries *binaries)
{
	hash_clear(&binaries->by_key, NULL);
	hash_clear(&binaries->names, free);
	for (size_t i = 0; i < binaries->nr; i++) {
		free(binaries->list[i]->hits);
		hash_clear(&binaries->list[i]->data_pages, NULL);
		free(binaries->list[i]->path);
		free(binaries->list[i]);
	}
	free(binaries->list);
	binaries->list = NULL;
	binaries->nr = 0;
}

bool binaries_identify(struct binaries *binaries, struct mapping *mapping)
{
	struct trace_map *map = &mapping->map;
	struct binary *binary = &binaries->vdso;
	static struct binary any_elf = { .is_elf = true };

	if (binaries->keeps_none && binaries->nr == MOST_REMEMBERED)
		forget_all(binaries);
	if (!strcmp(mapping->path, "[vdso]")) {
		/* A 32-bit task on a 64-bit kernel has another one than ours. */
		if (!binary->found || (sizeof(long) == 8 && map->start <= UINT32_MAX))
			return true;
	} else if (mapping->path[0] == '/' && mapping->path[1] != '/') {
		binary = get_binary(binaries, mapping);
	} else {
		return false;
	}
	mapping->binary = binary;
	if (binaries->keeps_none)
		mapping->binary = binary->is_elf ? &any_elf : NULL;
	binary_describe(binary, map);
	return binary->is_elf;
}

int binaries_open(struct binaries *binaries, struct binary *binary)
{
	int fd = binary->path ? binary_open(binary, &binaries->relatives) : -1;

	if (fd < 0 && snapshots_wait(&binaries->snapshots, binary))
		return file_from_bytes(binary->bytes, binary->size);
	return fd;
}

static void take_snapshot(struct binaries *binaries, struct binary *binary)
{
	if (binary->is_elf && !binary->bytes && !binary->copied)
		snapshots_take(&binaries->snapshots, binary,
			       binary_open(binary, &binaries->relatives), false);
}

static void mark_hit(struct binaries *binaries, struct binary *binary)
{
	if (binary->hit)
		return;
	binary->hit = true;
	take_snapshot(binaries, binary);
}

void binaries_hit(struct binaries *binaries, struct binary *binary, uint64_t offset, uint64_t end)
{
	if (binaries->keeps_none)
		return;
	binary_add_hit(binary, offset, end);
	mark_hit(binaries, binary);
}

void binaries_hit_data(struct binaries *binaries, struct binary *binary, uint64_t offset)
{
	hash_set(&binary->data_pages, offset & -DATA_PAGE, 0, binary);
	mark_hit(binaries, binary);
}

/* Returns 0, or the errno with which the cache failed. */
static int finish_binary(struct binaries *binaries, struct binary *binary, struct notes *notes)
{
	int fd;

	if (!binary_is_in_place(binary)) {
		take_snapshot(binaries, binary);
		snapshots_write(&binaries->snapshots, binary);
	}
	if (binary->copied)
		return 0;
	fd = binaries_open(binaries, binary);
	if (fd >= 0)
		return keep_binary(binary, fd, binaries->snapshots.writer);
	notes_add(notes, NOTE_WARNING, "no-copy",
		  "the trace lacks the functions of %s, which went away before it could be read",
		  binary->path);
	return 0;
}

void binaries_finish(struct binaries *binaries, struct notes *notes)
{
	bool told = false;

	if (binaries->vdso.hit)
		snapshots_write(&binaries->snapshots, &binaries->vdso);
	for (size_t i = 0; i < binaries->nr; i++) {
		struct binary *binary = binaries->list[i];
		int failure =
			binary->hit && binary->is_elf ? finish_binary(binaries, binary, notes) : 0;

		if (failure && !told)
			notes_add(
				notes, NOTE_WARNING, "not-cached",
				"cannot put %s into the build-ID cache (%s), so once it changes, reports will have its names but not its code or lines; " CACHE_VARIABLE
				" names another folder, or none if empty",
				binary->path, strerror(failure));
		told |= failure;
	}
}

static void find_vdso(struct binary *vdso)
{
	int fd;

	vdso->id = VDSO_OBJECT;
	vdso->bytes = vdso_bytes(&vdso->size);
	fd = vdso->bytes ? file_from_bytes(vdso->bytes, vdso->size) : -1;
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

void binaries_keep_none(struct binaries *binaries)
{
	binaries->keeps_none = true;
}

void binaries_free(struct binaries *binaries)
{
	snapshots_free(&binaries->snapshots);
	forget_all(binaries);
	free(binaries->vdso.hits);
	hash_clear(&binaries->vdso.data_pages, NULL);
	free(binaries);
}
