/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The writer's side of a ring. One CPU writes, and never nests: an NMI that finds
 * the CPU busy leaves its work for later (hw.h). The reader may be anywhere.
 *
 *	writer					reader
 *	load-acquire tail	(A)		load-acquire head	(C)
 *	write records				read records
 *	store-release head	(B)		store-release tail	(D)
 *
 * A pairs with D and B with C. The includer supplies the two barriers, so that
 * this also runs in user space under ThreadSanitizer.
 */
#ifndef PMUSTALL_RING_H
#define PMUSTALL_RING_H

#include <pmustall.h>

/* The page that user space maps. The two words have a cache line each. */
struct pmustall_ring_control {
	__u32 head;
	__u32 padding[31];
	__u32 tail;
};

struct pmustall_ring {
	char *data; /* mapped twice over, so that no record wraps */
	struct pmustall_ring_control *control;
	const __u32 *tail; /* control's; or a stand-in, which keeps head within the pages so far */
	__u32 bytes;
	__u32 head; /* the true one; user space can scribble on the copy in control */
	__u64 lost_samples; /* since the last LOST record */
	__u64 lost_others;
};

/* A tail that makes no sense leaves the ring full, and harms only its owner. */
static inline __u32 ring_room(const struct pmustall_ring *ring)
{
	/* A: the reader has finished with everything before tail. */
	__u32 used = ring->head - smp_load_acquire(ring->tail);

	return used <= ring->bytes ? ring->bytes - used : 0;
}

static inline void *ring_next(const struct pmustall_ring *ring)
{
	return ring->data + (ring->head & (ring->bytes - 1));
}

/* Publishes @size bytes of what ring_reserve() gave. */
static inline void ring_commit(struct pmustall_ring *ring, __u32 size)
{
	ring->head += size;
	/* B: the record is whole before the reader can see it. */
	smp_store_release(&ring->control->head, ring->head);
}

/* Writes a LOST record if one is owed. ring_reserve() always leaves room for it. */
static inline void ring_report_loss(struct pmustall_ring *ring, __u32 cpu, __u64 time)
{
	struct pmustall_lost *lost;

	if (!(ring->lost_samples | ring->lost_others) || ring_room(ring) < sizeof(*lost))
		return;
	lost = ring_next(ring);
	*lost = (struct pmustall_lost){
		.header = { PMUSTALL_RECORD_LOST, sizeof(*lost), cpu, time },
		.samples = ring->lost_samples,
		.others = ring->lost_others,
	};
	ring->lost_samples = 0;
	ring->lost_others = 0;
	ring_commit(ring, sizeof(*lost));
}

static inline void *ring_count_loss(struct pmustall_ring *ring, __u16 type)
{
	if (type == PMUSTALL_RECORD_SAMPLE)
		ring->lost_samples++;
	else
		ring->lost_others++;
	return NULL;
}

/*
 * Begins a record of at most header.size bytes with @header, or counts it as lost
 * and returns NULL.
 */
static __always_inline void *ring_reserve(struct pmustall_ring *ring, struct pmustall_record header)
{
	/* A LOST record follows whatever fails to fit, so its room is always kept. */
	__u32 needed = header.size + sizeof(struct pmustall_lost);
	struct pmustall_record *record;

	if (__builtin_expect(ring->lost_samples || ring->lost_others, 0)) {
		if (ring_room(ring) < needed + sizeof(struct pmustall_lost))
			return ring_count_loss(ring, header.type);
		ring_report_loss(ring, header.cpu, header.time);
	} else if (ring_room(ring) < needed) {
		return ring_count_loss(ring, header.type);
	}
	record = ring_next(ring);
	*record = header;
	return record;
}

#endif
