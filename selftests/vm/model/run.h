/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Traced code calls the model once for each run of instructions, not once for each instruction.
 * As a run executes it stores a description of itself, and the next call retires it. Close to an
 * overflow or a PMI the runs are one instruction long, so both fall on the exact instruction.
 */
#ifndef PMU_MODEL_RUN_H
#define PMU_MODEL_RUN_H

#include <stdbool.h>
#include <stdint.h>

#define RUN_MAX_INSTRUCTIONS 16
#define RUN_MAX_ACCESSES 4

/* Every kind but the first ends its run. */
enum insn_kind {
	KIND_PLAIN,
	KIND_FLOAT,
	KIND_DIVIDE,
	KIND_MICROCODED,
	/* From here on, control may go anywhere. */
	KIND_CONDITIONAL,
	KIND_JUMP,
	KIND_CALL,
	KIND_INDIRECT_JUMP,
	KIND_INDIRECT_CALL,
	KIND_RETURN,
	KIND_FAR,
	KIND_IRET,
	KIND_INTERRUPT, /* no instruction: a run of its own, of length 0 */
};

/* The run up to and including the instruction that began last. All zero: nothing to retire. */
union run {
	struct {
		uint32_t instructions : 5;
		uint32_t accesses : 3;
		uint32_t stores : RUN_MAX_ACCESSES; /* a bit for each access */
		uint32_t last_accesses : 1;
		uint32_t last_modifies : 1;
		uint32_t last_kind : 4;
		uint32_t last_length : 4;
		uint32_t last_offset : 8;
	};
	uint32_t word;
};

struct run_trace {
	union run run;
	uint64_t address[RUN_MAX_ACCESSES];
};

struct insn_class {
	enum insn_kind kind;
	bool stores; /* its memory operand, if it has one, is only written */
	bool modifies; /* it is read and then written, which counts as a load alone */
};

/* @bytes is one whole instruction, followed by zeros up to INSN_BUFFER. */
#define INSN_BUFFER 20
struct insn_class classify_instruction(const uint8_t *bytes, bool long_mode);

#endif
