/* SPDX-License-Identifier: GPL-2.0 */
/* What a PEBS record says of a memory access. Freestanding, so that it can be tested anywhere. */
#ifndef PMUSTALL_INTEL_SOURCES_H
#define PMUSTALL_INTEL_SOURCES_H

#include "../precise.h"

/* The three words, as every format has them. */
struct pebs_memory {
	__u64 address;
	__u64 source;
	__u64 latency;
};

struct pmustall_memory pmustall_pebs_access(const struct pebs_core *pebs, enum pebs_detail detail,
					    const struct pebs_memory *words);

#endif
