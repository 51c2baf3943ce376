// SPDX-License-Identifier: GPL-2.0
/* The sections of a sample, which may come from a damaged file. */
#include "libpmustall.h"

static size_t payload_size(const struct pmustall_section *section)
{
	switch (section->type) {
	case PMUSTALL_SECTION_CALLCHAIN:
		return section->info > section->nr ? UINT16_MAX : section->nr * sizeof(__u64);
	case PMUSTALL_SECTION_BRANCHES:
		return section->nr * sizeof(struct pmustall_branch);
	case PMUSTALL_SECTION_IBS_OP:
		return sizeof(struct pmustall_ibs_op);
	default:
		return 0;
	}
}

const struct pmustall_section *pmustall_find_section(const struct pmustall_sample *sample,
						     unsigned int type)
{
	size_t at = sizeof(*sample);

	while (at + sizeof(struct pmustall_section) <= sample->header.size) {
		const struct pmustall_section *section = (const void *)((const char *)sample + at);

		at += section->size;
		if (section->size < sizeof(*section) + payload_size(section) || section->size % 8 ||
		    at > sample->header.size)
			return NULL;
		if (section->type == type)
			return section;
	}
	return NULL;
}
