// SPDX-License-Identifier: GPL-2.0
/* A line replaces the earlier ones that it overlaps, from the time at which it was written. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "record/jit_map.h"

#define GRANULE_SHIFT 8

struct jit_entry {
	struct jit_entry *older;
	uint64_t start, end;
	uint64_t since;
	bool written;
	char name[];
};

static void write_entry(const struct jit_map *map, struct jit_entry *entry)
{
	struct trace_symbol symbol = { .header.time = entry->since,
				       .start = entry->start,
				       .length = entry->end - entry->start,
				       .pid = map->pid };

	if (!entry->written)
		trace_write_symbol(map->writer, &symbol, entry->name, map->path);
	entry->written = true;
}

void jit_map_hit(struct jit_map *map, uint64_t address)
{
	const struct map *found = maps_find(&map->entries, address);

	if (found)
		write_entry(map, found->object);
	else
		hash_set(&map->unnamed, address >> GRANULE_SHIFT, 0, map);
}

static bool was_hit(const struct jit_map *map, const struct jit_entry *entry)
{
	uint64_t first = entry->start >> GRANULE_SHIFT, last = (entry->end - 1) >> GRANULE_SHIFT;

	/* A symbol too many does no harm, and a line can claim any size. */
	if (last - first > UINT16_MAX)
		return map->unnamed.nr;
	for (uint64_t granule = first; granule <= last; granule++)
		if (hash_get(&map->unnamed, granule, 0))
			return true;
	return false;
}

/* "START SIZE NAME", with both numbers in hex. NULL for any other line. */
static struct jit_entry *parse_line(const char *line)
{
	char *size, *name;
	uint64_t start = strtoull(line, &size, 16), end = start + strtoull(size, &name, 16);
	struct jit_entry *entry;
	size_t length;

	if (name == size || !strspn(name, " \t") || end <= start)
		return NULL;
	name += strspn(name, " \t");
	for (length = strlen(name); length && isspace((unsigned char)name[length - 1]);)
		length--;
	if (!length)
		return NULL;
	entry = xcalloc(1, sizeof(*entry) + length + 1);
	entry->start = start;
	entry->end = end;
	memcpy(entry->name, name, length);
	return entry;
}

/*
 * Samples of the old code and of the new may still be in the rings, so both are written.
 * Returns whether @entry replaces anything.
 */
static bool replace_entries(struct jit_map *map, struct jit_entry *entry, uint64_t time)
{
	const struct map *old = maps_next(&map->entries, entry->start);
	bool any = false;

	for (; old && old->start < entry->end; old = maps_next(&map->entries, old->end)) {
		struct jit_entry *before = old->object;

		if (before->since < time)
			write_entry(map, before);
		entry->since = MAX(entry->since, MAX(time, before->since + 1));
		any |= before->written;
	}
	return any;
}

static bool stands_already(const struct jit_map *map, const struct jit_entry *entry)
{
	const struct map *old = maps_find(&map->entries, entry->start);

	return old && old->start == entry->start && old->end == entry->end &&
	       !strcmp(((struct jit_entry *)old->object)->name, entry->name);
}

static void add_line(struct jit_map *map, const char *line, uint64_t time)
{
	struct jit_entry *entry = parse_line(line);

	if (!entry || stands_already(map, entry)) {
		free(entry);
		return;
	}
	entry->older = map->newest;
	map->newest = entry;
	entry->since = map->since;
	if (replace_entries(map, entry, time) || was_hit(map, entry))
		write_entry(map, entry);
	maps_insert(&map->entries, &(struct map){ entry->start, entry->end, .object = entry });
}

/* A runtime that dumps its map, as the JVM does, writes it anew from the start. */
static void seek_unread(struct jit_map *map, FILE *file)
{
	size_t length = map->last_line ? strlen(map->last_line) : 0;
	char *now = xcalloc(length + 1, 1);

	fflush(file);
	if (!length || fseeko(file, map->offset - (off_t)length, SEEK_SET) ||
	    fread(now, 1, length, file) != length || strcmp(now, map->last_line))
		rewind(file);
	free(now);
}

/* Returns the next line, which lasts until the one after it; or NULL. */
static const char *next_line(struct jit_map *map, FILE *file, bool whole)
{
	char *line = NULL;
	size_t size = 0;
	ssize_t length = getline(&line, &size, file);

	if (length <= 0 || (!whole && line[length - 1] != '\n')) {
		free(line);
		return NULL;
	}
	free(map->last_line);
	map->last_line = line;
	map->offset += length;
	return line;
}

void jit_map_read(struct jit_map *map, FILE *file, uint64_t time, bool whole)
{
	const char *line;

	seek_unread(map, file);
	map->offset = ftello(file);
	while ((line = next_line(map, file, whole)))
		add_line(map, line, time);
}

void jit_map_skip(struct jit_map *map, FILE *file)
{
	rewind(file);
	for (map->offset = 0; next_line(map, file, true);)
		;
}

void jit_map_clear(struct jit_map *map)
{
	while (map->newest) {
		struct jit_entry *entry = map->newest;

		map->newest = entry->older;
		free(entry);
	}
	maps_clear(&map->entries);
	hash_clear(&map->unnamed, NULL);
	free(map->last_line);
	free(map->path);
}
