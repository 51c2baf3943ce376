/* SPDX-License-Identifier: GPL-2.0 */
/* Whole stacks, from the task down, merged by name as a flame graph shows them. */
#ifndef PROFILE_STACKS_H
#define PROFILE_STACKS_H

#include "profile/samples.h"
#include "profile/tree.h"

enum frame_kind {
	FRAME_TASK,
	FRAME_USER,
	FRAME_INLINED,
	FRAME_JIT,
	FRAME_KERNEL,
	FRAME_MISSING, /* stands for frames that a chain lacks */
	FRAME_IDLE, /* on top of a sample at idle entry or wake-up */
	NR_FRAME_KINDS
};

/* A zeroed one is empty. Labels are names, and kinds are enum frame_kind. */
struct stacks {
	/* For the caller to set: */
	bool by_function; /* labels of code are `struct function *`; there is no snapshot then */
	bool without_callers;

	struct node roots[PMUSTALL_EVENT_LIMIT];
	struct tree tree;
	struct hash_table names, frames;
	struct step path[MAX_STACK_FRAMES + 3]; /* with the task, a cut, and the idle context */
};

void stacks_add(struct stacks *stacks, struct samples *samples, const struct sample *sample);

/* Sums up, and puts siblings in the order of their names. More may be added afterwards. */
void stacks_snapshot(struct stacks *stacks);
void stacks_clear(struct stacks *stacks);

#endif
