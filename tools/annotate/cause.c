// SPDX-License-Identifier: GPL-2.0
#include <pmustall.h>

#include "annotate/cause.h"

const char *cause_name(enum event_kind cause)
{
	static const char *const names[] = {
		[CAUSE_ANY] = "instructions",
		[CAUSE_EVERY_INSTRUCTION] = "instructions",
		[CAUSE_EVERY_BRANCH] = "branches",
		[CAUSE_EVERY_MISPREDICTION] = "possibly mispredicted branches",
		[CAUSE_SOME_BRANCH] = "branches",
		[CAUSE_LOAD] = "loads",
		[CAUSE_STORE] = "stores",
		[CAUSE_ACCESS] = "loads and stores",
	};

	return names[cause];
}

/* Only taken branches have records, so one that was not taken always may have missed. */
static enum counted mispredicted(const struct instruction *instruction, unsigned int branch_flags)
{
	if (branch_flags & PMUSTALL_BRANCH_MISPREDICTED)
		return COUNTED_SURELY;
	if (branch_flags & PMUSTALL_BRANCH_PREDICTED)
		return COUNTED_NEVER;
	return instruction->conditional || instruction->indirect ? COUNTED_PERHAPS : COUNTED_NEVER;
}

enum counted cause_counted(enum event_kind cause, const struct instruction *instruction,
			   unsigned int branch_flags)
{
	bool possible = true;

	switch (cause) {
	case CAUSE_EVERY_INSTRUCTION:
		return COUNTED_SURELY;
	case CAUSE_EVERY_MISPREDICTION:
		return mispredicted(instruction, branch_flags);
	case CAUSE_EVERY_BRANCH:
		if (is_branch(instruction))
			return COUNTED_SURELY;
		possible = instruction->flow == FLOW_SYSTEM_CALL;
		break;
	case CAUSE_SOME_BRANCH:
		possible = is_branch(instruction) || instruction->flow == FLOW_SYSTEM_CALL;
		break;
	case CAUSE_LOAD:
		possible = instruction->loads;
		break;
	case CAUSE_STORE:
		possible = instruction->stores;
		break;
	case CAUSE_ACCESS:
		possible = instruction->loads || instruction->stores;
		break;
	case CAUSE_ANY:
		break;
	}
	return possible ? COUNTED_PERHAPS : COUNTED_NEVER;
}
