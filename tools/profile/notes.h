/* SPDX-License-Identifier: GPL-2.0 */
/* What a reader of a profile must be told, in the words that every output uses. */
#ifndef PROFILE_NOTES_H
#define PROFILE_NOTES_H

#include "profile/ranking.h"
#include "util/notes.h"

/* For @samples once they have been read to the end. @ranking may be NULL. */
struct notes notes_gather(const struct samples *samples, const struct ranking *ranking);

/* The part of notes_gather() that explains skid and idle. */
void notes_explain(struct notes *notes, const struct samples *samples);

/* Whether event @index was sampled, passes the filter, and is not only an input of top-down. */
bool event_is_shown(const struct samples *samples, unsigned int index);
/* Whether it has samples too. */
bool event_has_profile(const struct samples *samples, unsigned int index);
bool event_is_clock(const struct samples *samples, unsigned int index);

/* A few words on a context below NR_CONTEXTS. */
const char *context_meaning(unsigned int context);

#endif
