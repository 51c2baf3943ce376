/* SPDX-License-Identifier: GPL-2.0 */
/* The optional parts of a sample, by type. One that is missing has a NULL pointer and nr 0. */
#ifndef TRACE_SECTIONS_H
#define TRACE_SECTIONS_H

#include <libpmustall.h>
#include <stdbool.h>
#include <stdint.h>

/* Only a header, whose info is an enum chain_end. */
#define TRACE_SECTION_CHAIN_END PMUSTALL_SECTION_USER

/* The numbers are those in traces. */
enum chain_end {
	CHAIN_UNCHECKED, /* the kernel followed frame pointers; profile/chains.h judges these */
	CHAIN_COMPLETE, /* it reaches its thread's start */
	CHAIN_OUT_OF_STACK, /* the stack goes on beyond the copy */
	CHAIN_SHORTENED, /* the same, as the recorder was behind */
	CHAIN_NO_CFI, /* code with neither unwind tables nor a frame pointer */
	CHAIN_BAD_FRAME, /* a rule led nowhere */
	CHAIN_MAX_STACK,
	CHAIN_NO_FRAME_POINTER,
	CHAIN_SKIPS_CALLERS, /* it reaches the start, but lacks frames on the way */
	CHAIN_NO_REGISTERS, /* the sample fell into a context switch or a guest */
	NR_CHAIN_ENDS
};

/* Whether its outermost frames are lacking. */
static inline bool chain_is_cut(enum chain_end end)
{
	return end > CHAIN_COMPLETE && end != CHAIN_SKIPS_CALLERS;
}

static inline const char *chain_end_name(enum chain_end end)
{
	static const char *const names[NR_CHAIN_ENDS] = {
		"unchecked", "complete",  "out_of_stack",     "shortened",     "no_cfi",
		"bad_frame", "max_stack", "no_frame_pointer", "skips_callers", "no_registers",
	};

	return names[end];
}

struct callchain {
	const uint64_t *returns; /* innermost first */
	size_t nr;
	size_t nr_kernel; /* the first so many are the kernel's */
};

struct branch_records {
	const struct pmustall_branch *branches; /* newest first */
	size_t nr;
	bool frozen; /* they stopped when the interrupt was raised, before it arrived */
};

static inline struct callchain sample_callchain(const struct pmustall_sample *sample)
{
	const struct pmustall_section *section =
		pmustall_find_section(sample, PMUSTALL_SECTION_CALLCHAIN);

	if (!section)
		return (struct callchain){ 0 };
	return (struct callchain){ (const void *)(section + 1), section->nr, section->info };
}

/* A reason of a later release's counts as a bad frame. */
static inline enum chain_end sample_chain_end(const struct pmustall_sample *sample)
{
	const struct pmustall_section *section =
		pmustall_find_section(sample, TRACE_SECTION_CHAIN_END);

	if (!section)
		return CHAIN_UNCHECKED;
	return section->info < NR_CHAIN_ENDS ? section->info : CHAIN_BAD_FRAME;
}

static inline struct branch_records sample_branches(const struct pmustall_sample *sample)
{
	const struct pmustall_section *section =
		pmustall_find_section(sample, PMUSTALL_SECTION_BRANCHES);

	if (!section)
		return (struct branch_records){ 0 };
	return (struct branch_records){ (const void *)(section + 1), section->nr,
					section->info & 1 };
}

static inline const struct pmustall_ibs_op *sample_ibs_op(const struct pmustall_sample *sample)
{
	const struct pmustall_section *section =
		pmustall_find_section(sample, PMUSTALL_SECTION_IBS_OP);

	return section ? (const void *)(section + 1) : NULL;
}

/* The ID of the task's cgroup, or 0. */
static inline uint64_t sample_cgroup(const struct pmustall_sample *sample)
{
	const struct pmustall_section *section =
		pmustall_find_section(sample, PMUSTALL_SECTION_CGROUP);

	return section ? *(const uint64_t *)(section + 1) : 0;
}

/* The instruction that the CPU itself noted. */
struct precise_ip {
	uint64_t ip; /* 0 if there is none */
	unsigned int flags; /* enum pmustall_precise_flag */
};

/* The first traces with IBS have only its own section. */
static inline struct precise_ip sample_precise_ip(const struct pmustall_sample *sample)
{
	const struct pmustall_section *section =
		pmustall_find_section(sample, PMUSTALL_SECTION_PRECISE);
	const struct pmustall_ibs_op *op = section ? NULL : sample_ibs_op(sample);

	if (section)
		return (struct precise_ip){ *(const uint64_t *)(section + 1), section->info };
	return (struct precise_ip){ op && op->flags & PMUSTALL_IBS_IP_VALID ? op->ip : 0 };
}

/* The same, or 0 unless it is the event's own instruction. */
static inline uint64_t sample_exact_ip(const struct pmustall_sample *sample)
{
	struct precise_ip precise = sample_precise_ip(sample);

	return precise.flags & PMUSTALL_PRECISE_NEXT ? 0 : precise.ip;
}

#endif
