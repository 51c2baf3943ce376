/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files behind executable maps. Each is held open from its first map on, so that
 * the trace can take a copy of those that a later report could not find.
 */
#ifndef RECORD_OBJECTS_H
#define RECORD_OBJECTS_H

#include <sys/types.h>

#include "record/hits.h"
#include "record/notes.h"
#include "trace/writer.h"

/* A map as the kernel reports it: with a build ID, or else with an inode. */
struct mapping {
	struct trace_map map;
	const char *path;
	uint64_t device;
	uint64_t inode;
};

struct objects;

struct objects *objects_new(void);
void objects_free(struct objects *objects);

/* Fills in the map's object, build ID, size and time. Returns whether it is of an ELF file. */
bool objects_identify(struct objects *objects, struct mapping *mapping);

void objects_write_copies(const struct objects *objects, const struct hits *hits,
			  struct trace_writer *writer, note_fn warn);

#endif
