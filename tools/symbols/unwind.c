// SPDX-License-Identifier: GPL-2.0
/*
 * Steps from frame to frame by CFI. Where there is none, as in JIT code, the frame pointer serves
 * for that one frame. A step returns CHAIN_COMPLETE if it has reached the caller.
 */
#include "symbols/unwind.h"
#include "symbols/unwind_frame.h"

/* In arm64's struct rt_sigframe: X0 to X30, SP and PC; and the header of the FPSIMD context. */
#define SIGFRAME_REGISTERS 312
#define SIGFRAME_FPSIMD 592
#define FPSIMD_HEADER 0x21046508001ULL

#define WORD sizeof(uint64_t)

/* XPACLRI, which cores without pointer authentication take for a NOP. */
static uint64_t without_signature(uint64_t address)
{
#ifdef __aarch64__
	register uint64_t lr asm("x30") = address;

	asm("hint #7" : "+r"(lr));
	address = lr;
#endif
	return address;
}

/* NULL outside every map. Callers are often in the same one, so *@map is tried first. */
static const struct unwind_rule *rule_at(const struct unwind *unwind, uint64_t address,
					 const struct map **map)
{
	if (!*map || address < (*map)->start || address >= (*map)->end)
		*map = maps_find(unwind->maps, address);
	if (!*map)
		return NULL;
	return unwind_rule_at(unwind->rules, (*map)->object,
			      address - (*map)->start + (*map)->offset);
}

/* For a step that has failed: a read outside the copy is the usual reason. */
static enum chain_end failure(const struct unwind_frame *frame)
{
	return frame->left_copy ? CHAIN_OUT_OF_STACK : CHAIN_BAD_FRAME;
}

static enum chain_end step_by_rule(const struct unwind_machine *machine, struct unwind_frame *frame,
				   const struct unwind_rule *rule)
{
	uint64_t *regs = frame->regs, values[UNWIND_REGISTERS], sp = regs[machine->sp];
	bool returns_by_register = frame->interrupted && machine->has_link_register;
	bool has_return = returns_by_register;

	if (frame->sp_is_guess && rule->keeps_frame_pointer)
		regs[UNWIND_CFA] = regs[machine->fp] - rule->frame_offset;
	else if (!unwind_value(frame, &rule->cfa, &regs[UNWIND_CFA]))
		return failure(frame);
	for (unsigned int i = 0; i < rule->nr_saved; i++) {
		const struct unwind_location *saved = &rule->saved[i];

		/* If its slot is below the copy, the register has been popped already. */
		values[i] = regs[saved->target];
		if (!unwind_value(frame, saved, &values[i]) && saved->target == machine->ra)
			return failure(frame);
		has_return |= saved->target == machine->ra;
	}
	regs[machine->sp] = regs[UNWIND_CFA];
	for (unsigned int i = 0; i < rule->nr_saved; i++)
		regs[rule->saved[i].target] = values[i];
	/* Only a signal changes stacks, and only a leaf can do without a frame. */
	if (!has_return ||
	    (rule->kind != UNWIND_SIGNAL && regs[machine->sp] < sp + !frame->interrupted))
		return CHAIN_BAD_FRAME;
	frame->interrupted = rule->kind == UNWIND_SIGNAL;
	frame->sp_is_guess = false;
	return CHAIN_COMPLETE;
}

static enum chain_end step_by_pointer(const struct unwind_machine *machine,
				      struct unwind_frame *frame)
{
	uint64_t *regs = frame->regs, fp = regs[machine->fp];

	if (fp < regs[machine->sp] || fp % WORD)
		return CHAIN_NO_CFI;
	if (!unwind_read(frame, fp + WORD, &regs[machine->ra]) ||
	    !unwind_read(frame, fp, &regs[machine->fp]))
		return CHAIN_OUT_OF_STACK;
	regs[machine->sp] = fp + 2 * WORD;
	frame->interrupted = false;
	frame->sp_is_guess = machine->has_link_register;
	return CHAIN_COMPLETE;
}

/*
 * arm64's signal trampoline has no CFI. Its frame is known by the FPSIMD context, and by the
 * frame record that the kernel has made of the interrupted registers.
 */
static bool step_over_sigframe(const struct unwind_machine *machine, struct unwind_frame *frame)
{
	uint64_t sp = frame->regs[machine->sp], fp = frame->regs[machine->fp], word;
	struct unwind_frame interrupted = *frame;

	if (machine->id != EM_AARCH64 || !unwind_read(frame, sp + SIGFRAME_FPSIMD, &word) ||
	    word != FPSIMD_HEADER)
		return false;
	for (unsigned int i = 0; i < UNWIND_REGISTERS; i++)
		unwind_read(frame, sp + SIGFRAME_REGISTERS + i * WORD, &interrupted.regs[i]);
	unwind_read(frame, sp + SIGFRAME_REGISTERS + UNWIND_REGISTERS * WORD, &interrupted.pc);
	if (!unwind_read(frame, fp + WORD, &word) || word != interrupted.regs[machine->ra])
		return false;
	*frame = interrupted;
	frame->interrupted = true;
	frame->sp_is_guess = false;
	return true;
}

/*
 * Interrupted code without CFI may have no frame, or not yet, and the frame pointer would then
 * skip its caller. A link register that points into code with CFI is the return address, as it
 * cannot be left from a call that this code made. On x86 the top of the stack may be left from
 * anything, so it counts only if the steps that follow will put it to the test.
 */
static bool step_from_leaf(const struct unwind *unwind, struct unwind_frame *frame)
{
	const struct unwind_machine *machine = unwind->machine;
	uint64_t *regs = frame->regs, address = regs[machine->ra], recorded;
	const struct unwind_rule *rule;
	const struct map *map = NULL;

	if (!machine->has_link_register && !unwind_read(frame, regs[machine->sp], &address))
		return false;
	address = without_signature(address);
	rule = rule_at(unwind, address - 1, &map);
	if (!rule || !unwind_has_cfi(rule))
		return false;
	if (!machine->has_link_register) {
		if (rule->keeps_frame_pointer)
			return false;
		regs[machine->sp] += WORD;
	} else if (unwind_read(frame, regs[machine->fp] + WORD, &recorded) &&
		   without_signature(recorded) == address) {
		return false;
	}
	regs[machine->ra] = address;
	frame->interrupted = false;
	frame->sp_is_guess = machine->has_link_register;
	return true;
}

/* Goes on with the kernel's chain from the record at @fp, if it passed there. */
static enum chain_end follow_pointers(struct unwind *unwind, struct unwind_frame *frame,
				      uint64_t fp)
{
	uint64_t record = unwind->stack->regs[unwind->machine->fp];
	const struct map *map = NULL;
	size_t at = 0;

	while (record != fp && at < unwind->nr_by_pointer && unwind_read(frame, record, &record))
		at++;
	for (; record == fp && at < unwind->nr_by_pointer && unwind->nr < unwind->max; at++) {
		const struct unwind_rule *rule = rule_at(unwind, unwind->by_pointer[at] - 1, &map);

		if (!rule)
			break;
		unwind->returns[unwind->nr++] = unwind->by_pointer[at];
		if (rule->kind == UNWIND_OUTERMOST)
			return CHAIN_COMPLETE;
		if (unwind_has_cfi(rule) && !rule->keeps_frame_pointer && !rule->is_go)
			break;
	}
	return CHAIN_OUT_OF_STACK;
}

struct walk {
	struct unwind *unwind;
	struct unwind_frame frame;
	bool tries_leaves, took_leaf;
	bool by_pointer; /* the last step was */
};

static enum chain_end step_without_cfi(struct walk *walk)
{
	struct unwind_frame *frame = &walk->frame;

	walk->by_pointer = false;
	if (frame->interrupted && walk->tries_leaves && step_from_leaf(walk->unwind, frame)) {
		walk->took_leaf = true;
		return CHAIN_COMPLETE;
	}
	walk->by_pointer = true;
	return step_by_pointer(walk->unwind->machine, frame);
}

/* A frame pointer of 0 marks the outermost frame, but only in code that keeps one. */
static bool is_outermost(const struct walk *walk, const struct unwind_rule *rule)
{
	if (unwind_has_cfi(rule))
		return rule->kind == UNWIND_OUTERMOST;
	return !walk->frame.regs[walk->unwind->machine->fp] &&
	       (walk->by_pointer || rule->kind == UNWIND_ENTRY);
}

/* Leaves the caller in the frame, and returns CHAIN_COMPLETE; or says why it could not. */
static enum chain_end step(struct walk *walk, const struct unwind_rule *rule)
{
	const struct unwind_machine *machine = walk->unwind->machine;
	struct unwind_frame *frame = &walk->frame;
	enum chain_end end;

	if (!unwind_has_cfi(rule) && step_over_sigframe(machine, frame)) {
		walk->by_pointer = false;
		return CHAIN_COMPLETE;
	}
	frame->left_copy = false;
	if (unwind_has_cfi(rule)) {
		/* Past an Arm frame of unknown size, only another frame record gives a foothold. */
		if (walk->by_pointer && frame->sp_is_guess && !rule->keeps_frame_pointer)
			return CHAIN_NO_CFI;
		/* The rules of a PLT depend on the PC, which x86 has in this column. */
		if (!machine->has_link_register)
			frame->regs[machine->ra] = frame->pc;
		walk->by_pointer = false;
		end = step_by_rule(machine, frame, rule);
	} else {
		end = step_without_cfi(walk);
	}
	frame->pc = without_signature(frame->regs[machine->ra]);
	return end;
}

/* A signal's trampoline ends with its system call, so a task in that call stands just past it. */
static const struct unwind_rule *first_rule(const struct unwind *unwind, const struct map **map)
{
	static const struct unwind_rule unmapped = { UNWIND_NO_CFI };
	uint64_t ip = unwind->stack->ip;
	const struct unwind_rule *rule = rule_at(unwind, ip, map);

	if (!rule || unwind_has_cfi(rule))
		return rule ?: &unmapped;
	rule = rule_at(unwind, ip - 1, map);
	return rule && rule->kind == UNWIND_SIGNAL ? rule : rule_at(unwind, ip, map);
}

static enum chain_end walk_frames(struct walk *walk)
{
	struct unwind *unwind = walk->unwind;
	struct unwind_frame *frame = &walk->frame;
	const struct map *map = NULL;
	const struct unwind_rule *rule = first_rule(unwind, &map);

	for (unwind->nr = 0; !is_outermost(walk, rule);) {
		bool has_cfi = unwind_has_cfi(rule);
		uint64_t fp = frame->regs[unwind->machine->fp];
		enum chain_end end = step(walk, rule);

		if (end == CHAIN_NO_CFI && rule->is_go)
			end = CHAIN_OUT_OF_STACK;
		if (end == CHAIN_OUT_OF_STACK && (!has_cfi || rule->keeps_frame_pointer))
			return follow_pointers(unwind, frame, fp);
		if (end != CHAIN_COMPLETE)
			return end;
		/* A signal's trampoline was not called: its first instruction names it. */
		if (frame->interrupted && unwind->nr)
			unwind->returns[unwind->nr - 1]++;
		rule = rule_at(unwind, frame->pc - !frame->interrupted, &map);
		if (!rule)
			return has_cfi ? CHAIN_BAD_FRAME : CHAIN_NO_CFI;
		if (unwind->nr == unwind->max)
			return CHAIN_MAX_STACK;
		unwind->returns[unwind->nr++] = frame->pc + frame->interrupted;
	}
	return CHAIN_COMPLETE;
}

static struct walk begin_walk(struct unwind *unwind, bool tries_leaves)
{
	const struct pmustall_user_stack *stack = unwind->stack;
	struct walk walk = {
		.unwind = unwind,
		.frame = { .pc = stack->ip,
			   .interrupted = true,
			   .stack = (const char *)(stack + 1),
			   .start = stack->start,
			   .size = unwind->stack_bytes },
		.tries_leaves = tries_leaves,
	};

	memcpy(walk.frame.regs, stack->regs, sizeof(stack->regs));
	return walk;
}

enum chain_end unwind_stack(struct unwind *unwind)
{
	struct walk walk = begin_walk(unwind, true);
	enum chain_end end = walk_frames(&walk);

	if (walk.took_leaf && !unwind->machine->has_link_register &&
	    (end == CHAIN_BAD_FRAME || end == CHAIN_NO_CFI)) {
		walk = begin_walk(unwind, false);
		end = walk_frames(&walk);
	}
	unwind->missed = walk.frame.left_copy ? walk.frame.missed : 0;
	return end;
}
