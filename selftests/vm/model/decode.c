// SPDX-License-Identifier: GPL-2.0
/* Sort x86 instructions into the few kinds that the pipeline tells apart. */
#include "run.h"

static bool is_prefix(uint8_t byte, bool long_mode)
{
	switch (byte) {
	case 0x26:
	case 0x2e:
	case 0x36:
	case 0x3e:
	case 0x64 ... 0x67:
	case 0xf0:
	case 0xf2:
	case 0xf3:
		return true;
	case 0x40 ... 0x4f:
		return long_mode;
	default:
		return false;
	}
}

static enum insn_kind one_byte_kind(uint8_t opcode, unsigned int extension)
{
	static const enum insn_kind group5[8] = {
		[2] = KIND_INDIRECT_CALL,
		[3] = KIND_FAR,
		[4] = KIND_INDIRECT_JUMP,
		[5] = KIND_FAR,
	};

	switch (opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3: /* LOOP, JRCXZ */
		return KIND_CONDITIONAL;
	case 0xe9:
	case 0xeb:
		return KIND_JUMP;
	case 0xe8:
		return KIND_CALL;
	case 0xc2:
	case 0xc3:
		return KIND_RETURN;
	case 0xca:
	case 0xcb:
		return KIND_FAR;
	case 0xcf:
		return KIND_IRET;
	case 0xcc:
	case 0xcd: /* INT: the interrupt that follows is the transfer */
	case 0xf4: /* HLT */
		return KIND_MICROCODED;
	case 0xf6:
	case 0xf7:
		return extension >= 6 ? KIND_DIVIDE : KIND_PLAIN;
	case 0xff:
		return group5[extension];
	default:
		return KIND_PLAIN;
	}
}

static bool one_byte_modifies(uint8_t opcode, unsigned int extension)
{
	const unsigned int compare = 7;

	switch (opcode) {
	case 0x00 ... 0x37: /* arithmetic, with the destination first */
		return (opcode & 7) < 2;
	case 0x80 ... 0x83:
		return extension != compare;
	case 0x86:
	case 0x87: /* XCHG */
		return true;
	case 0xfe:
	case 0xff: /* INC, DEC */
		return extension < 2;
	default:
		return false;
	}
}

static struct insn_class two_byte_class(uint8_t opcode)
{
	switch (opcode) {
	case 0x80 ... 0x8f:
		return (struct insn_class){ .kind = KIND_CONDITIONAL };
	case 0x05:
	case 0x07: /* SYSCALL, SYSRET */
	case 0x34:
	case 0x35: /* SYSENTER, SYSEXIT */
		return (struct insn_class){ .kind = KIND_FAR };
	case 0x30 ... 0x33: /* WRMSR, RDTSC, RDMSR, RDPMC */
	case 0xa2: /* CPUID */
		return (struct insn_class){ .kind = KIND_MICROCODED };
	case 0x58:
	case 0x59:
	case 0x5c: /* SSE and AVX addition, multiplication, subtraction */
		return (struct insn_class){ .kind = KIND_FLOAT };
	case 0x51:
	case 0x5e: /* their square root and division */
		return (struct insn_class){ .kind = KIND_DIVIDE };
	case 0x11:
	case 0x13:
	case 0x17:
	case 0x29:
	case 0x2b:
	case 0x7f:
	case 0xd6:
	case 0xe7: /* vector moves to memory */
	case 0x90 ... 0x9f: /* SETcc */
	case 0xc3: /* MOVNTI */
		return (struct insn_class){ .stores = true };
	case 0xb0:
	case 0xb1:
	case 0xc0:
	case 0xc1: /* CMPXCHG, XADD */
		return (struct insn_class){ .modifies = true };
	default:
		return (struct insn_class){ .kind = KIND_PLAIN };
	}
}

struct insn_class classify_instruction(const uint8_t *bytes, bool long_mode)
{
	while (is_prefix(*bytes, long_mode))
		bytes++;

	if (bytes[0] == 0x0f)
		return two_byte_class(bytes[1]);
	/* VEX prefixes, with the same opcode map */
	if (long_mode && bytes[0] == 0xc5)
		return two_byte_class(bytes[2]);
	if (long_mode && bytes[0] == 0xc4 && (bytes[1] & 0x1f) == 1)
		return two_byte_class(bytes[3]);

	return (struct insn_class){
		.kind = one_byte_kind(bytes[0], bytes[1] >> 3 & 7),
		.stores = (bytes[0] | 1) == 0x89 || (bytes[0] | 1) == 0xc7,
		.modifies = one_byte_modifies(bytes[0], bytes[1] >> 3 & 7),
	};
}
