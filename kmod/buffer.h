/* SPDX-License-Identifier: GPL-2.0 */
/* The memory behind the rings, and its mappings. */
#ifndef PMUSTALL_BUFFER_H
#define PMUSTALL_BUFFER_H

#include <linux/mm.h>
#include <linux/sizes.h>

#include "ring.h"

#define PMUSTALL_MAX_RING_BYTES SZ_64M

struct pmustall_measurement;

struct pmustall_buffer {
	struct pmustall_ring ring;
	struct page **pages; /* the data pages, listed twice */
};

u64 pmustall_buffer_limit(void);

/* @bytes may be 0, for a ring that loses everything. -EDQUOT: over the limit. */
int pmustall_buffer_alloc(struct pmustall_buffer *buffer, u32 bytes, int node);
void pmustall_buffer_free(struct pmustall_buffer *buffer);

int pmustall_buffer_layout(struct pmustall_measurement *m, struct pmustall_layout *layout);
int pmustall_buffer_mmap(struct pmustall_measurement *m, struct vm_area_struct *vma);

#endif
