/* SPDX-License-Identifier: GPL-2.0 */
/* For each address: the samples that landed there, and those that are attributed to it. */
#ifndef ANNOTATE_TALLIES_H
#define ANNOTATE_TALLIES_H

#include "annotate/attribute.h"
#include "profile/accesses.h"

struct address_tally {
	struct place place;
	struct tally sampled, attributed;
	/* Of the samples whose cause is surely among their candidates: */
	struct tally alone; /* those that had no other */
	struct tally candidate; /* those that had this one */
	uint64_t idle; /* of sampled, at idle entry or wake-up */
	double by_method[NR_METHODS];
	struct accesses accesses; /* of the samples whose exact address it is */
};

/* A zeroed one is empty. */
struct tallies {
	struct hash_table by_place[PMUSTALL_EVENT_LIMIT];
	struct tally anywhere[PMUSTALL_EVENT_LIMIT]; /* samples whose cause may be no candidate */
	struct batch *batches;
	struct hash_table batch_by_blames, parts;
};

void tallies_add(struct tallies *tallies, const struct sample *sample,
		 const struct attribution *attribution);
/* Call it after the last sample, while the attributor lives. */
void tallies_finish(struct tallies *tallies);
void tallies_clear(struct tallies *tallies);

/* The method that brought most of what is attributed; NR_METHODS if nothing is. */
enum method tally_method(const struct address_tally *tally);

#endif
