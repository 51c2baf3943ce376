/* SPDX-License-Identifier: GPL-2.0 */
/* For memory samples: each process's maps of all kinds, and the pages of files that were hit. */
#ifndef RECORD_DATA_H
#define RECORD_DATA_H

#include "record/binaries.h"
#include "record/spaces.h"
#include "symbols/data.h"

/* A zeroed one is empty. */
struct data_maps {
	struct spaces spaces; /* apart from those of code, in which any map is executable */
	struct backings backings;
	struct hash_table heap_starts; /* by pid */
};

/* Takes maps in time order, and writes those that are not executable. */
void data_map(struct data_maps *data, const struct mapping *mapping, struct trace_writer *writer);
void data_exec(struct data_maps *data, uint32_t pid, uint64_t time);
void data_fork(struct data_maps *data, uint32_t pid, uint64_t time, uint32_t parent);

/* Notes the variable that @sample may have touched, so that the trace keeps its name. */
void data_hit(struct data_maps *data, struct binaries *binaries,
	      const struct pmustall_sample *sample);
void data_maps_clear(struct data_maps *data);

#endif
