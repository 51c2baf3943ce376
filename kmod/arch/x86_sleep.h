/* SPDX-License-Identifier: GPL-2.0 */
/* Recognises HLT and MWAIT around the idle task's instruction pointer. */
#ifndef PMUSTALL_X86_SLEEP_H
#define PMUSTALL_X86_SLEEP_H

#include "context.h"

#define SLEEP_BYTES 3 /* of MWAIT, the longer one */
#define OPCODE_HLT 0xf4
#define OPCODE_STI 0xfb

static inline bool is_mwait(const u8 *code)
{
	return code[0] == 0x0f && code[1] == 0x01 && code[2] == 0xc9;
}

/*
 * @ip has SLEEP_BYTES readable on either side. What follows HLT is a RET or a jump
 * to a return thunk, so it is not tested. A lone 0xf4 may be the end of another
 * instruction; HLT is of use to the idle task only after STI.
 */
static inline enum pmustall_idle_place place_in_code(const u8 *ip)
{
	if ((ip[-2] == OPCODE_STI && ip[-1] == OPCODE_HLT) || is_mwait(ip - SLEEP_BYTES))
		return PMUSTALL_IDLE_AFTER_SLEEP;
	if (ip[-1] == OPCODE_STI && (ip[0] == OPCODE_HLT || is_mwait(ip)))
		return PMUSTALL_IDLE_BEFORE_SLEEP;
	return PMUSTALL_IDLE_ELSEWHERE;
}

#endif
