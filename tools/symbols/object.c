// SPDX-License-Identifier: GPL-2.0
/* Finds the file behind each map, and makes sure that it is the one that ran. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "symbols/cache.h"
#include "symbols/kept.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/procfs.h"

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

static struct object *index_object(struct objects *objects, struct object *object, const char *key)
{
	object->key = hash_intern(&objects->identities, key);
	return hash_set(&objects->by_identity, (uintptr_t)object->key, object->kind, object);
}

static struct object *get_object(struct objects *objects, enum object_kind kind, const char *path,
				 const char *version)
{
	char *text = xasprintf("%s %s", version, path);
	uintptr_t identity = (uintptr_t)hash_intern(&objects->identities, text);
	struct object *object = hash_get(&objects->by_identity, identity, kind);

	object = object ?: index_object(objects, add_object(objects, kind, path), text);
	free(text);
	return object;
}

struct object *objects_get_named(struct objects *objects, enum object_kind kind, const char *path)
{
	return get_object(objects, kind, path, "");
}

/* One build may be several files, as in two containers, and the trace may hold any of them. */
static void add_number(struct object *object, uint32_t number)
{
	for (size_t i = 0; i < object->nr_numbers; i++)
		if (object->numbers[i] == number)
			return;
	object->numbers = array_grow(object->numbers, object->nr_numbers, sizeof(*object->numbers));
	object->numbers[object->nr_numbers++] = number;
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
		add_number(object, map->object);
	return object;
}

void object_set_user(struct object *object, struct object_user user)
{
	if (object->state >= OBJECT_MISSING && user.pid != object->user.pid)
		object->state = OBJECT_UNREAD;
	object->user = user;
}

void object_forget(struct object *object)
{
	free(object->owner->known_frames);
	object->owner->known_frames = NULL;
	image_close(object->image);
	symtab_clear(&object->symtab);
	hash_clear(&object->inlined, function_free);
	free(object->segments);
	object->image = NULL;
	object->segments = NULL;
	object->nr_segments = 0;
	object->state = OBJECT_UNREAD;
}

static void free_object(struct object *object)
{
	object_forget(object);
	symtab_clear(&object->variables.symtab);
	function_free(object->variables.bss);
	function_free(object->unknown);
	free(object->numbers);
	free(object->path);
	free(object);
}

void objects_sweep(struct objects *objects, uint64_t needed_since)
{
	struct hash_table old_keys = objects->identities;
	size_t nr = 0;

	objects->identities = (struct hash_table){ 0 };
	hash_clear(&objects->by_identity, NULL);
	for (size_t i = 0; i < objects->nr; i++) {
		struct object *object = objects->all[i];

		if (object->kind == OBJECT_FILE && object->last_needed < needed_since &&
		    !object->is_mapped) {
			free_object(object);
			continue;
		}
		object->is_mapped = false;
		objects->all[nr++] = index_object(objects, object, object->key);
	}
	objects->nr = nr;
	hash_clear(&old_keys, free);
}

void objects_clear(struct objects *objects)
{
	for (size_t i = 0; i < objects->nr; i++)
		free_object(objects->all[i]);
	free(objects->all);
	kept_clear(objects);
	hash_clear(&objects->by_identity, NULL);
	hash_clear(&objects->identities, free);
}

/* Copying a file to another machine, as to @symfs, gives it a new date. */
static enum object_state verify(const struct object *object, const struct image *image,
				const struct stat *status, const char *symfs)
{
	const struct trace_map *ran = &object->identity;

	if (!image)
		return OBJECT_UNUSABLE;
	if (ran->build_id_size) {
		bool same = image_has_build_id(image, ran->build_id, ran->build_id_size);

		return same ? OBJECT_GOOD : OBJECT_CHANGED;
	}
	/* A file that has a number but no size was no longer at its path when record looked. */
	if (!ran->file_size)
		return ran->object && !symfs ? OBJECT_CHANGED : OBJECT_UNVERIFIED;
	if (ran->file_size != (uint64_t)status->st_size)
		return OBJECT_CHANGED;
	if (ran->file_mtime == (uint64_t)status->st_mtime)
		return OBJECT_GOOD;
	return symfs ? OBJECT_UNVERIFIED : OBJECT_CHANGED;
}

/* When the file that ran was built. The trace has whole seconds, so round up. */
static void set_built(struct object *object, const struct stat *status)
{
	uint64_t recorded = object->identity.file_mtime;

	if (status && (!recorded || (uint64_t)status->st_mtime <= recorded))
		object->built = status->st_mtim;
	else if (recorded)
		object->built = (struct timespec){ (time_t)(recorded + 1) };
}

static bool try_copy(struct object *object, uint32_t number)
{
	int fd = object->owner->reader ? trace_open_copy(object->owner->reader, number) : -1;

	object->image = fd < 0 ? NULL : image_open(fd, object->path, &object->owner->search);
	if (object->image) {
		object->state = OBJECT_GOOD;
		set_built(object, NULL);
	}
	return object->image;
}

/* Takes over @fd. A failure that says more than "missing" stays in the object's state. */
static bool try_file(struct object *object, int fd, const char *symfs)
{
	struct stat status = { 0 };
	struct image *image;

	if (fd < 0)
		return false;
	fstat(fd, &status);
	image = image_open(fd, object->path, &object->owner->search);
	object->state = verify(object, image, &status, symfs);
	if (object->state >= OBJECT_MISSING) {
		image_close(image);
		return false;
	}
	object->image = image;
	set_built(object, &status);
	return true;
}

static bool try_path(struct object *object, const char *symfs, const char *path)
{
	int fd = open_regular_file(symfs, path);

	if (fd < 0 && errno != ENOENT)
		object->state = OBJECT_UNUSABLE;
	return try_file(object, fd, symfs);
}

/* Frees @path. */
static bool try_proc(struct object *object, char *path)
{
	bool found = try_path(object, NULL, path);

	free(path);
	return found;
}

static bool try_running(struct object *object)
{
	const struct object_user *user = &object->user;
	size_t size;
	const void *vdso = vdso_bytes(&size);

	if (*object->path != '/')
		return vdso && try_file(object, file_from_bytes(vdso, size), NULL);
	return try_proc(object, proc_task_path((pid_t)user->pid, "map_files/%" PRIx64 "-%" PRIx64,
					       user->start, user->end)) ||
	       try_proc(object, proc_task_path((pid_t)user->pid, "root%s", object->path));
}

/* Sets the object's image, or says in its state why there is none. */
static void find_file(struct object *object)
{
	const char *symfs = object->owner->search.symfs, *path = object->path;
	bool can_verify = object->identity.build_id_size || object->identity.file_size;

	object->state = OBJECT_MISSING;
	for (size_t i = 0; i < object->nr_numbers; i++)
		if (try_copy(object, object->numbers[i]))
			return;
	if (object->owner->search.live && try_running(object))
		return;
	if (*path != '/' || try_path(object, symfs, path) || !can_verify)
		return;
	if (symfs && (try_path(object, symfs, strrchr(path, '/')) || try_path(object, NULL, path)))
		return;
	try_file(object, cache_open(cache_key(&object->identity, path).text, CACHED_FILE), NULL);
}

void object_add_segment(struct object *object, struct segment segment)
{
	object->segments = array_grow(object->segments, object->nr_segments, sizeof(segment));
	object->segments[object->nr_segments++] = segment;
}

static void read_image(struct object *object)
{
	struct image *image = object->image;
	GElf_Phdr header;

	if (!image)
		return;
	object->machine = image->machine;
	for (int i = 0; gelf_getphdr(image->elf, i, &header); i++)
		if (header.p_type == PT_LOAD)
			object_add_segment(object,
					   (struct segment){ header.p_offset, header.p_filesz,
							     header.p_vaddr });
	image_read_functions(image, &object->symtab, object);
}

void object_read(struct object *object, int fd)
{
	object->image = image_open(fd, object->path, &object->owner->search);
	object->state = object->image ? OBJECT_GOOD : OBJECT_UNUSABLE;
	read_image(object);
}

/* A file that stays mapped could not be freed when it is deleted, and may be overwritten. */
static void keep_only_names(struct object *object)
{
	for (size_t i = 0; i < object->symtab.nr; i++) {
		struct function *function = object->symtab.functions[i];

		if (function->details & DETAIL_SOURCE)
			function_name(function);
		function->source = NULL;
	}
	image_close(object->image);
	object->image = NULL;
}

static void read_file(struct object *object)
{
	find_file(object);
	read_image(object);
	if (kept_apply(object) && !object->image)
		object->state = OBJECT_NAMES_ONLY;
	if (object->owner->search.live)
		keep_only_names(object);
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
