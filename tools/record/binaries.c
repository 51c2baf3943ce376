// SPDX-License-Identifier: GPL-2.0
/* Finds, identifies and copies the files that tasks have mapped. */
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <link.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/binaries.h"
#include "record/proc.h"
#include "util/alloc.h"
#include "util/regular.h"

#define VDSO_OBJECT 1

struct range {
	uint64_t start;
	uint64_t length;
};

struct build_id {
	uint8_t size;
	uint8_t bytes[TRACE_MAX_BUILD_ID];
};

struct object {
	uint32_t id;
	char *path;
	struct build_id build_id;
	bool found; /* then status is that of the mapped file */
	bool is_elf;
	bool in_other_mounts;
	int fd; /* or -1 */
	struct stat status;
	struct range *ranges; /* where it was mapped, in any process */
	size_t nr_ranges;
};

/* An object is known by its build ID, by its inode, or by both. */
struct key {
	const char *path;
	struct build_id build_id;
	uint64_t device;
	uint64_t inode;
	struct object *object;
};

struct binaries {
	void *keys; /* a tsearch() tree */
	struct object **list;
	size_t nr;
	size_t spare_fds;
	pid_t guest; /* the last task seen in another mount namespace */
	struct object vdso;
};

static int compare_build_ids(const struct build_id *a, const struct build_id *b)
{
	return a->size != b->size ? a->size - b->size : memcmp(a->bytes, b->bytes, a->size);
}

static int compare_keys(const void *left, const void *right)
{
	const struct key *a = left, *b = right;

	if (a->inode != b->inode)
		return a->inode < b->inode ? -1 : 1;
	if (a->device != b->device)
		return a->device < b->device ? -1 : 1;
	return compare_build_ids(&a->build_id, &b->build_id) ?: strcmp(a->path, b->path);
}

static struct object *look_up(const struct binaries *binaries, const struct key *key)
{
	struct key *const *node = tfind(key, &binaries->keys, compare_keys);

	return node ? (*node)->object : NULL;
}

static void add_key(struct binaries *binaries, const struct key *key, struct object *object)
{
	struct key *kept = xcalloc(1, sizeof(*kept));

	*kept = *key;
	kept->path = object->path;
	kept->object = object;
	allocated(tsearch(kept, &binaries->keys, compare_keys));
}

/* Returns whether @fd is an ELF file. */
static bool read_build_id(int fd, struct build_id *build_id)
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

/* Takes @path, which it frees, if that is the file of @key. */
static bool try_path(struct object *object, const struct key *key, char *path)
{
	struct build_id build_id;
	int fd = file_open_regular(path);

	free(path);
	if (fd < 0)
		return false;
	object->is_elf = read_build_id(fd, &build_id);
	/* On overlayfs and btrfs a map's device is not the one that stat() gives. */
	object->found = !fstat(fd, &object->status) &&
			(key->build_id.size ? !compare_build_ids(&build_id, &key->build_id) :
					      object->status.st_ino == key->inode);
	if (!object->found) {
		close(fd);
		return false;
	}
	object->build_id = build_id;
	object->fd = fd;
	return true;
}

/* The task may have gone. Then the file may be where we, or its container's tasks, see it. */
static void find_file(struct binaries *binaries, struct object *object, const struct key *key,
		      const struct trace_map *map)
{
	if (!try_path(object, key,
		      xasprintf("/proc/%u/map_files/%llx-%llx", map->pid, map->start,
				map->start + map->length)) &&
	    !try_path(object, key, xasprintf("/proc/%u/root%s", map->pid, key->path)) &&
	    !try_path(object, key, xstrdup(key->path)) &&
	    !try_path(object, key, xasprintf("/proc/%d/root%s", binaries->guest, key->path)))
		return;
	if (object->is_elf && binaries->spare_fds) {
		binaries->spare_fds--;
	} else {
		close(object->fd);
		object->fd = -1;
	}
}

static struct object *add_object(struct binaries *binaries, const struct key *key)
{
	struct object *object = xcalloc(1, sizeof(*object));

	binaries->list = array_grow(binaries->list, binaries->nr, sizeof(struct object *));
	binaries->list[binaries->nr++] = object;
	object->id = VDSO_OBJECT + binaries->nr;
	object->path = xstrdup(key->path);
	object->build_id = key->build_id;
	object->fd = -1;
	add_key(binaries, key, object);
	return object;
}

static struct object *get_object(struct binaries *binaries, const struct mapping *mapping)
{
	const struct trace_map *map = &mapping->map;
	struct key key = { .path = mapping->path, .build_id.size = map->build_id_size };
	struct object *object, *same;

	memcpy(key.build_id.bytes, map->build_id, map->build_id_size);
	if (!map->build_id_size) {
		key.device = mapping->device;
		key.inode = mapping->inode;
	}
	object = look_up(binaries, &key) ?: add_object(binaries, &key);
	if (!object->found)
		find_file(binaries, object, &key, map);
	if (map->build_id_size || !object->build_id.size)
		return object;

	/* One object serves however the file was named, or the trace would copy it twice. */
	key = (struct key){ .path = mapping->path, .build_id = object->build_id };
	same = look_up(binaries, &key);
	if (!same)
		add_key(binaries, &key, object);
	return same && same->found ? same : object;
}

static void add_range(struct object *object, const struct trace_map *map)
{
	object->ranges = array_grow(object->ranges, object->nr_ranges, sizeof(*object->ranges));
	object->ranges[object->nr_ranges++] = (struct range){ map->start, map->length };
}

bool binaries_identify(struct binaries *binaries, struct mapping *mapping)
{
	struct trace_map *map = &mapping->map;
	struct object *object = &binaries->vdso;
	bool is_vdso = !strcmp(mapping->path, "[vdso]");

	if (!is_vdso && (mapping->path[0] != '/' || mapping->path[1] == '/'))
		return false;
	if (is_vdso) {
		/* A 32-bit task on a 64-bit kernel has another one than ours. */
		if (!object->found || (sizeof(long) == 8 && map->start <= UINT32_MAX))
			return true;
	} else {
		object = get_object(binaries, mapping);
		if (proc_has_other_mounts((pid_t)map->pid)) {
			object->in_other_mounts = true;
			binaries->guest = (pid_t)map->pid;
		}
	}
	add_range(object, map);
	map->object = object->id;
	map->build_id_size = object->build_id.size;
	memcpy(map->build_id, object->build_id.bytes, object->build_id.size);
	if (object->found && object->id != VDSO_OBJECT) {
		map->file_size = object->status.st_size;
		map->file_mtime = object->status.st_mtime;
	}
	return object->is_elf || object->build_id.size;
}

static bool was_hit(const struct object *object, const struct hits *hits)
{
	for (size_t i = 0; i < object->nr_ranges; i++)
		if (hits_within(hits, object->ranges[i].start, object->ranges[i].length))
			return true;
	return false;
}

static bool is_still_in_place(const struct object *object)
{
	struct stat now;

	return !object->in_other_mounts && !stat(object->path, &now) &&
	       now.st_dev == object->status.st_dev && now.st_ino == object->status.st_ino;
}

/* Returns why there can be no copy, or NULL. */
static const char *write_copy(const struct object *object, struct trace_writer *writer)
{
	size_t size = object->status.st_size;
	struct stat now;
	void *bytes;

	if (object->fd < 0)
		return "too many files were open";
	if (object->status.st_size > TRACE_MAX_COPY)
		return "it is over 256 MiB";
	if (fstat(object->fd, &now) || now.st_size != object->status.st_size ||
	    now.st_mtime != object->status.st_mtime)
		return "it was overwritten";
	bytes = allocated(malloc(size));
	if (pread(object->fd, bytes, size, 0) != (ssize_t)size) {
		free(bytes);
		return "it cannot be read";
	}
	trace_write_copy(writer, object->id, bytes, size);
	free(bytes);
	return NULL;
}

void binaries_write_copies(const struct binaries *binaries, const struct hits *hits,
			   struct trace_writer *writer, warn_fn warn)
{
	if (was_hit(&binaries->vdso, hits))
		write_copy(&binaries->vdso, writer);
	for (size_t i = 0; i < binaries->nr; i++) {
		const struct object *object = binaries->list[i];
		const char *obstacle;

		if (!object->found || !object->is_elf || !was_hit(object, hits) ||
		    is_still_in_place(object))
			continue;
		obstacle = write_copy(object, writer);
		if (obstacle)
			warn("the trace has no copy of %s, as %s; for its symbols, report with --symfs",
			     object->path, obstacle);
	}
}

/* The kernel gives every task of our word size the same vDSO. Its section table comes last. */
static void find_vdso(struct object *vdso)
{
	const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	ssize_t size = image ? (ssize_t)image->e_shoff + image->e_shnum * image->e_shentsize : 0;

	vdso->id = VDSO_OBJECT;
	vdso->fd = memfd_create("vdso", MFD_CLOEXEC);
	vdso->found = size && write(vdso->fd, image, size) == size &&
		      !fstat(vdso->fd, &vdso->status);
	vdso->is_elf = vdso->found && read_build_id(vdso->fd, &vdso->build_id);
}

struct binaries *binaries_new(void)
{
	struct binaries *binaries = xcalloc(1, sizeof(*binaries));
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	binaries->spare_fds = files.rlim_cur / 2;
	elf_version(EV_CURRENT);
	find_vdso(&binaries->vdso);
	return binaries;
}

static void release(struct object *object)
{
	if (object->fd >= 0)
		close(object->fd);
	free(object->ranges);
	free(object->path);
}

void binaries_free(struct binaries *binaries)
{
	tdestroy(binaries->keys, free);
	for (size_t i = 0; i < binaries->nr; i++) {
		release(binaries->list[i]);
		free(binaries->list[i]);
	}
	release(&binaries->vdso);
	free(binaries->list);
	free(binaries);
}
