// SPDX-License-Identifier: GPL-2.0
/* The recorder and the reader of a trace find a variable's file in the same way. */
#include <stdlib.h>
#include <string.h>

#include "symbols/data.h"

#define SMALLEST_PAGE 4096
/* A file has a few, and one more for each part whose protection has changed. */
#define MAX_SEGMENTS 16

struct backing *backing_get(struct backings *backings, const char *path, uint64_t shared,
			    void *code)
{
	const char *name =
		hash_intern(&backings->paths, !*path || !strcmp(path, "//anon") ? "[anon]" : path);
	struct backing *backing = hash_get_or_add(&backings->all, (uintptr_t)name | !code,
						  (uintptr_t)code ?: shared, sizeof(*backing));

	*backing = (struct backing){ name, shared, code };
	return backing;
}

void backings_clear(struct backings *backings)
{
	hash_clear(&backings->names, function_free);
	hash_clear(&backings->all, free);
	hash_clear(&backings->paths, free);
}

static const struct backing *backing_of(const struct map *map)
{
	return map->object;
}

static bool is_anonymous(const struct map *map)
{
	return backing_of(map)->path[0] != '/';
}

static const struct map *find_code(const struct maps *maps, const struct map *map, bool below)
{
	const char *path = backing_of(map)->path;

	for (int i = 0; i < MAX_SEGMENTS && map && backing_of(map)->path == path; i++) {
		if (backing_of(map)->code)
			return map;
		map = below ? maps_previous(maps, map->start) : maps_next(maps, map->end);
	}
	return NULL;
}

const struct map *maps_code_of(const struct maps *maps, const struct map *map)
{
	if (is_anonymous(map))
		map = maps_previous(maps, map->start);
	if (!map || backing_of(map)->shared || is_anonymous(map))
		return NULL;
	return find_code(maps, map, true) ?: find_code(maps, map, false);
}

struct function *data_named(struct backings *backings, struct objects *objects, const char *name)
{
	uintptr_t key = (uintptr_t)hash_intern(&backings->paths, name);
	struct function *function = hash_get(&backings->names, key, 0);

	if (function)
		return function;
	function = function_new(objects_get_named(objects, OBJECT_NONE, "[unknown]"), name);
	return hash_set(&backings->names, key, 0, function);
}

static struct place find_variable(const struct maps *maps, const struct map *map, uint64_t address)
{
	const struct map *code = maps_code_of(maps, map);
	struct variables *variables;
	struct function *variable, *bss;
	uint64_t in_file;

	if (!code)
		return (struct place){ 0 };
	variables = object_variables(backing_of(code)->code);
	in_file = offset_beside_code(code, address) + variables->code_bias;
	variable = symtab_find(&variables->symtab, in_file);
	if (!is_anonymous(map))
		return (struct place){ variable, in_file };
	bss = variables->bss;
	/* Nothing reports an unmap, so this memory may have taken the place of a library's data. */
	if (!bss || in_file >= bss->end ||
	    in_file - (address - map->start) < (bss->start & -SMALLEST_PAGE))
		return (struct place){ 0 };
	return (struct place){ variable ?: bss, in_file };
}

struct datum data_locate(struct backings *backings, struct objects *objects,
			 const struct maps *maps, uint64_t space, uint64_t address)
{
	const struct map *map = maps_find(maps, address);
	struct datum datum = { .space = space, .offset = address };

	if (map)
		datum.place = find_variable(maps, map, address);
	if (!datum.place.function)
		datum.place = (struct place){ data_named(backings, objects,
							 map ? backing_of(map)->path : "[unknown]"),
					      address };
	if (map && backing_of(map)->shared) {
		datum.space = backing_of(map)->shared;
		datum.offset = address - map->start + map->offset;
	}
	return datum;
}
