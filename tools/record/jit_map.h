/* SPDX-License-Identifier: GPL-2.0 */
/* One /tmp/perf-PID.map, read as it grows. The lines that samples hit go into the trace. */
#ifndef RECORD_JIT_MAP_H
#define RECORD_JIT_MAP_H

#include "symbols/maps.h"
#include "trace/writer.h"

struct jit_entry;

/* Starts zeroed but for the first four. */
struct jit_map {
	struct trace_writer *writer;
	char *path; /* as the process sees it; it is freed with the map */
	uint32_t pid;
	uint64_t since; /* when the process began */

	struct maps entries; /* those that stand now */
	struct jit_entry *newest; /* a list of all */
	struct hash_table unnamed; /* roughly where samples hit that have no entry yet */
	off_t offset; /* of what has not been read */
	char *last_line; /* which ends there */
};

void jit_map_hit(struct jit_map *map, uint64_t address);

/* Reads the lines that @file has gained up to @time. With @whole, the last line needs no end. */
void jit_map_read(struct jit_map *map, FILE *file, uint64_t time, bool whole);

/* Passes over all that @file holds now. */
void jit_map_skip(struct jit_map *map, FILE *file);

void jit_map_clear(struct jit_map *map);

#endif
