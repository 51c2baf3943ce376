/* SPDX-License-Identifier: GPL-2.0 */
/* From a copy of user registers and stack to return addresses, and the reason for stopping. */
#ifndef SYMBOLS_UNWIND_H
#define SYMBOLS_UNWIND_H

#include "symbols/maps.h"
#include "symbols/unwind_rules.h"
#include "trace/sections.h"

struct unwind {
	const struct unwind_machine *machine;
	struct unwind_rules *rules;
	const struct maps *maps; /* their objects are the rules' files */
	const struct pmustall_user_stack *stack;
	size_t stack_bytes;

	/* What the kernel found by frame pointers, which can lead beyond the copy. */
	const uint64_t *by_pointer;
	size_t nr_by_pointer;

	/* Each lies in a map. One less is in the instruction that called, or was interrupted. */
	uint64_t *returns;
	size_t max;
	size_t nr; /* out */
	uint64_t missed; /* out: after CHAIN_OUT_OF_STACK, the address that the copy lacks; or 0 */
};

/* No input is trusted. */
enum chain_end unwind_stack(struct unwind *unwind);

#endif
