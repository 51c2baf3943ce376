/* SPDX-License-Identifier: GPL-2.0 */
/* Gathers records into a SAMPLES block. Every sample pays for this, so that part is inline. */
#ifndef TRACE_PACK_H
#define TRACE_PACK_H

#include <stdbool.h>

#include "trace/format.h"
#include "trace/shapes.h"
#include "util/hash.h"

/* So many records keep a block's columns in the CPU's cache. The padding spreads them over its sets. */
#define MAX_CODES 4096
#define COLUMN_BYTES (MAX_CODES + 64)

#define NR_GUESSES 1024
#define SHAPE_TAIL offsetof(struct pmustall_sample, pid)

/* Starts zeroed. */
struct packer {
	struct samples_header header;
	size_t records_size;
	struct hash_table numbers; /* of the shapes, by their digest and page */
	uint16_t guesses[NR_GUESSES]; /* the latest, by page and size; they save the digest */
	uint8_t columns[NR_COLUMNS * COLUMN_BYTES];
	char block[TRACE_BLOCK_BYTES] __attribute__((aligned(8)));
	struct shapes shapes;
};

/* The most that the records stored whole may take. */
#define MAX_RECORDS_SIZE \
	(TRACE_BLOCK_BYTES - sizeof(struct samples_header) - MAX_CODES * NR_COLUMNS)

/* Whether the block can take one more record of @size bytes, or for 0 a sample of a known shape. */
static inline bool pack_has_room(const struct packer *packer, size_t size)
{
	return packer->header.nr_codes < MAX_CODES &&
	       (!size || packer->records_size + size <= MAX_RECORDS_SIZE);
}

static inline uint64_t word_at(const struct pmustall_sample *sample, size_t at)
{
	uint64_t word;

	memcpy(&word, (const char *)sample + at, sizeof(word));
	return word;
}

/* Only a hint, as has_shape() decides. */
static inline uint64_t shape_digest(const struct pmustall_sample *sample)
{
	uint64_t digest = 0;

	for (size_t at = SHAPE_TAIL, last = sample->header.size - sizeof(digest); at <= last;
	     at += sizeof(digest))
		digest = (digest + word_at(sample, at)) * 0x9e3779b97f4a7c15ULL;
	return digest;
}

static inline bool has_shape(const struct pmustall_sample *sample,
			     const struct pmustall_sample *shape)
{
	size_t size = shape->header.size;

	if (sample->header.size != size || (sample->ip ^ shape->ip) > SHAPE_IP_BITS ||
	    word_at(sample, SHAPE_TAIL) != word_at(shape, SHAPE_TAIL) ||
	    word_at(sample, SHAPE_TAIL + 8) != word_at(shape, SHAPE_TAIL + 8))
		return false;
	for (size_t at = sizeof(*sample); at < size; at += sizeof(uint64_t))
		if (word_at(sample, at) != word_at(shape, at))
			return false;
	return true;
}

/* The number of @sample's shape, or 0 if that is new. */
static inline uint32_t pack_find_shape(struct packer *packer, const struct pmustall_sample *sample)
{
	struct pmustall_sample **by_number = packer->shapes.by_number, **entry;
	uint16_t *guess =
		&packer->guesses[(sample->ip / (SHAPE_IP_BITS + 1) + sample->header.size) %
				 NR_GUESSES];

	if (*guess && has_shape(sample, by_number[*guess]))
		return *guess;
	if (sample->header.size < sizeof(*sample))
		return 0;
	entry = hash_get(&packer->numbers, shape_digest(sample), sample->ip | SHAPE_IP_BITS);
	if (!entry || !has_shape(sample, *entry))
		return 0;
	*guess = entry - by_number;
	return *guess;
}

static inline void put16(uint8_t *entry, uint32_t value)
{
	entry[0] = value;
	entry[COLUMN_BYTES] = value >> 8;
}

static inline void put32(uint8_t *entry, uint32_t value)
{
	put16(entry, value);
	put16(entry + 2 * COLUMN_BYTES, value >> 16);
}

/* Adds @sample, which has the shape @number, unless a field is too large for its columns. */
static inline bool pack_repeat(struct packer *packer, const struct pmustall_sample *sample,
			       uint32_t number)
{
	struct shapes *shapes = &packer->shapes;
	uint64_t elapsed = sample->header.time - shapes->time;
	uint64_t change = sample->period ^ shapes->periods[sample->event];
	uint64_t overshoot = sample->overshoot, cpu = sample->header.cpu;
	uint8_t *entry = packer->columns + packer->header.nr_repeats;

	if (((elapsed + (1U << 31)) | change) >> 32 || (overshoot | cpu) >> 16)
		return false;
	shapes->time = sample->header.time;
	shapes->periods[sample->event] = sample->period;
	packer->header.nr_repeats++;
	put16(packer->columns + packer->header.nr_codes++, number);
	put16(entry + COLUMN_IP * COLUMN_BYTES, sample->ip & SHAPE_IP_BITS);
	put16(entry + COLUMN_OVERSHOOT * COLUMN_BYTES, overshoot);
	put16(entry + COLUMN_CPU * COLUMN_BYTES, cpu);
	put32(entry + COLUMN_TIME * COLUMN_BYTES, elapsed);
	put32(entry + COLUMN_PERIOD * COLUMN_BYTES, change);
	return true;
}

/* Room for a record of @size bytes that is stored as it is. */
void *pack_reserve(struct packer *packer, size_t size);

/* Adds @sample, which can_be_shape(), as the first of a shape. Returns the shape's number. */
uint32_t pack_new_shape(struct packer *packer, const struct pmustall_sample *sample);

/* Completes packer->block and returns its size, or 0 if it is empty. The next block then begins. */
size_t pack_finish(struct packer *packer);

#endif
