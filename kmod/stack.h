/* SPDX-License-Identifier: GPL-2.0 */
/* A sample's copy of the user registers and stack, for a reader that unwinds. NMI-safe. */
#ifndef PMUSTALL_STACK_H
#define PMUSTALL_STACK_H

#include "arch/arch.h"
#include "hw.h"

/* All that a sample reserves for the section. The stack takes what the ring can spare. */
#define PMUSTALL_EMPTY_STACK_BYTES \
	(sizeof(struct pmustall_section) + sizeof(struct pmustall_user_stack))

/* Appends the back end's sections, if any, and the stack's at @end. Returns the new end. */
void *pmustall_add_user_stack(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc,
			      struct pmustall_sample *sample, void *end);

#endif
