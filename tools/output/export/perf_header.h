/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a perf.data around its records: header, attributes and features. */
#ifndef EXPORT_PERF_HEADER_H
#define EXPORT_PERF_HEADER_H

#include <stdio.h>

#include "trace/info.h"

struct perf_file {
	FILE *out;
	const struct trace_info *info;
	bool is_pipe;
	off_t data_offset;
	void *build_ids; /* a tsearch() tree */
};

/* The ID that ties an event's records to its attribute. */
static inline uint64_t perf_event_id(unsigned int event)
{
	return event + 1;
}

/* Writes what precedes the records. The caller has set out and info. */
void perf_file_begin(struct perf_file *file);

/* Notes @map's build ID for the table at the end. */
void perf_file_add_build_id(struct perf_file *file, const struct trace_map *map);

/* Writes what follows the records, and completes the header. */
void perf_file_end(struct perf_file *file);

#endif
