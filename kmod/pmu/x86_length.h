/* SPDX-License-Identifier: GPL-2.0 */
/* The length of an x86 instruction, since the kernel exports no decoder. Freestanding. */
#ifndef PMUSTALL_X86_LENGTH_H
#define PMUSTALL_X86_LENGTH_H

#ifndef __KERNEL__
#include <stdbool.h>
#endif

#include <linux/types.h>

/*
 * 0 if it does not end within @size bytes. It knows VEX but not EVEX, which no CPU that needs
 * this has, and takes the bytes for an instruction that has run.
 */
unsigned int pmustall_x86_length(const __u8 *bytes, unsigned int size, bool long_mode);

#endif
