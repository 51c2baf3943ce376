// SPDX-License-Identifier: GPL-2.0
/* A file that is only mapped as data is never opened: its path is all that a report shows. */
#include <stdlib.h>
#include <string.h>

#include "record/binary.h"
#include "record/data.h"
#include "trace/memory.h"
#include "util/procfs.h"

/* In later kernels the record of a first brk() does not call the heap by its name. */
static bool starts_the_heap(struct data_maps *data, const struct trace_map *map)
{
	uint64_t *start = hash_get(&data->heap_starts, map->pid, 0);

	if (!start) {
		start = hash_get_or_add(&data->heap_starts, map->pid, 0, sizeof(*start));
		*start = proc_heap_start((pid_t)map->pid);
	}
	return map->start == *start;
}

static void forget_heap(struct data_maps *data, uint32_t pid)
{
	uint64_t *start = hash_get(&data->heap_starts, pid, 0);

	if (start)
		hash_remove(&data->heap_starts, pid, 0);
	free(start);
}

/* Each piece of shared anonymous memory has an inode too. */
static uint64_t shared_identity(const struct mapping *mapping)
{
	if (!mapping->is_shared || !mapping->inode)
		return 0;
	return TRACE_SHARED_MARK |
	       ((uint64_t)hash_words(mapping->device, 0) << 32 ^ mapping->inode);
}

void data_map(struct data_maps *data, const struct mapping *mapping, struct trace_writer *writer)
{
	const struct trace_map *map = &mapping->map;
	struct binary *code = mapping->binary && mapping->binary->is_elf ? mapping->binary : NULL;
	struct trace_data_map record = {
		map->header, map->start, map->length, map->offset, shared_identity(mapping),
		map->pid
	};
	const char *path = mapping->path;

	if (!strcmp(path, "//anon") && starts_the_heap(data, map))
		path = "[heap]";
	spaces_map(&data->spaces, map->pid, map->header.time,
		   &(struct map){ map->start, map->start + map->length, map->offset,
				  backing_get(&data->backings, path, 0, code) });
	if (mapping->is_data)
		trace_write_data_map(writer, &record, path);
}

void data_exec(struct data_maps *data, uint32_t pid, uint64_t time)
{
	spaces_exec(&data->spaces, pid, time);
	forget_heap(data, pid);
}

void data_fork(struct data_maps *data, uint32_t pid, uint64_t time, uint32_t parent)
{
	spaces_fork(&data->spaces, pid, time, parent);
	forget_heap(data, pid);
}

void data_hit(struct data_maps *data, struct binaries *binaries,
	      const struct pmustall_sample *sample)
{
	const struct maps *maps = spaces_at(&data->spaces, sample->pid, sample->header.time);
	const struct pmustall_memory *access = sample_memory(sample);
	const struct map *map = access ? maps_find(maps, access->address) : NULL;
	const struct map *code = map ? maps_code_of(maps, map) : NULL;

	if (code)
		binaries_hit_data(binaries, ((struct backing *)code->object)->code,
				  offset_beside_code(code, access->address));
}

void data_maps_clear(struct data_maps *data)
{
	spaces_clear(&data->spaces);
	backings_clear(&data->backings);
	hash_clear(&data->heap_starts, free);
}
