/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of a handle, private to the library. */
#ifndef LIB_HANDLE_H
#define LIB_HANDLE_H

#include "libpmustall.h"

struct mapped_ring {
	void *control;
	const char *data; /* mapped twice over, so that no record wraps */
	const uint32_t *head;
	uint32_t *tail;
	uint32_t bytes;
};

struct pmustall {
	int fd;
	unsigned int nr_events;
	const struct pmustall_self_page *self; /* NULL without RDPMC */
	struct mapped_ring *rings;
	unsigned int nr_rings;
	struct pmustall_refusal refusal;
};

int pmustall_call(struct pmustall *handle, unsigned long request, void *argument);
int pmustall_map_rings(struct pmustall *handle);
void pmustall_unmap_rings(struct pmustall *handle);

#endif
