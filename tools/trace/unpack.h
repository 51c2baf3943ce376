/* SPDX-License-Identifier: GPL-2.0 */
/* Turns SAMPLES blocks back into records, which the caller has yet to check. */
#ifndef TRACE_UNPACK_H
#define TRACE_UNPACK_H

#include <stdbool.h>

#include "trace/format.h"
#include "trace/shapes.h"

/* Starts zeroed, and takes a trace's blocks in their order. */
struct unpacker {
	struct samples_header header;
	uint32_t next_code, next_repeat;
	const char *records, *records_end;
	struct shapes shapes;
	char block[TRACE_BLOCK_BYTES] __attribute__((aligned(8)));
};

/* Begins on the @size bytes in unpacker->block. Returns NULL, or what is wrong with them. */
const char *unpack_begin(struct unpacker *unpacker, size_t size);

static inline bool unpack_has_more(const struct unpacker *unpacker)
{
	return unpacker->next_code < unpacker->header.nr_codes;
}

/* Fills up to TRACE_BLOCK_BYTES at @to, and returns how many. Sets *@problem at damage. */
size_t unpack_some(struct unpacker *unpacker, char *to, const char **problem);

#endif
