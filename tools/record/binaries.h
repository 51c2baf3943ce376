/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files behind executable maps. None is held open. The trace takes a copy of those that
 * samples hit and that a later report could not find, and the hit functions of the others.
 */
#ifndef RECORD_BINARIES_H
#define RECORD_BINARIES_H

#include <sys/types.h>

#include "trace/writer.h"
#include "util/notes.h"

struct binary;

/* A map as the kernel reports it. */
struct mapping {
	struct trace_map map;
	const char *path;
	uint64_t device;
	uint64_t inode;
	uint64_t generation; /* tells apart files that had one inode number; 0 if unknown */
	int64_t date; /* when it was mapped; 0 for one that is there now */
	bool is_data; /* not executable */
	bool is_shared;
	struct binary *binary; /* from binaries_identify(), if it is known to be of a file */
};

struct binaries;

struct binaries *binaries_new(struct trace_writer *writer);
void binaries_free(struct binaries *binaries);

/* For a trace whose reader opens the files itself. A mapping's binary then says only that it is ELF. */
void binaries_keep_none(struct binaries *binaries);

/* Fills in the map's object, build ID, size and time. Returns whether it is of an ELF file. */
bool binaries_identify(struct binaries *binaries, struct mapping *mapping);

/* A descriptor of the file as it was mapped, or -1. */
int binaries_open(struct binaries *binaries, struct binary *binary);

/* The files of a short-lived process may still be reached through its parent @pid. */
void binaries_add_relative(struct binaries *binaries, pid_t pid);

/* Notes a sample at @offset, in a map of @binary that reaches the offset @end. */
void binaries_hit(struct binaries *binaries, struct binary *binary, uint64_t offset, uint64_t end);

/* The same for an access to data, at its offset_beside_code(). */
void binaries_hit_data(struct binaries *binaries, struct binary *binary, uint64_t offset);

/* Puts what a report will need of the files that were hit into the trace and the cache. */
void binaries_finish(struct binaries *binaries, struct notes *notes);

#endif
