// SPDX-License-Identifier: GPL-2.0
/* Last branch records: a ring in Intel's legacy forms, a stack in the architectural one and AMD's. */
#include <string.h>

#include "pmu.h"

enum lbr_msr {
	LBR_CORE2_FROM = 0x40,
	LBR_CORE2_TO = 0x60,
	LBR_SELECT = 0x1c8,
	LBR_TOP = 0x1c9,
	LBR_FROM = 0x680,
	LBR_TO = 0x6c0,
	LBR_INFO = 0xdc0,
	LBR_ARCH_INFO = 0x1200,
	LBR_ARCH_CONTROL = 0x14ce,
	LBR_ARCH_DEPTH = 0x14cf,
	LBR_ARCH_FROM = 0x1500,
	LBR_ARCH_TO = 0x1600,
};

#define LBR_AMD_DEBUGCTL 0x1d9
#define LBR_AMD_SELECT 0xc000010e
#define LBR_AMD_EXTENSIONS 0xc000010f
#define LBR_AMD_RECORDS 0xc0010300 /* from and to, alternately */

#define LBR_AMD_LEGACY_DEBUGCTL 3 /* one record, and stepping by branches: neither is modelled */
#define LBR_AMD_ENABLE PMU_BIT(6)
#define LBR_AMD_SPECULATIVE PMU_BIT(62)
#define LBR_AMD_VALID PMU_BIT(63)

#define LBR_SELECT_BITS 0x1ff
#define LBR_CONTROL_BITS 0x7f0007
#define LBR_CONTROL_ENABLE 1
#define LBR_MISPREDICTED PMU_BIT(63)
#define LBR_TYPE_SHIFT 56

/* Each kind's bit in LBR_SELECT, where it suppresses, and in LBR_CTL, where it admits */
static const struct {
	uint8_t select_bit;
	uint8_t control_bit;
	uint8_t type;
} lbr_kinds[] = {
	[KIND_CONDITIONAL] = { 2, 16, 0 },   [KIND_JUMP] = { 7, 17, 2 },
	[KIND_CALL] = { 3, 19, 4 },	     [KIND_INDIRECT_JUMP] = { 6, 18, 1 },
	[KIND_INDIRECT_CALL] = { 4, 20, 3 }, [KIND_RETURN] = { 5, 21, 5 },
	[KIND_FAR] = { 8, 22, 8 },	     [KIND_IRET] = { 8, 22, 8 },
	[KIND_INTERRUPT] = { 8, 22, 8 },
};

enum lbr_format lbr_format(const struct pmu_cpu *cpu)
{
	return pmu_machine.hide_precise ? LBR_NONE : cpu->profile->lbr_format;
}

static struct pmu_register lbr_entry(const struct lbr_stack *lbr, bool present, uint64_t *column,
				     unsigned int index)
{
	return register_if(present && index < lbr->depth,
			   register_plain(&column[index], UINT64_MAX));
}

struct pmu_register lbr_find_msr(struct pmu_cpu *cpu, uint32_t msr)
{
	struct lbr_stack *lbr = &cpu->state.lbr;
	enum lbr_format format = lbr_format(cpu);
	bool core2 = format == LBR_ADDRESSES, arch = format == LBR_ARCHITECTURAL;
	bool filtered = format >= LBR_FLAG_IN_FROM && format <= LBR_WITH_INFO;
	unsigned int index = msr % LBR_MAX_DEPTH;

	switch (msr) {
	case LBR_CORE2_FROM ... LBR_CORE2_FROM + 7:
		return lbr_entry(lbr, core2, lbr->from, index);
	case LBR_CORE2_TO ... LBR_CORE2_TO + 7:
		return lbr_entry(lbr, core2, lbr->to, index);
	case LBR_FROM ... LBR_FROM + LBR_MAX_DEPTH - 1:
		return lbr_entry(lbr, filtered, lbr->from, index);
	case LBR_TO ... LBR_TO + LBR_MAX_DEPTH - 1:
		return lbr_entry(lbr, filtered, lbr->to, index);
	case LBR_INFO ... LBR_INFO + LBR_MAX_DEPTH - 1:
		return lbr_entry(lbr, format == LBR_WITH_INFO, lbr->info, index);
	case LBR_ARCH_FROM ... LBR_ARCH_FROM + LBR_MAX_DEPTH - 1:
		return lbr_entry(lbr, arch, lbr->from, index);
	case LBR_ARCH_TO ... LBR_ARCH_TO + LBR_MAX_DEPTH - 1:
		return lbr_entry(lbr, arch, lbr->to, index);
	case LBR_ARCH_INFO ... LBR_ARCH_INFO + LBR_MAX_DEPTH - 1:
		return lbr_entry(lbr, arch, lbr->info, index);
	case LBR_SELECT:
		return register_if(filtered, register_plain(&lbr->control, LBR_SELECT_BITS));
	case LBR_TOP:
		return register_if(core2 || filtered, register_plain(&lbr->top, lbr->depth - 1));
	case LBR_ARCH_CONTROL:
		return register_if(arch, register_plain(&lbr->control, LBR_CONTROL_BITS));
	case LBR_ARCH_DEPTH:
		return register_if(arch, (struct pmu_register){ .kind = REGISTER_LBR_DEPTH,
								.value = &lbr->depth,
								.bits = UINT64_MAX });
	default:
		return (struct pmu_register){ .kind = REGISTER_FOREIGN };
	}
}

struct pmu_register lbr_find_amd_msr(struct pmu_cpu *cpu, uint32_t msr)
{
	uint64_t freeze = pmu_machine.lbr_freeze ? DEBUGCTL_FREEZE_LBR : 0;
	struct lbr_stack *lbr = &cpu->state.lbr;
	bool present = lbr_format(cpu) == LBR_AMD;

	if (msr == LBR_AMD_DEBUGCTL && present)
		return register_plain(&cpu->state.debug_control, LBR_AMD_LEGACY_DEBUGCTL | freeze);
	switch (msr) {
	case LBR_AMD_SELECT:
		return register_if(present, register_plain(&lbr->control, LBR_SELECT_BITS));
	case LBR_AMD_EXTENSIONS:
		return register_if(present, register_plain(&lbr->enable, LBR_AMD_ENABLE));
	case LBR_AMD_RECORDS ... LBR_AMD_RECORDS + 2 * LBR_MAX_DEPTH - 1:
		return lbr_entry(lbr, present, msr % 2 ? lbr->to : lbr->from,
				 (msr - LBR_AMD_RECORDS) / 2);
	default:
		return (struct pmu_register){ .kind = REGISTER_FOREIGN };
	}
}

/* Writing the depth is also how the architectural stack is emptied. */
bool lbr_set_depth(struct pmu_cpu *cpu, uint64_t depth)
{
	if (depth != 8 && depth != 16 && depth != 32)
		return false;
	cpu->state.lbr = (struct lbr_stack){ .control = cpu->state.lbr.control, .depth = depth };
	return true;
}

bool lbr_is_recording(const struct pmu_cpu *cpu)
{
	const struct pmu_state *state = &cpu->state;

	if (lbr_format(cpu) == LBR_NONE || state->global_status & STATUS_LBR_FROZEN)
		return false;
	if (lbr_format(cpu) == LBR_ARCHITECTURAL)
		return state->lbr.control & LBR_CONTROL_ENABLE;
	if (lbr_format(cpu) == LBR_AMD)
		return state->lbr.enable;
	return state->debug_control & DEBUGCTL_LBR;
}

void lbr_turn_off(struct pmu_cpu *cpu)
{
	cpu->state.debug_control &= ~DEBUGCTL_LBR;
	if (lbr_format(cpu) == LBR_ARCHITECTURAL)
		cpu->state.lbr.control &= ~LBR_CONTROL_ENABLE;
}

/* Linux keeps the kernel in the upper half of the address space. */
static enum cpu_mode mode_at(uint64_t address)
{
	return address >> 63 ? MODE_KERNEL : MODE_USER;
}

static void lbr_push(uint64_t *column, uint64_t value)
{
	memmove(column + 1, column, (LBR_MAX_DEPTH - 1) * sizeof(*column));
	*column = value;
}

static void record_architectural(struct lbr_stack *lbr, const struct branch *branch)
{
	uint64_t modes = lbr->control >> 1;

	if (!(modes & PMU_BIT(mode_at(branch->to))) ||
	    !(lbr->control & PMU_BIT(lbr_kinds[branch->kind].control_bit)))
		return;
	lbr_push(lbr->from, modes & PMU_BIT(mode_at(branch->from)) ? branch->from : UINT64_MAX);
	lbr_push(lbr->to, branch->to);
	lbr_push(lbr->info, (uint64_t)lbr_kinds[branch->kind].type << LBR_TYPE_SHIFT |
				    (branch->mispredicted ? LBR_MISPREDICTED : 0));
}

/* The filter looks only at where a branch ends: a return to user mode shows a kernel address. */
static bool is_suppressed(const struct lbr_stack *lbr, const struct branch *branch)
{
	return lbr->control &
	       (PMU_BIT(mode_at(branch->to)) | PMU_BIT(lbr_kinds[branch->kind].select_bit));
}

static void record_amd(struct lbr_stack *lbr, const struct branch *branch)
{
	if (is_suppressed(lbr, branch))
		return;
	lbr_push(lbr->from,
		 (branch->from & PMU_MASK(63)) | (branch->mispredicted ? LBR_MISPREDICTED : 0));
	lbr_push(lbr->to, (branch->to & PMU_MASK(61)) | LBR_AMD_SPECULATIVE | LBR_AMD_VALID);
}

static void record_legacy(struct lbr_stack *lbr, const struct branch *branch,
			  enum lbr_format format)
{
	uint64_t flag = branch->mispredicted ? LBR_MISPREDICTED : 0;

	if (is_suppressed(lbr, branch))
		return;
	lbr->top = (lbr->top + 1) & (lbr->depth - 1);
	if (format == LBR_FLAG_IN_FROM)
		lbr->from[lbr->top] = (branch->from & PMU_MASK(63)) | flag;
	else if (format == LBR_TSX_FLAGS_IN_FROM)
		lbr->from[lbr->top] = (branch->from & PMU_MASK(61)) | flag;
	else
		lbr->from[lbr->top] = branch->from;
	lbr->to[lbr->top] = branch->to;
	lbr->info[lbr->top] = flag;
}

void lbr_record(struct pmu_cpu *cpu, const struct branch *branch)
{
	if (!branch->taken)
		return;
	if (lbr_format(cpu) == LBR_ARCHITECTURAL)
		record_architectural(&cpu->state.lbr, branch);
	else if (lbr_format(cpu) == LBR_AMD)
		record_amd(&cpu->state.lbr, branch);
	else
		record_legacy(&cpu->state.lbr, branch, lbr_format(cpu));
}
