/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a trace to a file or a pipe. The first failure sticks, and later writes do nothing. */
#ifndef TRACE_WRITER_H
#define TRACE_WRITER_H

#include <stddef.h>

#include "trace/info.h"
#include "util/error.h"

struct trace_writer;

/* Takes over @fd, which messages call @name, and writes the header. */
struct trace_writer *trace_writer_new(int fd, const char *name, const struct trace_info *info);

/* Adds a record of record->size bytes. */
void trace_write(struct trace_writer *writer, const struct pmustall_record *record);

/*
 * The same for a sample of the module's. Returns the number of its shape (trace/shapes.h), which
 * may have been another shape's before.
 */
uint32_t trace_write_sample(struct trace_writer *writer, const struct pmustall_sample *sample);

/* The block that is being filled, for whoever adds samples in bulk with pack_repeat(). */
struct packer *trace_packer(struct trace_writer *writer);

/* These fill in the type, the size and the offsets of the texts. */
void trace_write_map(struct trace_writer *writer, const struct trace_map *map, const char *path);
void trace_write_data_map(struct trace_writer *writer, const struct trace_data_map *map,
			  const char *path);
void trace_write_comm(struct trace_writer *writer, const struct trace_comm *comm, const char *name);
void trace_write_symbol(struct trace_writer *writer, const struct trace_symbol *symbol,
			const char *name, const char *object);
void trace_write_function(struct trace_writer *writer, const struct trace_function *function,
			  const char *linkage_name, const char *name);
void trace_write_variable(struct trace_writer *writer, const struct trace_variable *variable,
			  const char *linkage_name, const char *name);
void trace_write_cgroup(struct trace_writer *writer, const struct trace_cgroup *cgroup,
			const char *path);

/* Promises that no later record is older than @time, which lets a reader pass on the rest. */
void trace_write_round(struct trace_writer *writer, uint64_t time);

/* Stores the contents of a trace_map's @object, of at most TRACE_MAX_COPY bytes. */
#define TRACE_MAX_COPY (256U << 20)
void trace_write_copy(struct trace_writer *writer, uint32_t object, const void *bytes, size_t size);

/* Writes out what has been added, so that it survives the writer's death. */
void trace_flush(struct trace_writer *writer);

/* The errno of the first failure or 0, and the bytes written so far. */
int trace_writer_errno(const struct trace_writer *writer);
uint64_t trace_writer_size(const struct trace_writer *writer);

/* Marks the trace complete, closes it and frees @writer. Returns 0 or -1. */
int trace_writer_finish(struct trace_writer *writer, struct error *error);

#endif
