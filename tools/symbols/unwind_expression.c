// SPDX-License-Identifier: GPL-2.0
/*
 * DWARF expressions as CFI has them: in PLTs, signal frames and realigned stacks. None of those
 * branches, so there are no loops.
 */
#include <dwarf.h>

#include "symbols/unwind_frame.h"

#define MAX_DEPTH 16

static bool load_register(const struct unwind_frame *frame, uint64_t number, uint64_t offset,
			  uint64_t *value)
{
	if (number >= UNWIND_REGISTERS)
		return false;
	*value = frame->regs[number] + offset;
	return true;
}

/* These three return false for an operation that is not of their kind, or fails. */
static bool operand(const struct unwind_frame *frame, const Dwarf_Op *op, uint64_t *value)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		*value = op->atom - DW_OP_lit0;
		return true;
	case DW_OP_const1u ... DW_OP_consts:
		*value = op->number;
		return true;
	case DW_OP_call_frame_cfa:
		*value = frame->regs[UNWIND_CFA];
		return true;
	case DW_OP_breg0 ... DW_OP_breg31:
		return load_register(frame, op->atom - DW_OP_breg0, op->number, value);
	case DW_OP_bregx:
		return load_register(frame, op->number, op->number2, value);
	default:
		return false;
	}
}

static bool unary(struct unwind_frame *frame, const Dwarf_Op *op, uint64_t *top)
{
	if (op->atom == DW_OP_plus_uconst)
		*top += op->number;
	else if (op->atom == DW_OP_neg)
		*top = -*top;
	else if (op->atom == DW_OP_not)
		*top = ~*top;
	else
		return op->atom == DW_OP_deref && unwind_read(frame, *top, top);
	return true;
}

static bool binary(uint8_t atom, uint64_t *left, uint64_t right)
{
	if (atom == DW_OP_plus)
		*left += right;
	else if (atom == DW_OP_minus)
		*left -= right;
	else if (atom == DW_OP_mul)
		*left *= right;
	else if (atom == DW_OP_and)
		*left &= right;
	else if (atom == DW_OP_or)
		*left |= right;
	else if (atom == DW_OP_shl && right < 64)
		*left <<= right;
	else if (atom == DW_OP_shr && right < 64)
		*left >>= right;
	else if (atom == DW_OP_ge)
		*left = (int64_t)*left >= (int64_t)right;
	else if (atom == DW_OP_lt)
		*left = (int64_t)*left < (int64_t)right;
	else
		return atom == DW_OP_drop;
	return true;
}

bool unwind_evaluate(struct unwind_frame *frame, const Dwarf_Op *ops, size_t nr, uint64_t *value)
{
	uint64_t stack[MAX_DEPTH];
	size_t depth = 0;

	for (const Dwarf_Op *op = ops; op < ops + nr; op++) {
		if (depth < MAX_DEPTH && operand(frame, op, &stack[depth]))
			depth++;
		else if (depth > 1 && binary(op->atom, &stack[depth - 2], stack[depth - 1]))
			depth--;
		else if (!depth || !unary(frame, op, &stack[depth - 1]))
			return false;
	}
	if (depth)
		*value = stack[depth - 1];
	return depth;
}
