// SPDX-License-Identifier: GPL-2.0
/* The optional parts of a sample: asks perf events for them, and turns them into sections. */
#include <string.h>
#include <sys/param.h>

#include "measure/perf/perf.h"

/* USER_IP, USER_SP and PERF_INDEX(), which takes DWARF's number, count among USER_REGISTERS. */
#ifdef __x86_64__
#include <asm/perf_regs.h>
#define INTERRUPT_REGISTERS (1ULL << PERF_REG_X86_FLAGS)
#define USER_REGISTERS 0xff01ffULL
#define USER_SP PERF_REG_X86_SP
#define USER_IP PERF_REG_X86_IP
#define PERF_INDEX(i) ((i) == 1 ? 3 : (i) == 3 ? 1 : (i) + ((i) >= USER_IP))
#else
#define INTERRUPT_REGISTERS 0 /* Arm's do not include the interrupt mask */
#define USER_REGISTERS 0x1ffffffffULL
#define USER_SP 31
#define USER_IP 32
#define PERF_INDEX(i) (i)
#endif
#define NR_USER_REGISTERS ((unsigned int)__builtin_popcountll(USER_REGISTERS))
#define X86_INTERRUPTS_ON (1 << 9)
#define LEAST_STACKS_IN_RING 32

/*
 * perf takes the room of a whole stack for every sample, and cannot shorten one. So a ring that
 * the limit on locked memory keeps small gets short stacks from the start.
 */
static uint32_t stack_bytes(const struct perf_measurement *perf)
{
	return MIN(perf->rings.bytes / LEAST_STACKS_IN_RING, PMUSTALL_USER_STACK_BYTES);
}

void perf_ask_for_sections(const struct perf_measurement *perf, const struct pmustall_event *event,
			   struct perf_event_attr *attr)
{
	uint32_t flags = perf->measurement->set->flags;

	/* Any register brings the user's word size with it. */
	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user = 1;
	if (event->source == PMUSTALL_SOURCE_COUNTER && !attr->exclude_kernel)
		attr->sample_regs_intr = INTERRUPT_REGISTERS;
	attr->sample_type |= attr->sample_regs_intr ? PERF_SAMPLE_REGS_INTR : 0;
	attr->sample_type |= flags & PMUSTALL_CONFIG_CGROUP_IDS ? PERF_SAMPLE_CGROUP : 0;
	if (flags & PMUSTALL_CONFIG_CALLCHAIN) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->exclude_callchain_kernel = attr->exclude_kernel;
	}
	if (flags & PMUSTALL_CONFIG_USER_STACK) {
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = USER_REGISTERS;
		attr->sample_stack_user = stack_bytes(perf);
	}
	if (flags & PMUSTALL_CONFIG_BRANCHES) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	}
}

static void *begin_section(struct pmustall_sample *sample, uint16_t type)
{
	struct pmustall_section *section = (void *)((char *)sample + sample->header.size);

	*section = (struct pmustall_section){ type };
	return section + 1;
}

static void end_section(struct pmustall_sample *sample, size_t nr, size_t bytes, uint16_t info)
{
	struct pmustall_section *section = (void *)((char *)sample + sample->header.size);

	section->size = sizeof(*section) + bytes;
	section->nr = nr;
	section->info = info;
	sample->header.size += section->size;
}

/* perf's chain has a mark before each mode's frames, and begins with the sample's own address. */
static const uint64_t *add_callchain(struct pmustall_sample *sample, const uint64_t *from,
				     size_t most)
{
	uint64_t *frames = begin_section(sample, PMUSTALL_SECTION_CALLCHAIN), mode = 0;
	uint64_t own = sample->mode == PMUSTALL_MODE_USER ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL;
	size_t nr = 0, nr_kernel = 0;

	for (size_t i = 1; i <= *from && nr < most; i++) {
		if (from[i] >= PERF_CONTEXT_MAX) {
			mode = from[i];
			i += mode == own;
			continue;
		}
		/* An exact address in user code may come with an interrupt that landed beyond it. */
		if (mode == PERF_CONTEXT_KERNEL && own == PERF_CONTEXT_USER)
			continue;
		frames[nr++] = from[i];
		nr_kernel += mode == PERF_CONTEXT_KERNEL;
	}
	end_section(sample, nr, nr * sizeof(*frames), nr_kernel);
	return from + 1 + *from;
}

static const uint64_t *add_branches(struct pmustall_sample *sample, const uint64_t *from)
{
	struct pmustall_branch *branches = begin_section(sample, PMUSTALL_SECTION_BRANCHES);
	const struct perf_branch_entry *entries = (const void *)(from + 1);

	for (size_t i = 0; i < *from; i++)
		branches[i] = (struct pmustall_branch){
			entries[i].from,
			entries[i].to,
			(entries[i].mispred ? PMUSTALL_BRANCH_MISPREDICTED : 0) |
				(entries[i].predicted ? PMUSTALL_BRANCH_PREDICTED : 0),
			entries[i].cycles,
		};
	/* Linux always has them freeze. */
	end_section(sample, *from, *from * sizeof(*branches), 1);
	return (const void *)(entries + *from);
}

/* @regs are in perf's order. Its copy starts at the stack pointer, without the red zone. */
static const uint64_t *add_user_stack(const struct perf_measurement *perf,
				      struct pmustall_sample *sample, const uint64_t *regs,
				      const uint64_t *from)
{
	uint64_t room = *from++, copied = room ? from[room / sizeof(*from)] : 0;
	struct pmustall_user_stack *stack = begin_section(sample, PMUSTALL_SECTION_USER_STACK);
	bool shortened = copied == stack_bytes(perf) && copied < PMUSTALL_USER_STACK_BYTES;

	if (regs) {
		*stack = (struct pmustall_user_stack){ regs[USER_IP], regs[USER_SP] };
		/* IBS leaves the tagged op's IP among the interrupt's registers. */
		if (sample->mode == PMUSTALL_MODE_USER)
			stack->ip = sample->ip;
		for (unsigned int i = 0; i < NR_USER_REGISTERS - 1; i++)
			stack->regs[i] = regs[PERF_INDEX(i)];
		copied -= copied % sizeof(*from);
		memcpy(stack + 1, from, copied);
		end_section(sample, copied, sizeof(*stack) + copied,
			    shortened ? PMUSTALL_STACK_SHORTENED : 0);
	}
	return room ? from + room / sizeof(*from) + 1 : from;
}

void perf_add_precise(struct pmustall_sample *sample, const struct pmustall_event *event,
		      uint64_t type, uint16_t misc, const uint64_t *chain)
{
	bool pebs = event->source == PMUSTALL_SOURCE_COUNTER;
	bool in_user = sample->mode == PMUSTALL_MODE_USER;
	/* The stack is then to be unwound from the record's registers. */
	bool stays = pebs && in_user && type & PERF_SAMPLE_STACK_USER;
	uint16_t flags = misc & PERF_RECORD_MISC_EXACT_IP ? 0 : PMUSTALL_PRECISE_NEXT;
	uint64_t noted = sample->ip;

	if (!stays && *chain >= 2) {
		sample->mode = chain[1] == PERF_CONTEXT_USER ? PMUSTALL_MODE_USER :
							       PMUSTALL_MODE_KERNEL;
		sample->ip = chain[2];
	} else {
		flags |= PMUSTALL_PRECISE_NO_LANDING;
	}
	if (!noted || (!pebs && flags & PMUSTALL_PRECISE_NEXT) ||
	    event->flags & (in_user ? PMUSTALL_EVENT_EXCLUDE_USER : PMUSTALL_EVENT_EXCLUDE_KERNEL))
		return;
	*(uint64_t *)begin_section(sample, PMUSTALL_SECTION_PRECISE) = noted;
	end_section(sample, 1, sizeof(noted), flags);
}

/* @from is at the weight, which the data source follows. */
static const uint64_t *add_memory(struct pmustall_sample *sample, uint64_t address,
				  const uint64_t *from)
{
	struct pmustall_memory *access = begin_section(sample, PMUSTALL_SECTION_MEMORY);

	*access = perf_decode_access(address, from[0], from[1]);
	if (access->access || access->address)
		end_section(sample, 1, sizeof(*access), 0);
	return from + 2;
}

void perf_add_sections(const struct perf_measurement *perf, struct pmustall_sample *sample,
		       uint64_t type, uint64_t data_address, const uint64_t *at)
{
	const struct measurement *measurement = perf->measurement;
	const uint64_t *regs;
	uint64_t abi;

	if (!(measurement->set->flags & PMUSTALL_CONFIG_CALLCHAIN))
		at += type & PERF_SAMPLE_CALLCHAIN ? 1 + *at : 0;
	else
		at = add_callchain(sample, at,
				   measurement->set->max_stack ?:
					   measurement->machine->info.max_stack);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		at = add_branches(sample, at);
	abi = *at++;
	regs = at;
	if (abi != PERF_SAMPLE_REGS_ABI_NONE)
		at += type & PERF_SAMPLE_STACK_USER ? NR_USER_REGISTERS : 1;
	if (type & PERF_SAMPLE_STACK_USER)
		at = add_user_stack(perf, sample, abi == PERF_SAMPLE_REGS_ABI_64 ? regs : NULL, at);
	if (abi == PERF_SAMPLE_REGS_ABI_32 && sizeof(long) == 8)
		sample->flags |= PMUSTALL_SAMPLE_COMPAT;
	if (type & PERF_SAMPLE_DATA_SRC)
		at = add_memory(sample, data_address, at);
	if (type & PERF_SAMPLE_REGS_INTR && *at++ && !(*at++ & X86_INTERRUPTS_ON))
		sample->flags |= PMUSTALL_SAMPLE_IRQS_OFF;
	if (type & PERF_SAMPLE_CGROUP) {
		*(uint64_t *)begin_section(sample, PMUSTALL_SECTION_CGROUP) = *at;
		end_section(sample, 1, sizeof(*at), 0);
	}
}
