// SPDX-License-Identifier: GPL-2.0
/* Reads a file's functions and variables as a report would, and writes those that samples hit. */
#include <string.h>
#include <unistd.h>

#include "record/keep.h"
#include "symbols/cache.h"
#include "symbols/object.h"

#define MAX_PAGES_SEARCHED 4096

/* Empty if it is the linkage name. */
static const char *shown_name(struct function *function)
{
	const char *name = function_name(function);

	return strcmp(name, function->linkage_name) ? name : "";
}

static void write_function(const struct binary *binary, struct place place, uint64_t offset,
			   struct trace_writer *writer)
{
	struct function *function = place.function;
	struct trace_function record = {
		.start = function->start,
		.length = function->end - function->start,
		.offset = offset - (place.address - function->start),
		.object = binary->id,
		.flags = (function->rank == RANK_UNNAMED ? TRACE_FUNCTION_UNNAMED : 0) |
			 (function->thumb ? TRACE_FUNCTION_THUMB : 0),
	};

	trace_write_function(writer, &record, function->linkage_name, shown_name(function));
}

static void write_functions(const struct binary *binary, struct object *object,
			    struct trace_writer *writer)
{
	const struct function *last = NULL;

	for (uint64_t at = 0; binary_next_hit(binary, &at); at++) {
		struct place place = object_place_at_offset(object, at);

		if (place.function->end && place.function != last)
			write_function(binary, place, at, writer);
		last = place.function;
	}
}

static bool is_on_a_hit_page(const struct binary *binary, uint64_t offset, uint64_t length)
{
	uint64_t nr_pages = (offset % DATA_PAGE + length - 1) / DATA_PAGE + 1;

	/* Such a variable is large, and a damaged size must not keep us here. */
	if (nr_pages > MAX_PAGES_SEARCHED)
		return true;
	for (uint64_t i = 0; i < nr_pages; i++)
		if (hash_get(&binary->data_pages, (offset & -DATA_PAGE) + i * DATA_PAGE, 0))
			return true;
	return false;
}

static void write_variable(const struct binary *binary, struct function *variable,
			   uint64_t code_bias, struct trace_writer *writer)
{
	struct trace_variable record = {
		.start = variable->start,
		.length = variable->end - variable->start,
		.code_bias = code_bias,
		.object = binary->id,
	};

	if (variable->start < variable->end &&
	    is_on_a_hit_page(binary, record.start - code_bias, record.length))
		trace_write_variable(writer, &record, variable->linkage_name, shown_name(variable));
}

static void write_variables(const struct binary *binary, struct variables *variables,
			    struct trace_writer *writer)
{
	size_t nr = symtab_sort(&variables->symtab);

	for (size_t i = 0; i < nr; i++)
		write_variable(binary, variables->symtab.functions[i], variables->code_bias,
			       writer);
	if (variables->bss)
		write_variable(binary, variables->bss, variables->code_bias, writer);
}

/* A debug file beside the program is rebuilt with it. */
static int store_debug_file(const char *key, const struct image *image)
{
	int fd = image && image->linked_path ? open_regular_file(NULL, image->linked_path) : -1;
	int failure = fd < 0 ? 0 : cache_store(key, CACHED_DEBUG_FILE, fd);

	if (fd >= 0)
		close(fd);
	return failure;
}

int keep_binary(const struct binary *binary, int fd, struct trace_writer *writer)
{
	struct objects objects = { 0 };
	struct object *object = objects_get_named(&objects, OBJECT_FILE, binary->path);
	struct cache_key key;
	int failure;

	binary_describe(binary, &object->identity);
	key = cache_key(&object->identity, binary->path);
	failure = cache_store(key.text, CACHED_FILE, fd);
	object_read(object, fd);
	write_functions(binary, object, writer);
	if (binary->data_pages.nr)
		write_variables(binary, object_variables(object), writer);
	if (!failure && binary->build_id.size)
		failure = store_debug_file(key.text, object->image);
	objects_clear(&objects);
	return failure;
}
