/* SPDX-License-Identifier: GPL-2.0 */
/* The events of a multiplexing slice, and their counts. */
#ifndef TRACE_SLICE_H
#define TRACE_SLICE_H

#include <pmustall.h>
#include <stdint.h>

/* The rest of the array is zero, so two of these can be compared whole. */
struct slice_events {
	unsigned int nr;
	uint8_t indexes[PMUSTALL_EVENT_LIMIT]; /* ascending, as the counts are */
};

static inline struct slice_events slice_events(const struct pmustall_slice *slice)
{
	unsigned int words = slice->counts_offset < sizeof(*slice) ? 1 : PMUSTALL_EVENT_LIMIT / 64;
	struct slice_events events = { 0 };

	for (unsigned int word = 0; word < words; word++)
		for (uint64_t left = word ? slice->more_events[word - 1] : slice->events; left;
		     left &= left - 1)
			events.indexes[events.nr++] = 64 * word + __builtin_ctzll(left);
	return events;
}

static inline const uint64_t *slice_counts(const struct pmustall_slice *slice)
{
	return (const void *)((const char *)slice + slice->counts_offset);
}

#endif
