/* SPDX-License-Identifier: GPL-2.0 */
/* The optional parts of a sample, by type. One that is missing has a NULL pointer and nr 0. */
#ifndef TRACE_SECTIONS_H
#define TRACE_SECTIONS_H

#include <libpmustall.h>
#include <stdbool.h>
#include <stdint.h>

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

/* The address of the op that IBS tagged, or 0 if there is none. */
static inline uint64_t sample_exact_ip(const struct pmustall_sample *sample)
{
	const struct pmustall_ibs_op *op = sample_ibs_op(sample);

	return op && op->flags & PMUSTALL_IBS_IP_VALID ? op->ip : 0;
}

#endif
