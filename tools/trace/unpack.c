// SPDX-License-Identifier: GPL-2.0
#include "trace/unpack.h"
#include "trace/check.h"

#define CODES_AHEAD 8

static const char misfit[] = "a block's samples do not match its columns";

const char *unpack_begin(struct unpacker *unpacker, size_t size)
{
	struct samples_header header;
	uint64_t columns;

	memcpy(&header, unpacker->block, sizeof(header));
	columns = columns_size(header);
	if (sizeof(header) + columns > size || !header.nr_codes)
		return misfit;
	unpacker->header = header;
	unpacker->next_code = 0;
	unpacker->next_repeat = 0;
	unpacker->records = unpacker->block + sizeof(header);
	unpacker->records_end = unpacker->block + size - columns;
	return NULL;
}

/* @entry is in a field's first column, and each column has @nr entries. */
static inline uint32_t get16(const uint8_t *entry, size_t nr)
{
	return entry[0] | entry[nr] << 8;
}

static inline uint32_t get32(const uint8_t *entry, size_t nr)
{
	return get16(entry, nr) | get16(entry + 2 * nr, nr) << 16;
}

/* Turns a copy of a shape into the next sample. */
static bool fill_in(struct unpacker *unpacker, struct pmustall_sample *sample)
{
	size_t nr = unpacker->header.nr_repeats;
	struct shapes *shapes = &unpacker->shapes;
	const uint8_t *entry = (const uint8_t *)unpacker->records_end +
			       (size_t)COLUMN_IP * unpacker->header.nr_codes +
			       unpacker->next_repeat;

	if (unpacker->next_repeat++ == nr)
		return false;
	sample->ip = (sample->ip & ~(uint64_t)SHAPE_IP_BITS) | get16(entry, nr);
	sample->overshoot = get16(entry + (COLUMN_OVERSHOOT - COLUMN_IP) * nr, nr);
	sample->header.cpu = get16(entry + (COLUMN_CPU - COLUMN_IP) * nr, nr);
	shapes->time += (int32_t)get32(entry + (COLUMN_TIME - COLUMN_IP) * nr, nr);
	sample->header.time = shapes->time;
	shapes->periods[sample->event] ^= get32(entry + (COLUMN_PERIOD - COLUMN_IP) * nr, nr);
	sample->period = shapes->periods[sample->event];
	return true;
}

/* The record or the shape that @code stands for, or NULL. */
static const struct pmustall_record *source_of(const struct unpacker *unpacker, uint32_t code)
{
	const struct pmustall_record *record = (const void *)unpacker->records;
	const struct shapes *shapes = &unpacker->shapes;

	if (code >= FIRST_SHAPE)
		return code - FIRST_SHAPE < shapes->nr ? &shapes->by_number[code]->header : NULL;
	if (!trace_record_fits(record, unpacker->records_end - unpacker->records) ||
	    record->size % 8 || record->size < sizeof(*record))
		return NULL;
	return code == CODE_RECORD || can_be_shape(record) ? record : NULL;
}

/*
 * Shapes are too many for the CPU's caches, and so is the table of them: fetch both ahead.
 * Unless it is inlined, GCC finds this function to have no effect, and drops it.
 */
static __always_inline void fetch_ahead(const struct unpacker *unpacker, const uint8_t *code)
{
	const struct shapes *shapes = &unpacker->shapes;
	size_t nr = unpacker->header.nr_codes;
	const char *shape;

	if (unpacker->next_code + 2 * CODES_AHEAD >= nr)
		return;
	__builtin_prefetch(&shapes->by_number[get16(code + 2 * CODES_AHEAD, nr)]);
	shape = (const void *)shapes->by_number[get16(code + CODES_AHEAD, nr)] ?: shapes->bytes;
	__builtin_prefetch(shape);
	__builtin_prefetch(shape + 64);
	__builtin_prefetch(shape + 128);
}

size_t unpack_some(struct unpacker *unpacker, char *to, const char **problem)
{
	const uint8_t *codes = (const void *)unpacker->records_end;
	size_t size = 0;

	for (*problem = misfit; unpack_has_more(unpacker); unpacker->next_code++) {
		uint32_t code = get16(codes + unpacker->next_code, unpacker->header.nr_codes);
		const struct pmustall_record *source = source_of(unpacker, code);
		void *record = to + size;

		fetch_ahead(unpacker, codes + unpacker->next_code);
		if (!source)
			return size;
		if (size + source->size > TRACE_BLOCK_BYTES)
			break;
		memcpy(record, source, source->size);
		if (code < FIRST_SHAPE)
			unpacker->records += source->size;
		if (code == CODE_NEW_SHAPE)
			shapes_add(&unpacker->shapes, record);
		if (code >= FIRST_SHAPE && !fill_in(unpacker, record))
			return size;
		size += source->size;
	}
	if (unpack_has_more(unpacker) || (unpacker->records == unpacker->records_end &&
					  unpacker->next_repeat == unpacker->header.nr_repeats))
		*problem = NULL;
	return size;
}
