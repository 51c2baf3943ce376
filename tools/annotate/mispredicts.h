/* SPDX-License-Identifier: GPL-2.0 */
/* The branch records of a trace, added up by the address of the branch. */
#ifndef ANNOTATE_MISPREDICTS_H
#define ANNOTATE_MISPREDICTS_H

#include "profile/samples.h"

struct branch_site {
	struct place place;
	uint64_t taken, mispredicted;
};

/* A zeroed one is empty. Records that do not say how they were predicted are left out. */
struct mispredicts {
	uint64_t taken, mispredicted;
	struct branch_site **ranked; /* after mispredicts_finish(): those that missed, most first */
	size_t nr_ranked;
	struct hash_table sites;
};

void mispredicts_add(struct mispredicts *mispredicts, struct samples *samples,
		     const struct sample *sample);
void mispredicts_finish(struct mispredicts *mispredicts);
void mispredicts_clear(struct mispredicts *mispredicts);

#endif
