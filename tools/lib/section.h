/* SPDX-License-Identifier: GPL-2.0 */
/* The check of a sample's sections, for the library and for the reader of traces. Not installed. */
#ifndef LIB_SECTION_H
#define LIB_SECTION_H

#include <pmustall.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t section_payload_size(const struct pmustall_section *section)
{
	switch (section->type) {
	case PMUSTALL_SECTION_CALLCHAIN:
		return section->info > section->nr ? UINT16_MAX : section->nr * sizeof(__u64);
	case PMUSTALL_SECTION_BRANCHES:
		return section->nr * sizeof(struct pmustall_branch);
	case PMUSTALL_SECTION_IBS_OP:
		return sizeof(struct pmustall_ibs_op);
	case PMUSTALL_SECTION_CGROUP:
	case PMUSTALL_SECTION_PRECISE:
		return sizeof(__u64);
	case PMUSTALL_SECTION_MEMORY:
		return sizeof(struct pmustall_memory);
	case PMUSTALL_SECTION_USER_STACK:
		return sizeof(struct pmustall_user_stack) + section->nr;
	default:
		return 0;
	}
}

/* The section at byte *@at of @sample, which it then steps over. NULL if none fits there. */
static inline const struct pmustall_section *section_next(const struct pmustall_sample *sample,
							  size_t *at)
{
	const struct pmustall_section *section = (const void *)((const char *)sample + *at);

	if (*at + sizeof(*section) > sample->header.size || section->size % 8 ||
	    section->size < sizeof(*section) + section_payload_size(section) ||
	    *at + section->size > sample->header.size)
		return NULL;
	*at += section->size;
	return section;
}

#endif
