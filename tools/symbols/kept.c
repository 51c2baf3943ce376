// SPDX-License-Identifier: GPL-2.0
/* These records come before the maps that tell which object they belong to, so they wait here. */
#include <stdlib.h>
#include <string.h>

#include "symbols/kept.h"

struct kept_file {
	struct hash_table by_start, variables;
};

void kept_add(struct objects *objects, const struct trace_function *record)
{
	struct kept_file *file = hash_get_or_add(&objects->kept, record->object, 0, sizeof(*file));
	size_t size = record->header.size;

	memcpy(hash_get_or_add(&file->by_start, record->start, size, size), record, size);
}

void kept_add_variable(struct objects *objects, const struct trace_variable *record)
{
	struct kept_file *file = hash_get_or_add(&objects->kept, record->object, 0, sizeof(*file));
	size_t size = record->header.size;

	memcpy(hash_get_or_add(&file->variables, record->start, record->length << 16 | size, size),
	       record, size);
}

/* Stretches a segment over the function, or makes one. */
static void cover(struct object *object, const struct trace_function *record)
{
	struct segment *segment = object->segments, *end = segment + object->nr_segments;
	uint64_t bias = record->start - record->offset, top = record->offset + record->length;

	while (segment < end && segment->address - segment->offset != bias)
		segment++;
	if (segment == end) {
		object_add_segment(object, (struct segment){ record->offset, record->length,
							     record->start });
		return;
	}
	if (top < segment->offset + segment->size)
		top = segment->offset + segment->size;
	if (record->offset < segment->offset)
		*segment = (struct segment){ record->offset, .address = record->start };
	segment->size = top - segment->offset;
}

static void add_function(struct object *object, const struct trace_function *record)
{
	const char *name = trace_text(record, record->name);
	struct function *function = symtab_add(&object->symtab, object,
					       trace_text(record, record->linkage_name),
					       record->start, record->start + record->length);

	function->name = *name ? xstrdup(name) : NULL;
	function->thumb = record->flags & TRACE_FUNCTION_THUMB;
	/* The file's own name for it wins, where the file has one. */
	function->rank = record->flags & TRACE_FUNCTION_UNNAMED ? RANK_UNNAMED : RANK_MARKER;
	if (!object->image)
		cover(object, record);
}

bool kept_apply(struct object *object)
{
	const struct trace_function *record;
	bool any = false;

	for (size_t i = 0; i < object->nr_numbers; i++) {
		const struct kept_file *file =
			hash_get(&object->owner->kept, object->numbers[i], 0);

		for (size_t at = 0; file && (record = hash_next(&file->by_start, &at)); any = true)
			add_function(object, record);
	}
	return any;
}

static void add_variable(struct object *object, const struct trace_variable *record)
{
	const char *linkage_name = trace_text(record, record->linkage_name);
	const char *name = trace_text(record, record->name);
	uint64_t end = record->start + record->length;
	struct function *variable;

	object->variables.code_bias = record->code_bias;
	if (!*linkage_name) {
		if (!object->variables.bss)
			object_set_bss(object, record->start, end);
		return;
	}
	variable = symtab_add(&object->variables.symtab, object, linkage_name, record->start, end);
	variable->name = *name ? xstrdup(name) : NULL;
	variable->rank = RANK_MARKER;
}

void kept_apply_variables(struct object *object)
{
	const struct trace_variable *record;

	for (size_t i = 0; i < object->nr_numbers; i++) {
		const struct kept_file *file =
			hash_get(&object->owner->kept, object->numbers[i], 0);

		for (size_t at = 0; file && (record = hash_next(&file->variables, &at));)
			add_variable(object, record);
	}
}

static void free_file(void *value)
{
	struct kept_file *file = value;

	hash_clear(&file->by_start, free);
	hash_clear(&file->variables, free);
	free(file);
}

void kept_clear(struct objects *objects)
{
	hash_clear(&objects->kept, free_file);
}
