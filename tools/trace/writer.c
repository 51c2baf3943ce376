// SPDX-License-Identifier: GPL-2.0
/* Gathers records into blocks, compresses them and writes them out. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zstd.h>

#include "trace/format.h"
#include "trace/writer.h"
#include "util/alloc.h"

/* Texts are cut to these lengths, so that all events and properties share the first block. */
#define MAX_TEXT 4095
#define MAX_PROPERTY (MAX_TEXT / 2)
#define MAX_EVENT_NAMES (TRACE_BLOCK_BYTES / 2) /* together */

/* The recorder shares the machine with what it measures, so speed counts most. */
#define COMPRESSION_LEVEL 1

struct gathered {
	uint32_t kind;
	size_t size;
	char bytes[TRACE_BLOCK_BYTES] __attribute__((aligned(8)));
};

struct trace_writer {
	int fd;
	int failure;
	char *name;
	uint64_t offset;
	ZSTD_CCtx *zstd;
	struct gathered symbols, records; /* apart, or each symbol would end a block of records */
	struct {
		struct trace_block header;
		char frame[TRACE_PACKED_BYTES];
	} packed;
};

static void write_bytes(struct trace_writer *writer, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size && !writer->failure;) {
		ssize_t written = write(writer->fd, (const char *)bytes + done, size - done);

		if (written >= 0) {
			done += written;
			writer->offset += written;
		} else if (errno != EINTR) {
			writer->failure = errno;
		}
	}
}

void trace_write_block(struct trace_writer *writer, uint32_t kind, uint32_t object,
		       const void *bytes, size_t size)
{
	struct trace_block *header = &writer->packed.header;
	size_t packed;

	if (writer->failure)
		return;
	packed =
		ZSTD_compress2(writer->zstd, writer->packed.frame, TRACE_PACKED_BYTES, bytes, size);
	if (ZSTD_isError(packed)) {
		writer->failure = ENOMEM;
		return;
	}
	header->kind = kind;
	header->object = object;
	header->packed_size = packed;
	header->size = size;
	header->check = trace_header_check(header, sizeof(*header), writer->offset);
	write_bytes(writer, &writer->packed, sizeof(*header) + packed);
}

static void write_gathered(struct trace_writer *writer, struct gathered *block)
{
	if (block->size)
		trace_write_block(writer, block->kind, 0, block->bytes, block->size);
	block->size = 0;
}

/* Symbols go first, so that whoever reads along has them before their samples. */
void trace_flush(struct trace_writer *writer)
{
	write_gathered(writer, &writer->symbols);
	write_gathered(writer, &writer->records);
}

static void *reserve(struct trace_writer *writer, uint32_t kind, size_t size)
{
	struct gathered *block = kind == TRACE_BLOCK_SYMBOLS ? &writer->symbols : &writer->records;

	if (block->size && (kind != block->kind || block->size + size > TRACE_BLOCK_BYTES))
		trace_flush(writer);
	block->kind = kind;
	block->size += size;
	return block->bytes + block->size - size;
}

void trace_write(struct trace_writer *writer, const struct pmustall_record *record)
{
	memcpy(reserve(writer, TRACE_BLOCK_RECORDS, record->size), record, record->size);
}

static uint32_t block_for(const struct pmustall_record *record, unsigned int type)
{
	if (type == TRACE_RECORD_PROPERTY)
		return TRACE_BLOCK_INFO;
	if (type == TRACE_RECORD_SYMBOL || type == TRACE_RECORD_FUNCTION ||
	    type == TRACE_RECORD_VARIABLE ||
	    (type == TRACE_RECORD_MAP &&
	     ((const struct trace_map *)record)->pid == TRACE_KERNEL_PID))
		return TRACE_BLOCK_SYMBOLS;
	return TRACE_BLOCK_RECORDS;
}

/* Writes the @size bytes at @fixed and one or two texts, whose offsets are fields from @field on. */
static void write_with_texts(struct trace_writer *writer, unsigned int type, const void *fixed,
			     size_t size, size_t field, const char *first, const char *second)
{
	size_t limit = type == TRACE_RECORD_PROPERTY ? MAX_PROPERTY : MAX_TEXT;
	size_t first_length = strnlen(first, limit), second_at = size + first_length + 1;
	size_t second_length = second ? strnlen(second, limit) : 0;
	size_t whole = roundup(second ? second_at + second_length + 1 : second_at, 8);
	char *bytes = memset(reserve(writer, block_for(fixed, type), whole), 0, whole);
	struct pmustall_record *record = memcpy(bytes, fixed, size);
	uint16_t *offsets = (void *)(bytes + field);

	record->type = type;
	record->size = whole;
	offsets[0] = size;
	memcpy(bytes + size, first, first_length);
	if (second) {
		offsets[1] = second_at;
		memcpy(bytes + second_at, second, second_length);
	}
}

void trace_write_map(struct trace_writer *writer, const struct trace_map *map, const char *path)
{
	write_with_texts(writer, TRACE_RECORD_MAP, map, sizeof(*map),
			 offsetof(struct trace_map, path), path, NULL);
}

void trace_write_data_map(struct trace_writer *writer, const struct trace_data_map *map,
			  const char *path)
{
	write_with_texts(writer, TRACE_RECORD_DATA_MAP, map, sizeof(*map),
			 offsetof(struct trace_data_map, path), path, NULL);
}

void trace_write_comm(struct trace_writer *writer, const struct trace_comm *comm, const char *name)
{
	write_with_texts(writer, TRACE_RECORD_COMM, comm, sizeof(*comm),
			 offsetof(struct trace_comm, name), name, NULL);
}

void trace_write_symbol(struct trace_writer *writer, const struct trace_symbol *symbol,
			const char *name, const char *object)
{
	write_with_texts(writer, TRACE_RECORD_SYMBOL, symbol, sizeof(*symbol),
			 offsetof(struct trace_symbol, name), name, object);
}

void trace_write_function(struct trace_writer *writer, const struct trace_function *function,
			  const char *linkage_name, const char *name)
{
	write_with_texts(writer, TRACE_RECORD_FUNCTION, function, sizeof(*function),
			 offsetof(struct trace_function, linkage_name), linkage_name, name);
}

void trace_write_variable(struct trace_writer *writer, const struct trace_variable *variable,
			  const char *linkage_name, const char *name)
{
	write_with_texts(writer, TRACE_RECORD_VARIABLE, variable, sizeof(*variable),
			 offsetof(struct trace_variable, linkage_name), linkage_name, name);
}

void trace_write_cgroup(struct trace_writer *writer, const struct trace_cgroup *cgroup,
			const char *path)
{
	write_with_texts(writer, TRACE_RECORD_CGROUP, cgroup, sizeof(*cgroup),
			 offsetof(struct trace_cgroup, path), path, NULL);
}

static void write_property(struct trace_writer *writer, const char *key, uint32_t index,
			   const char *value)
{
	struct trace_property property = { .index = index };

	if (value)
		write_with_texts(writer, TRACE_RECORD_PROPERTY, &property, sizeof(property),
				 offsetof(struct trace_property, key), key, value);
}

void trace_write_round(struct trace_writer *writer, uint64_t time)
{
	struct pmustall_record round = {
		.type = TRACE_RECORD_ROUND,
		.size = sizeof(round),
		.time = time,
	};

	trace_write(writer, &round);
}

void trace_write_copy(struct trace_writer *writer, uint32_t object, const void *bytes, size_t size)
{
	trace_flush(writer);
	for (size_t at = 0; at < size; at += TRACE_BLOCK_BYTES)
		trace_write_block(writer, TRACE_BLOCK_COPY, object, (const char *)bytes + at,
				  MIN(size - at, TRACE_BLOCK_BYTES));
}

static void write_info(struct trace_writer *writer, const struct trace_info *info)
{
	struct trace_file_header header = {
		.version = TRACE_VERSION,
		.machine = info->machine,
		.backend = info->backend,
		.nr_cpus = info->nr_cpus,
		.nr_events = info->nr_events,
		.config_flags = info->config_flags,
		.target = info->target,
	};

	memcpy(header.magic, TRACE_MAGIC, sizeof(header.magic));
	header.check = trace_header_check(&header, sizeof(header), 0);
	write_bytes(writer, &header, sizeof(header));

	for (uint32_t i = 0; i < info->nr_events; i++) {
		const struct trace_event *event = &info->events[i];
		struct pmustall_event_record record = {
			.header = { .type = PMUSTALL_RECORD_EVENT, .size = sizeof(record) },
			.index = i,
			.event = event->event,
		};
		char *name =
			allocated(strndup(event->name ?: "", MAX_EVENT_NAMES / info->nr_events));

		memcpy(reserve(writer, TRACE_BLOCK_INFO, sizeof(record)), &record, sizeof(record));
		write_property(writer, TRACE_EVENT_PROPERTY, i, event->name ? name : NULL);
		if (event->kind_is_recorded)
			write_property(writer, TRACE_KIND_PROPERTY, i,
				       event_kind_name(event->kind));
		free(name);
	}
	for (unsigned int type = 0; type < PMUSTALL_MAX_CORE_TYPES; type++) {
		write_property(writer, TRACE_CORE_TYPE_PROPERTY, type, info->core_types[type].name);
		write_property(writer, TRACE_CORE_CPUS_PROPERTY, type, info->core_types[type].cpus);
	}
	for (unsigned int key = 0; key < TRACE_NR_PROPERTIES; key++)
		write_property(writer, trace_property_name(key), 0, info->properties[key]);
	trace_flush(writer);
}

struct trace_writer *trace_writer_new(int fd, const char *name, const struct trace_info *info)
{
	struct trace_writer *writer = xcalloc(1, sizeof(*writer));

	writer->fd = fd;
	writer->name = xstrdup(name);
	writer->zstd = allocated(ZSTD_createCCtx());
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1);
	write_info(writer, info);
	return writer;
}

int trace_writer_errno(const struct trace_writer *writer)
{
	return writer->failure;
}

uint64_t trace_writer_size(const struct trace_writer *writer)
{
	return writer->offset;
}

int trace_writer_finish(struct trace_writer *writer, struct error *error)
{
	int result = 0;

	trace_flush(writer);
	trace_write_block(writer, TRACE_BLOCK_END, 0, "", 0);
	if (close(writer->fd) && !writer->failure)
		writer->failure = errno;
	if (writer->failure)
		result = error_set(error,
				   "cannot write %s: %s; what was written before still opens",
				   writer->name, strerror(writer->failure));
	ZSTD_freeCCtx(writer->zstd);
	free(writer->name);
	free(writer);
	return result;
}
