// SPDX-License-Identifier: GPL-2.0
/* Gathers records into blocks, compresses them and writes them out. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zstd.h>

#include "trace/pack.h"
#include "trace/writer.h"
#include "util/alloc.h"

/* Texts are cut to these lengths, so that all events and properties share the first block. */
#define MAX_TEXT 4095
#define MAX_PROPERTY (MAX_TEXT / 2)
#define MAX_EVENT_NAMES (TRACE_BLOCK_BYTES / 2) /* together */

/* The recorder shares the machine with what it measures, so speed counts most. */
#define COMPRESSION_LEVEL 1
/* Most columns are one long run, and the rest noise. Short matches there cost more than all else. */
#define COLUMN_LEVEL (-24)
#define COLUMN_MIN_MATCH 7
#define COLUMN_HASH_BITS 8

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
	ZSTD_CCtx *zstd, *column_zstd;
	struct gathered names; /* apart, or each symbol would end a block of samples */
	struct {
		struct trace_block header;
		char frames[TRACE_PACKED_BYTES];
	} packed;
	struct packer samples;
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

/* Adds a frame to those of the block that is being written. */
static void add_frame(struct trace_writer *writer, ZSTD_CCtx *zstd, const void *bytes, size_t size)
{
	struct trace_block *header = &writer->packed.header;
	size_t packed = ZSTD_compress2(zstd, writer->packed.frames + header->packed_size,
				       TRACE_PACKED_BYTES - header->packed_size, bytes, size);

	if (ZSTD_isError(packed))
		writer->failure = ENOMEM;
	else
		header->packed_size += packed;
}

/* The last @columns of the @size bytes are compressed as columns. */
static void write_block(struct trace_writer *writer, uint32_t kind, uint32_t object,
			const char *bytes, size_t size, size_t columns)
{
	struct trace_block *header = &writer->packed.header;

	if (writer->failure)
		return;
	*header = (struct trace_block){ kind, object, .size = size };
	add_frame(writer, writer->zstd, bytes, size - columns);
	if (columns)
		add_frame(writer, writer->column_zstd, bytes + size - columns, columns);
	header->check = trace_header_check(header, sizeof(*header), writer->offset);
	write_bytes(writer, &writer->packed, sizeof(*header) + header->packed_size);
}

void trace_write_block(struct trace_writer *writer, uint32_t kind, uint32_t object,
		       const void *bytes, size_t size)
{
	write_block(writer, kind, object, bytes, size, 0);
}

/* Symbols go first, so that whoever reads along has them before their samples. */
void trace_flush(struct trace_writer *writer)
{
	struct gathered *names = &writer->names;
	size_t columns = columns_size(writer->samples.header);
	size_t size = pack_finish(&writer->samples);

	if (names->size)
		trace_write_block(writer, names->kind, 0, names->bytes, names->size);
	names->size = 0;
	if (size)
		write_block(writer, TRACE_BLOCK_SAMPLES, 0, writer->samples.block, size, columns);
}

static struct packer *packer_with_room(struct trace_writer *writer, size_t size)
{
	if (!pack_has_room(&writer->samples, size))
		trace_flush(writer);
	return &writer->samples;
}

static void *reserve(struct trace_writer *writer, uint32_t kind, size_t size)
{
	struct gathered *block = &writer->names;

	if (kind == TRACE_BLOCK_SAMPLES)
		return pack_reserve(packer_with_room(writer, size), size);
	if (block->size && (kind != block->kind || block->size + size > TRACE_BLOCK_BYTES))
		trace_flush(writer);
	block->kind = kind;
	block->size += size;
	return block->bytes + block->size - size;
}

struct packer *trace_packer(struct trace_writer *writer)
{
	return &writer->samples;
}

uint32_t trace_write_sample(struct trace_writer *writer, const struct pmustall_sample *sample)
{
	uint32_t shape = pack_find_shape(&writer->samples, sample);

	if (shape && pack_repeat(packer_with_room(writer, 0), sample, shape))
		return shape;
	return pack_new_shape(packer_with_room(writer, sample->header.size), sample);
}

void trace_write(struct trace_writer *writer, const struct pmustall_record *record)
{
	if (can_be_shape(record))
		trace_write_sample(writer, (const void *)record);
	else
		memcpy(reserve(writer, TRACE_BLOCK_SAMPLES, record->size), record, record->size);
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
	return TRACE_BLOCK_SAMPLES;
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

static ZSTD_CCtx *new_compressor(int level)
{
	ZSTD_CCtx *zstd = allocated(ZSTD_createCCtx());

	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, level);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	return zstd;
}

struct trace_writer *trace_writer_new(int fd, const char *name, const struct trace_info *info)
{
	struct trace_writer *writer = xcalloc(1, sizeof(*writer));

	writer->fd = fd;
	writer->name = xstrdup(name);
	writer->zstd = new_compressor(COMPRESSION_LEVEL);
	writer->column_zstd = new_compressor(COLUMN_LEVEL);
	ZSTD_CCtx_setParameter(writer->column_zstd, ZSTD_c_minMatch, COLUMN_MIN_MATCH);
	ZSTD_CCtx_setParameter(writer->column_zstd, ZSTD_c_hashLog, COLUMN_HASH_BITS);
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
	hash_clear(&writer->samples.numbers, NULL);
	ZSTD_freeCCtx(writer->zstd);
	ZSTD_freeCCtx(writer->column_zstd);
	free(writer->name);
	free(writer);
	return result;
}
