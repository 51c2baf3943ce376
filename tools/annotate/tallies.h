/* SPDX-License-Identifier: GPL-2.0 */
/* For each address: the samples that landed there, and those that are attributed to it. */
#ifndef ANNOTATE_TALLIES_H
#define ANNOTATE_TALLIES_H

#include "annotate/attribute.h"

struct address_tally {
	struct place place;
	struct tally sampled, attributed;
	/* Whatever the split, its true count lies between these two. */
	struct tally alone; /* samples that had no other candidate */
	struct tally candidate; /* samples that it was a candidate for */
	uint64_t idle; /* of sampled, at idle entry or wake-up */
	double by_method[NR_METHODS];
};

/* A zeroed one is empty. */
struct tallies {
	struct table by_place[PMUSTALL_MAX_EVENTS];
};

void tallies_add(struct tallies *tallies, const struct sample *sample,
		 const struct attribution *attribution);
void tallies_clear(struct tallies *tallies);

/* The method that brought most of what is attributed; NR_METHODS if nothing is. */
enum method tally_method(const struct address_tally *tally);

#endif
