/* SPDX-License-Identifier: GPL-2.0 */
/* One frame's registers over a copy of the stack, and the values that rules name in them. */
#ifndef SYMBOLS_UNWIND_FRAME_H
#define SYMBOLS_UNWIND_FRAME_H

#include <string.h>

#include "symbols/unwind_rules.h"

struct unwind_frame {
	uint64_t pc;
	uint64_t regs[UNWIND_CFA + 1];
	bool interrupted; /* pc is no return address */
	bool sp_is_guess; /* Arm's frame records may lie anywhere in their frames */

	const char *stack;
	uint64_t start, size;
	bool left_copy; /* a read has failed */
	uint64_t missed; /* the address of the latest such read */
};

static inline bool unwind_read(struct unwind_frame *frame, uint64_t address, uint64_t *value)
{
	uint64_t at = address - frame->start;

	if (at >= frame->size || frame->size - at < sizeof(*value)) {
		frame->left_copy = true;
		frame->missed = address;
		return false;
	}
	memcpy(value, frame->stack + at, sizeof(*value));
	return true;
}

bool unwind_evaluate(struct unwind_frame *frame, const Dwarf_Op *ops, size_t nr, uint64_t *value);

/* *@value is left alone on failure. */
static inline bool unwind_value(struct unwind_frame *frame, const struct unwind_location *location,
				uint64_t *value)
{
	uint64_t result;

	if (location->ops) {
		if (!unwind_evaluate(frame, location->ops, location->nr_ops, &result))
			return false;
	} else if (location->base <= UNWIND_CFA) {
		result = frame->regs[location->base] + location->offset;
	} else {
		return false;
	}
	if (location->in_memory)
		return unwind_read(frame, result, value);
	*value = result;
	return true;
}

#endif
