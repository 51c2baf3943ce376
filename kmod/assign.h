/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which event goes on which counter, and in which multiplexing slice.
 * Freestanding: the module and the reader compile the same source, so that
 * `explain` shows what the module will do. It allocates nothing.
 */
#ifndef PMUSTALL_ASSIGN_H
#define PMUSTALL_ASSIGN_H

#ifndef __KERNEL__
#include <stdbool.h>
#endif

#include <pmustall.h>

/* The slice of an event on a fixed counter, which never rotates. */
#define PMUSTALL_EVERY_SLICE 0xffff

enum pmustall_demand_flag {
	/* Shares the general counters with its own group only. */
	PMUSTALL_DEMAND_ALONE = 1 << 0,
	/* Takes the next counter too, as AMD's merge pairs do. */
	PMUSTALL_DEMAND_PAIR = 1 << 1,
	/* Does not exist on this core type, and gets no place. */
	PMUSTALL_DEMAND_ABSENT = 1 << 2,
};

struct pmustall_demand {
	__u64 counters; /* usable ones that can take the event; at most one is not general */
	__u64 extra_value; /* events share a slice only if they agree on their extra register */
	__u32 extra_register; /* 0 for none */
	__u32 group; /* 0 for none */
	__u32 flags;
};

static inline bool pmustall_extras_clash(const struct pmustall_demand *one,
					 const struct pmustall_demand *other)
{
	return one->extra_register && one->extra_register == other->extra_register &&
	       one->extra_value != other->extra_value;
}

struct pmustall_placement {
	__u8 counter;
	__u16 slice;
};

struct pmustall_assignment {
	struct pmustall_placement places[PMUSTALL_EVENT_LIMIT];
	unsigned int nr_slices; /* 1 when nothing rotates */
	unsigned int refused; /* on failure, the event at fault */
};

/*
 * Places each of @nr events in exactly one slice, or on a fixed counter. If all
 * fit at once, there is one slice. @usable is every counter that may be used.
 *
 * Returns PMUSTALL_REASON_NONE, _NO_COUNTER or _GROUP_TOO_BIG.
 */
enum pmustall_reason pmustall_assign(const struct pmustall_demand *demands, unsigned int nr,
				     __u64 usable, struct pmustall_assignment *result);

#endif
