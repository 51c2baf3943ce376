/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A SAMPLES block, for both its writer and its reader. See docs/trace-format.md.
 *
 * Most of a sample repeats an earlier one: its task, event, page of code and sections. That
 * part is its shape. The first sample of a shape is stored whole, and later ones as its number
 * and their other fields, in columns of one byte, which leaves zstd little to do.
 */
#ifndef TRACE_SHAPES_H
#define TRACE_SHAPES_H

#include <pmustall.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The bits of an IP that are not its shape's. No system has smaller pages. */
#define SHAPE_IP_BITS 0xfffU

/* What stands for a record in the two columns of codes. Any other code is a shape's number. */
enum {
	CODE_RECORD, /* the block's next record, as it is */
	CODE_NEW_SHAPE, /* the same, and it is a sample whose shape gets the next number */
	FIRST_SHAPE,
	SHAPE_LIMIT = 1 << 16,
};

#define SHAPES_BYTES (4U << 20)

/* The first column of each field; its low byte comes first. */
enum {
	COLUMN_CODE = 0,
	COLUMN_IP = 2, /* from here on, only samples of known shapes have entries */
	COLUMN_OVERSHOOT = 4,
	COLUMN_CPU = 6,
	COLUMN_TIME = 8, /* signed, since the sample before */
	COLUMN_PERIOD = 12, /* XOR the period before of the same event */
	NR_COLUMNS = 16,
};

/* The records follow, and then the columns. */
struct samples_header {
	uint32_t nr_codes;
	uint32_t nr_repeats; /* the codes that are numbers of shapes */
};

static inline uint64_t columns_size(struct samples_header header)
{
	return (uint64_t)header.nr_codes * COLUMN_IP +
	       (uint64_t)header.nr_repeats * (NR_COLUMNS - COLUMN_IP);
}

/* What the next sample is coded against. It lasts from block to block, and starts zeroed. */
struct shapes {
	uint64_t time;
	uint64_t periods[PMUSTALL_EVENT_LIMIT];
	uint32_t nr, used;
	struct pmustall_sample *by_number[SHAPE_LIMIT];
	char bytes[SHAPES_BYTES] __attribute__((aligned(8)));
};

static inline bool can_be_shape(const struct pmustall_record *record)
{
	return record->type == PMUSTALL_RECORD_SAMPLE && !(record->size % 8) &&
	       record->size >= sizeof(struct pmustall_sample) &&
	       ((const struct pmustall_sample *)record)->event < PMUSTALL_EVENT_LIMIT;
}

static inline void shapes_forget(struct shapes *shapes)
{
	shapes->nr = 0;
	shapes->used = 0;
}

/* Copies @shape and returns its number. Without room for it, all others are forgotten first. */
static inline uint32_t shapes_add(struct shapes *shapes, const struct pmustall_sample *shape)
{
	size_t size = shape->header.size;
	uint32_t number;

	if (FIRST_SHAPE + shapes->nr == SHAPE_LIMIT || shapes->used + size > SHAPES_BYTES)
		shapes_forget(shapes);
	number = FIRST_SHAPE + shapes->nr++;
	shapes->by_number[number] = memcpy(shapes->bytes + shapes->used, shape, size);
	shapes->used += size;
	shapes->time = shape->header.time;
	shapes->periods[shape->event] = shape->period;
	return number;
}

#endif
