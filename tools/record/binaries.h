/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files behind executable maps. Each is held open from its first map on, so that
 * the trace can take a copy of those that a later report could not find.
 */
#ifndef RECORD_BINARIES_H
#define RECORD_BINARIES_H

#include <sys/types.h>

#include "record/hits.h"
#include "record/warn.h"
#include "trace/writer.h"

/* A map as the kernel reports it: with a build ID, or else with an inode. */
struct mapping {
	struct trace_map map;
	const char *path;
	uint64_t device;
	uint64_t inode;
};

struct binaries;

struct binaries *binaries_new(void);
void binaries_free(struct binaries *binaries);

/* Fills in the map's object, build ID, size and time. Returns whether it is of an ELF file. */
bool binaries_identify(struct binaries *binaries, struct mapping *mapping);

void binaries_write_copies(const struct binaries *binaries, const struct hits *hits,
			   struct trace_writer *writer, warn_fn warn);

#endif
