// SPDX-License-Identifier: GPL-2.0
/* Finds the file behind each map, and makes sure that it is the one that ran. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "symbols/object.h"
#include "util/alloc.h"

static struct object *add_object(struct objects *objects, enum object_kind kind, const char *path)
{
	struct object *object = xcalloc(1, sizeof(*object));

	object->path = xstrdup(path);
	object->name = basename(object->path);
	object->kind = kind;
	object->owner = objects;
	object->unknown = function_new(object, "[unknown]");
	objects->all = array_grow(objects->all, objects->nr, sizeof(struct object *));
	objects->all[objects->nr++] = object;
	return object;
}

static struct object *get_object(struct objects *objects, enum object_kind kind, const char *path,
				 const char *version)
{
	char *text = xasprintf("%s %s", version, path);
	uintptr_t identity = (uintptr_t)hash_intern(&objects->identities, text);
	struct object *object = hash_get(&objects->by_identity, identity, kind);

	free(text);
	if (object)
		return object;
	return hash_set(&objects->by_identity, identity, kind, add_object(objects, kind, path));
}

struct object *objects_get_named(struct objects *objects, enum object_kind kind, const char *path)
{
	return get_object(objects, kind, path, "");
}

/* One build may be several files, as in two containers, and the trace may hold any of them. */
static void add_copy(struct object *object, uint32_t number)
{
	for (size_t i = 0; i < object->nr_copies; i++)
		if (object->copies[i] == number)
			return;
	object->copies = array_grow(object->copies, object->nr_copies, sizeof(*object->copies));
	object->copies[object->nr_copies++] = number;
	if (object->state >= OBJECT_MISSING)
		object->state = OBJECT_UNREAD;
}

struct object *objects_get_mapped(struct objects *objects, const struct trace_map *map)
{
	const char *path = trace_text(map, map->path);
	struct object *object;
	struct build_id_text version;

	if (map->pid == TRACE_KERNEL_PID)
		return objects_get_named(objects, OBJECT_KERNEL, path);
	if (!*path || !strncmp(path, "//", 2))
		return objects_get_named(objects, OBJECT_ANONYMOUS, "[anonymous]");
	if (*path != '/' && !map->object)
		return objects_get_named(objects, OBJECT_ANONYMOUS, path);

	version = trace_build_id_text(map->build_id, map->build_id_size);
	if (!map->build_id_size)
		snprintf(version.text, sizeof(version.text), "%llu,%llu,%u", map->file_size,
			 map->file_mtime, map->object);
	object = get_object(objects, OBJECT_FILE, path, version.text);
	object->identity = *map;
	if (map->object)
		add_copy(object, map->object);
	return object;
}

static void free_function(void *function)
{
	function_free(function);
}

void objects_clear(struct objects *objects)
{
	for (size_t i = 0; i < objects->nr; i++) {
		struct object *object = objects->all[i];

		image_close(object->image);
		symtab_clear(&object->symtab);
		hash_clear(&object->inlined, free_function);
		function_free(object->unknown);
		free(object->segments);
		free(object->copies);
		free(object->path);
		free(object);
	}
	free(objects->all);
	hash_clear(&objects->by_identity, NULL);
	hash_clear(&objects->identities, free);
}

static enum object_state verify(const struct object *object, const struct image *image,
				const struct stat *status)
{
	const struct trace_map *ran = &object->identity;

	if (!image)
		return OBJECT_UNUSABLE;
	if (ran->build_id_size) {
		bool same = image_has_build_id(image, ran->build_id, ran->build_id_size);

		return same ? OBJECT_GOOD : OBJECT_CHANGED;
	}
	if (!ran->file_size)
		return OBJECT_UNVERIFIED;
	if (ran->file_size != (uint64_t)status->st_size)
		return OBJECT_CHANGED;
	if (ran->file_mtime == (uint64_t)status->st_mtime)
		return OBJECT_GOOD;
	/* Copying a file to another machine gives it a new date. */
	return object->owner->search.symfs ? OBJECT_UNVERIFIED : OBJECT_CHANGED;
}

/* Sets the object's state, and returns its image if that may be used. */
static struct image *open_image(struct object *object)
{
	const struct search_options *search = &object->owner->search;
	struct stat status = { 0 };
	struct image *image;
	int fd;

	for (size_t i = 0; object->owner->reader && i < object->nr_copies; i++) {
		fd = trace_open_copy(object->owner->reader, object->copies[i]);
		image = fd < 0 ? NULL : image_open(fd, object->path, search);
		if (image) {
			/* The trace has whole seconds, so round up. */
			if (object->identity.file_mtime)
				object->built.tv_sec = (time_t)(object->identity.file_mtime + 1);
			object->state = OBJECT_GOOD;
			return image;
		}
	}
	errno = ENOENT;
	fd = *object->path == '/' ? open_regular_file(search->symfs, object->path) : -1;
	if (fd < 0) {
		object->state = errno == ENOENT ? OBJECT_MISSING : OBJECT_UNUSABLE;
		return NULL;
	}
	fstat(fd, &status);
	object->built = status.st_mtim;
	image = image_open(fd, object->path, search);
	object->state = verify(object, image, &status);
	if (object->state < OBJECT_MISSING)
		return image;
	image_close(image);
	return NULL;
}

static void read_file(struct object *object)
{
	struct image *image = open_image(object);
	GElf_Phdr header;

	if (!image)
		return;
	object->machine = image->machine;
	for (int i = 0; gelf_getphdr(image->elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		object->segments = array_grow(object->segments, object->nr_segments,
					      sizeof(*object->segments));
		object->segments[object->nr_segments++] =
			(struct segment){ header.p_offset, header.p_filesz, header.p_vaddr };
	}
	image_read_functions(image, &object->symtab, object);
	object->image = image;
}

static bool is_readable_file(struct object *object)
{
	if (object->kind != OBJECT_FILE)
		return false;
	if (object->state == OBJECT_UNREAD)
		read_file(object);
	return object->state < OBJECT_MISSING;
}

struct place object_place_at(struct object *object, uint64_t address)
{
	struct function *function = NULL;

	if (is_readable_file(object))
		function = symtab_find(&object->symtab, address);
	return (struct place){ function ?: object->unknown, address };
}

struct place object_place_at_offset(struct object *object, uint64_t offset)
{
	for (size_t i = 0; is_readable_file(object) && i < object->nr_segments; i++) {
		const struct segment *segment = &object->segments[i];

		if (offset - segment->offset < segment->size)
			return object_place_at(object, offset - segment->offset + segment->address);
	}
	return (struct place){ object->unknown, offset };
}

struct image *object_image(struct object *object)
{
	return is_readable_file(object) ? object->image : NULL;
}

const uint8_t *object_code(struct object *object, uint64_t address, size_t *size)
{
	return object_image(object) ? image_bytes(object->image, address, size) : NULL;
}

const char *object_source_line(struct object *object, uint64_t address, int *line)
{
	return object_image(object) ? image_source_line(object->image, address, line) : NULL;
}
