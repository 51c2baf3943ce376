/* SPDX-License-Identifier: GPL-2.0 */
/* The programs, libraries and other code that a trace names. Files are read when first hit. */
#ifndef SYMBOLS_OBJECT_H
#define SYMBOLS_OBJECT_H

#include <time.h>

#include "symbols/image.h"
#include "trace/reader.h"
#include "util/hash.h"

enum object_kind {
	OBJECT_NONE, /* stands for addresses outside every map */
	OBJECT_FILE,
	OBJECT_ANONYMOUS, /* JIT code and the like */
	OBJECT_KERNEL, /* or a module */
};

enum object_state {
	OBJECT_UNREAD,
	OBJECT_GOOD,
	OBJECT_UNVERIFIED, /* used, though nothing shows that it is the file that ran */
	OBJECT_NAMES_ONLY, /* the file is not at hand, but the trace has the functions that were hit */
	/* These give no symbols: */
	OBJECT_MISSING,
	OBJECT_CHANGED,
	OBJECT_UNUSABLE, /* not ELF, not a regular file, or not ours to read */
};

struct segment {
	uint64_t offset, size, address;
};

/* A variable is a struct function too. */
struct variables {
	struct symtab symtab;
	struct function *bss; /* all of it, for what has no symbol there; or NULL */
	uint64_t code_bias; /* as in struct trace_variable */
	bool read;
};

/* Where a running process has mapped a file. */
struct object_user {
	uint32_t pid;
	uint64_t start, end;
};

struct object {
	char *path;
	const char *name; /* without the folder */
	enum object_kind kind;
	enum object_state state;
	unsigned int machine; /* ELF's e_machine, once the file has been read */
	struct timespec built; /* the same; 0 if unknown */
	struct function *unknown; /* stands for its code outside every function */
	struct symtab symtab;
	struct variables variables; /* see object_variables() */
	struct hash_table inlined; /* functions, by name */

	struct objects *owner;
	struct trace_map identity;
	uint32_t *numbers; /* the trace's numbers for it */
	size_t nr_numbers;
	struct segment *segments;
	size_t nr_segments;
	struct image *image; /* NULL unless the file can be used */
	struct object_user user; /* with a live search, the latest */
	const char *key; /* among its owner's identities */
	bool is_mapped; /* for objects_sweep() */
	uint64_t last_needed; /* for whoever calls tasks_forget_functions() */
};

struct objects {
	struct trace_reader *reader; /* for its copies of files; or NULL */
	struct search_options search;
	struct object **all;
	size_t nr;
	struct hash_table identities;
	struct hash_table by_identity;
	struct hash_table kept; /* see kept.h; by the trace's numbers */
	struct known_frames *known_frames; /* the cache of frames.c; or NULL */
};

/* A code address. function is never NULL, and address is on the scale of function->start. */
struct place {
	struct function *function;
	uint64_t address;
};

struct object *objects_get_mapped(struct objects *objects, const struct trace_map *map);
struct object *objects_get_named(struct objects *objects, enum object_kind kind, const char *path);
void objects_clear(struct objects *objects);

/* Reads its functions from @fd, which it takes over, in place of looking for its file. */
void object_read(struct object *object, int fd);
void object_add_segment(struct object *object, struct segment segment);

/* A live search finds a container's file, or a deleted one, through a process that runs it. */
void object_set_user(struct object *object, struct object_user user);

/* Frees its functions. They are read again when they are next needed. */
void object_forget(struct object *object);

/* Frees the files that are neither marked as mapped nor needed since then, and clears the marks. */
void objects_sweep(struct objects *objects, uint64_t needed_since);

/* A name that is the same in every run: a JIT map's has the pid in it. */
static inline const char *object_stable_name(const struct object *object)
{
	return object->kind == OBJECT_ANONYMOUS ? "[anonymous]" : object->name;
}

/* The place at @offset in @object's file, and the one at an address of that file. */
struct place object_place_at_offset(struct object *object, uint64_t offset);
struct place object_place_at(struct object *object, uint64_t address);

/* Those of its file, and those that the trace keeps. */
struct variables *object_variables(struct object *object);
void object_set_bss(struct object *object, uint64_t start, uint64_t end);

/* Its file, which is read when first asked for; NULL if there is none to use. */
struct image *object_image(struct object *object);

/*
 * The code at a place's @address, with the number of bytes that follow in *@size.
 * NULL for kernel and JIT code, and for a file that is missing or has changed.
 */
const uint8_t *object_code(struct object *object, uint64_t address, size_t *size);

/* The path of @address's source file and its *@line, or NULL. Both last as long as @object. */
const char *object_source_line(struct object *object, uint64_t address, int *line);

#endif
