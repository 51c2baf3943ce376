/* SPDX-License-Identifier: GPL-2.0 */
/* The container around a trace's records. See docs/trace-format.md. */
#ifndef TRACE_FORMAT_H
#define TRACE_FORMAT_H

#include <stddef.h>
#include <stdint.h>

#include "trace/info.h"

#define TRACE_MAGIC "PMUTRACE"
#define TRACE_VERSION 2

/* The keys of the properties that have an index: an event's, and a core type's. */
#define TRACE_EVENT_PROPERTY "event"
#define TRACE_KIND_PROPERTY "event_kind"
#define TRACE_CORE_TYPE_PROPERTY "core_type"
#define TRACE_CORE_CPUS_PROPERTY "core_type_cpus"

struct trace_file_header {
	char magic[8];
	uint32_t version; /* changes only if older readers would go wrong */
	uint32_t machine;
	uint32_t backend;
	uint32_t nr_cpus;
	uint32_t nr_events;
	uint32_t config_flags;
	uint32_t target;
	uint32_t check;
};

enum trace_block_kind {
	TRACE_BLOCK_INFO = 1, /* the first: EVENT and PROPERTY records */
	TRACE_BLOCK_RECORDS, /* version 1 has these where version 2 has SAMPLES */
	TRACE_BLOCK_SYMBOLS, /* SYMBOL records and the kernel's MAP records */
	TRACE_BLOCK_COPY, /* bytes of an object; its blocks are consecutive */
	TRACE_BLOCK_END, /* the last, and empty */
	TRACE_BLOCK_SAMPLES, /* any records, packed as trace/shapes.h says */
};

/* The most that a block holds, and the most that this may take once compressed. */
#define TRACE_BLOCK_BYTES (256U << 10)
#define TRACE_PACKED_BYTES (TRACE_BLOCK_BYTES + 4096)

/* One or more zstd frames follow, each with a checksum. */
struct trace_block {
	uint32_t kind;
	uint32_t object; /* of a COPY block */
	uint32_t packed_size;
	uint32_t size;
	uint32_t check;
};

/*
 * The last field of both headers: FNV-1a of the others, begun from the header's offset.
 * It tells a damaged size from a file that was cut short, and notices a missing block.
 */
static inline uint32_t trace_header_check(const void *header, size_t size, uint64_t offset)
{
	const unsigned char *bytes = header;
	uint32_t hash = 0x811c9dc5 ^ (uint32_t)offset;

	for (size_t i = 0; i < size - sizeof(hash); i++)
		hash = (hash ^ bytes[i]) * 0x01000193;
	return hash;
}

struct trace_writer;

/* Writes @size bytes, at most TRACE_BLOCK_BYTES, as one block, whatever they are. */
void trace_write_block(struct trace_writer *writer, uint32_t kind, uint32_t object,
		       const void *bytes, size_t size);

#endif
