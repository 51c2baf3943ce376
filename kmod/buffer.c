// SPDX-License-Identifier: GPL-2.0
/*
 * A task may never run on most of a large machine's CPUs, so a ring can begin with memory for
 * its first pages only. Once the writer is an eighth of the way through those, a work item
 * allocates the rest, and the writer changes over to them between two records. Readers see
 * nothing of this. The limit on all rings counts each one whole from the start.
 */
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "buffer.h"
#include "colour.h"

#define GFP_RING (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

static atomic64_t total_bytes;

/* Urgent, and on any CPU: the one that needs the memory is busy with the target. */
static struct workqueue_struct *completions;

/* Stands in where there is no ring. Never written, since nothing fits in 0 bytes. */
static struct pmustall_ring_control no_control;

int pmustall_buffers_init(void)
{
	completions = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_HIGHPRI, 0);
	return completions ? 0 : -ENOMEM;
}

void pmustall_buffers_exit(void)
{
	destroy_workqueue(completions);
}

u64 pmustall_buffer_limit(void)
{
	return (u64)totalram_pages() * PAGE_SIZE / 8;
}

static unsigned int nr_pages(const struct pmustall_buffer *buffer)
{
	return buffer->ring.bytes >> PAGE_SHIFT;
}

int pmustall_buffer_populate(struct pmustall_buffer *buffer, unsigned int nr)
{
	struct mem_cgroup *memcg = set_active_memcg(buffer->memcg);
	int error = 0;

	mutex_lock(&buffer->lock);
	for (unsigned int i = 0; i < nr && !error; i++) {
		struct page *page = buffer->pages[i] ?:
					    pmustall_alloc_coloured(buffer->node, GFP_RING, i);

		/* Pairs with the acquire in map_pages(), which takes no lock. */
		smp_store_release(&buffer->pages[i], page);
		smp_store_release(&buffer->pages[nr_pages(buffer) + i], page); /* Likewise. */
		error = page ? 0 : -ENOMEM;
	}
	mutex_unlock(&buffer->lock);
	set_active_memcg(memcg);
	return error;
}

/* If there is no memory, records are lost and counted, and the writer asks again. */
static void complete_ring(struct work_struct *work)
{
	struct pmustall_buffer *buffer = container_of(work, struct pmustall_buffer, completion);
	void *whole;

	if (buffer->whole)
		return;
	if (pmustall_buffer_populate(buffer, nr_pages(buffer)))
		whole = NULL;
	else
		whole = pmustall_vmap_coloured(buffer->pages, 2 * nr_pages(buffer));
	/* Pairs with the acquire in try_to_grow(). */
	smp_store_release(&buffer->whole, whole);
	WRITE_ONCE(buffer->wants_whole, whole);
}

/* Returns whether the writer has the whole ring. */
static bool try_to_grow(struct pmustall_buffer *buffer)
{
	/* Pairs with the release in complete_ring(). */
	void *whole = smp_load_acquire(&buffer->whole);

	if (whole) {
		WRITE_ONCE(buffer->ring.data, whole);
		buffer->ring.tail = &buffer->ring.control->tail;
	}
	return whole;
}

void pmustall_buffer_attend(struct pmustall_buffer *buffer)
{
	u32 head = buffer->ring.head, early = (buffer->fence + buffer->ring.bytes) / 8;

	if (!buffer->ring.bytes)
		return;
	if (head - buffer->woke_at >= buffer->watermark) {
		WRITE_ONCE(buffer->woke_at, head);
		irq_work_queue(&buffer->waker);
	}
	buffer->attend_at = buffer->woke_at + buffer->watermark;
	if (likely(buffer->ring.tail != &buffer->fence) || try_to_grow(buffer))
		return;
	buffer->attend_at = min(buffer->attend_at, early);
	if (head >= early && !READ_ONCE(buffer->wants_whole)) {
		WRITE_ONCE(buffer->wants_whole, true);
		irq_work_queue(&buffer->waker);
	}
}

/* What an NMI may not do itself. */
static void wake_up_others(struct irq_work *work)
{
	struct pmustall_buffer *buffer = container_of(work, struct pmustall_buffer, waker);

	if (READ_ONCE(buffer->wants_whole) && !READ_ONCE(buffer->whole))
		queue_work(completions, &buffer->completion);
	wake_up_interruptible_all(buffer->readers);
}

static int alloc_data(struct pmustall_buffer *buffer, u32 first_bytes)
{
	unsigned int nr = first_bytes >> PAGE_SHIFT;

	buffer->pages = kvcalloc(2 * nr_pages(buffer), sizeof(struct page *), GFP_KERNEL_ACCOUNT);
	if (!buffer->pages)
		return -ENOMEM;
	if (nr >= nr_pages(buffer)) {
		complete_ring(&buffer->completion);
		return try_to_grow(buffer) ? 0 : -ENOMEM;
	}
	if (!pmustall_buffer_populate(buffer, nr))
		buffer->start = pmustall_vmap_coloured(buffer->pages, nr);
	buffer->ring.data = buffer->start;
	/* A tail this far back leaves room up to the end of those pages, and no further. */
	buffer->fence = (nr << PAGE_SHIFT) - buffer->ring.bytes;
	return buffer->start ? 0 : -ENOMEM;
}

int pmustall_buffer_alloc(struct pmustall_buffer *buffer, struct pmustall_buffer_size size,
			  int node, wait_queue_head_t *readers)
{
	struct page *control;

	buffer->ring = (struct pmustall_ring){ .control = &no_control,
					       .tail = &buffer->fence,
					       .bytes = size.bytes };
	buffer->watermark = size.watermark;
	buffer->readers = readers;
	buffer->node = node;
	mutex_init(&buffer->lock);
	init_irq_work(&buffer->waker, wake_up_others);
	INIT_WORK(&buffer->completion, complete_ring);
	if (!size.bytes)
		return 0;
	buffer->memcg = get_mem_cgroup_from_mm(current->mm);
	if (atomic64_add_return(size.bytes, &total_bytes) > pmustall_buffer_limit())
		return -EDQUOT;
	control = pmustall_alloc_coloured(node, GFP_RING, CONTROL_PAGE(0));
	if (!control)
		return -ENOMEM;
	buffer->ring.control = page_address(control);
	return alloc_data(buffer, size.first_bytes);
}

void pmustall_buffer_free(struct pmustall_buffer *buffer)
{
	irq_work_sync(&buffer->waker);
	cancel_work_sync(&buffer->completion);
	vunmap(buffer->start);
	vunmap(buffer->whole);
	for (unsigned int i = 0; buffer->pages && i < nr_pages(buffer) && buffer->pages[i]; i++)
		__free_page(buffer->pages[i]);
	kvfree(buffer->pages);
	if (buffer->ring.control != &no_control)
		free_page((unsigned long)buffer->ring.control);
	atomic64_sub(buffer->ring.bytes, &total_bytes);
	mem_cgroup_put(buffer->memcg);
}
