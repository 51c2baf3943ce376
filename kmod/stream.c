// SPDX-License-Identifier: GPL-2.0
#include <linux/elf.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "measurement.h"

static int make_preamble(struct pmustall_measurement *m)
{
	struct pmustall_stream *stream = &m->stream;
	struct pmustall_stream_header *header;
	struct pmustall_event_record *records;
	size_t size = sizeof(*header) + m->nr_events * sizeof(*records);

	header = kzalloc(size, GFP_KERNEL_ACCOUNT);
	if (!header)
		return -ENOMEM;
	*header = (struct pmustall_stream_header){
		.magic = PMUSTALL_STREAM_MAGIC,
		.size = sizeof(*header),
		.abi_version = PMUSTALL_ABI_VERSION,
		.machine = ELF_ARCH,
		.backend = m->pmu->id,
		.nr_cpus = nr_cpu_ids,
		.nr_events = m->nr_events,
		.config_flags = m->flags,
		.target = m->target.kind,
	};
	records = (void *)(header + 1);
	for (unsigned int i = 0; i < m->nr_events; i++) {
		records[i].header.type = PMUSTALL_RECORD_EVENT;
		records[i].header.size = sizeof(*records);
		records[i].index = i;
		records[i].event = m->events[i];
	}
	stream->preamble = header;
	stream->preamble_size = size;
	return 0;
}

static struct pmustall_ring *ring_of(const struct pmustall_measurement *m, unsigned int id)
{
	struct pmustall_cpu_context *ctx = m->contexts[id];

	return ctx && ctx->buffer.ring.bytes ? &ctx->buffer.ring : NULL;
}

/* Nothing is mapped while read() is in use, so the control page can be trusted here. */
static ssize_t send_from_ring(struct pmustall_ring *ring, u32 until, char __user *to, size_t size)
{
	u32 tail = ring->control->tail;

	size = min_t(size_t, size, until - tail);
	if (copy_to_user(to, READ_ONCE(ring->data) + (tail & (ring->bytes - 1)), size))
		return -EFAULT;
	/* D in ring.h. */
	smp_store_release(&ring->control->tail, tail + size);
	return size;
}

/* Finishes the ring that it was at, and then visits each once. */
static ssize_t send_records(struct pmustall_measurement *m, char __user *to, size_t size)
{
	struct pmustall_stream *stream = &m->stream;
	size_t sent = 0;

	for (unsigned int visited = 0;; visited++) {
		struct pmustall_ring *ring = ring_of(m, stream->cpu);
		ssize_t part = ring ? send_from_ring(ring, stream->until, to + sent, size - sent) :
				      0;

		if (part < 0)
			return sent ?: part;
		sent += part;
		if (sent == size || visited == nr_cpu_ids)
			return sent;
		stream->cpu = (stream->cpu + 1) % nr_cpu_ids;
		ring = ring_of(m, stream->cpu);
		/* C in ring.h. */
		stream->until = ring ? smp_load_acquire(&ring->control->head) : 0;
	}
}

static ssize_t send(struct pmustall_measurement *m, char __user *to, size_t size)
{
	struct pmustall_stream *stream = &m->stream;
	ssize_t sent = mutex_lock_interruptible(&stream->lock);

	if (sent)
		return sent;
	if (!stream->preamble)
		sent = make_preamble(m);
	if (!sent)
		sent = simple_read_from_buffer(to, size, &stream->preamble_sent, stream->preamble,
					       stream->preamble_size);
	if (!sent)
		sent = send_records(m, to, size);
	mutex_unlock(&stream->lock);
	return sent;
}

ssize_t pmustall_stream_read(struct pmustall_measurement *m, char __user *to, size_t size,
			     bool may_block)
{
	if (!pmustall_choose_access(m, PMUSTALL_ACCESS_READ))
		return -EBUSY;
	while (size) {
		bool ended = pmustall_has_ended(m);
		ssize_t sent;

		/* Only STOP writes the last slice and the last LOST record. */
		if (READ_ONCE(m->target.gone))
			pmustall_stop(m);
		/* Pairs with the release in pmustall_stop(). */
		smp_rmb();
		sent = send(m, to, size);
		if (sent || ended)
			return sent;
		if (!may_block)
			return -EAGAIN;
		if (wait_event_interruptible(m->readers, pmustall_stream_poll(m)))
			return -ERESTARTSYS;
	}
	return 0;
}

/*
 * The writer wakes readers a watermark after it last did, wherever the tail is. What it woke
 * them for must count until it is read, or a ring could fill up between two wake-ups.
 */
static bool is_worth_reading(const struct pmustall_buffer *buffer, bool ended)
{
	u32 tail = READ_ONCE(buffer->ring.control->tail);
	u32 used = READ_ONCE(buffer->ring.head) - tail;

	return used &&
	       (ended || used >= buffer->watermark || (s32)(READ_ONCE(buffer->woke_at) - tail) > 0);
}

__poll_t pmustall_stream_poll(struct pmustall_measurement *m)
{
	__poll_t events = pmustall_has_ended(m) ? EPOLLHUP : 0;

	for (unsigned int id = 0; id < nr_cpu_ids; id++)
		if (ring_of(m, id) && is_worth_reading(&m->contexts[id]->buffer, events))
			return events | EPOLLIN | EPOLLRDNORM;
	return events;
}

void pmustall_stream_free(struct pmustall_stream *stream)
{
	kfree(stream->preamble);
}
