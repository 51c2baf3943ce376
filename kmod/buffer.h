/* SPDX-License-Identifier: GPL-2.0 */
/* The memory behind a ring, and the waking of its reader. */
#ifndef PMUSTALL_BUFFER_H
#define PMUSTALL_BUFFER_H

#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "ring.h"

#define PMUSTALL_MAX_RING_BYTES SZ_64M

struct pmustall_buffer {
	struct pmustall_ring ring;
	u32 attend_at; /* the head from which the writer calls pmustall_buffer_attend() */
	u32 woke_at; /* the head when readers were last woken */
	u32 watermark;
	u32 fence; /* the writer's stand-in for the tail, until it has the whole ring */
	bool wants_whole;
	void *start; /* a mapping of the first pages, if the ring began with only those */
	void *whole; /* one of all the pages, twice over, once they are there */
	struct irq_work waker;
	wait_queue_head_t *readers;

	struct mutex lock; /* for pages */
	struct page **pages; /* listed twice; NULL where there is none yet */
	int node;
	struct mem_cgroup *memcg;
	struct work_struct completion;
};

struct pmustall_buffer_size {
	u32 bytes; /* may be 0, for a ring that loses everything */
	u32 first_bytes; /* that get memory at once */
	u32 watermark;
};

int pmustall_buffers_init(void);
void pmustall_buffers_exit(void);
u64 pmustall_buffer_limit(void);

/* -EDQUOT: over the limit. After a failure too, pmustall_buffer_free() undoes what was done. */
int pmustall_buffer_alloc(struct pmustall_buffer *buffer, struct pmustall_buffer_size size,
			  int node, wait_queue_head_t *readers);
void pmustall_buffer_free(struct pmustall_buffer *buffer);

/* Gives memory to the first @nr pages of the ring. May sleep. */
int pmustall_buffer_populate(struct pmustall_buffer *buffer, unsigned int nr);

/* For the writer: wakes the reader at the watermark, and lets the ring grow. */
void pmustall_buffer_attend(struct pmustall_buffer *buffer);

/* How much of the ring the writer has. ring_room() is a part of this. */
static inline u32 pmustall_buffer_capacity(const struct pmustall_buffer *buffer)
{
	return buffer->ring.bytes + (buffer->ring.tail == &buffer->fence ? buffer->fence : 0);
}

static __always_inline void *pmustall_begin_record(struct pmustall_buffer *buffer,
						   struct pmustall_record header)
{
	void *record = ring_reserve(&buffer->ring, header);

	if (unlikely(!record))
		pmustall_buffer_attend(buffer);
	return record;
}

static __always_inline void pmustall_commit(struct pmustall_buffer *buffer, u32 size)
{
	ring_commit(&buffer->ring, size);
	if (unlikely((s32)(buffer->ring.head - buffer->attend_at) >= 0))
		pmustall_buffer_attend(buffer);
}

#endif
