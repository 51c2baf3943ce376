// SPDX-License-Identifier: GPL-2.0
/* The sections of a sample, which may come from a damaged file. */
#include "libpmustall.h"
#include "section.h"

const struct pmustall_section *pmustall_find_section(const struct pmustall_sample *sample,
						     unsigned int type)
{
	const struct pmustall_section *section;
	size_t at = sizeof(*sample);

	while ((section = section_next(sample, &at)))
		if (section->type == type)
			return section;
	return NULL;
}
