// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "buffer.h"
#include "measurement.h"

#define GFP_RING (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

/*
 * An mmap() offset only names what to map: page 0 is the self page, and each CPU
 * has the next two, for its control page and its data.
 */
#define SELF_PAGE 0
#define CONTROL_PAGE(cpu) (1 + 2 * (u64)(cpu))
#define DATA_PAGE(cpu) (2 + 2 * (u64)(cpu))

static atomic64_t total_bytes;

/* Stands in where there is no ring. Never written, since nothing fits in 0 bytes. */
static struct pmustall_ring_control no_control;

u64 pmustall_buffer_limit(void)
{
	return (u64)totalram_pages() * PAGE_SIZE / 8;
}

static int alloc_data(struct pmustall_buffer *buffer, int node)
{
	unsigned int nr = buffer->ring.bytes >> PAGE_SHIFT;

	buffer->pages = kvcalloc(2 * nr, sizeof(struct page *), GFP_KERNEL_ACCOUNT);
	if (!buffer->pages)
		return -ENOMEM;
	for (unsigned int i = 0; i < nr; i++) {
		buffer->pages[i] = alloc_pages_node(node, GFP_RING, 0);
		if (!buffer->pages[i])
			return -ENOMEM;
		buffer->pages[nr + i] = buffer->pages[i];
	}
	buffer->ring.data = vmap(buffer->pages, 2 * nr, VM_MAP, PAGE_KERNEL);
	return buffer->ring.data ? 0 : -ENOMEM;
}

/* After a failure, pmustall_buffer_free() undoes what was done. */
int pmustall_buffer_alloc(struct pmustall_buffer *buffer, u32 bytes, int node)
{
	struct page *control;

	buffer->ring.control = &no_control;
	buffer->ring.bytes = bytes;
	if (!bytes)
		return 0;
	if (atomic64_add_return(bytes, &total_bytes) > pmustall_buffer_limit())
		return -EDQUOT;
	control = alloc_pages_node(node, GFP_RING, 0);
	if (!control)
		return -ENOMEM;
	buffer->ring.control = page_address(control);
	return alloc_data(buffer, node);
}

void pmustall_buffer_free(struct pmustall_buffer *buffer)
{
	unsigned int nr = buffer->ring.bytes >> PAGE_SHIFT;

	if (buffer->ring.data)
		vunmap(buffer->ring.data);
	for (unsigned int i = 0; buffer->pages && i < nr && buffer->pages[i]; i++)
		__free_page(buffer->pages[i]);
	kvfree(buffer->pages);
	if (buffer->ring.control != &no_control)
		free_page((unsigned long)buffer->ring.control);
	atomic64_sub(buffer->ring.bytes, &total_bytes);
}

int pmustall_buffer_layout(struct pmustall_measurement *m, struct pmustall_layout *layout)
{
	u32 id = layout->cpu;

	if (id >= nr_cpu_ids || layout->reserved)
		return -EINVAL;
	layout->control_offset = CONTROL_PAGE(id) << PAGE_SHIFT;
	layout->data_offset = DATA_PAGE(id) << PAGE_SHIFT;
	layout->self_offset = SELF_PAGE << PAGE_SHIFT;
	layout->data_bytes = m->cpus[id] ? m->cpus[id]->buffer.ring.bytes : 0;
	layout->head_offset = offsetof(struct pmustall_ring_control, head);
	layout->tail_offset = offsetof(struct pmustall_ring_control, tail);
	return 0;
}

static int map_pages(struct vm_area_struct *vma, struct page **pages, unsigned long nr,
		     bool writable)
{
	int error = 0;

	if (!(vma->vm_flags & VM_SHARED) || vma_pages(vma) > nr)
		return -EINVAL;
	if ((vma->vm_flags & VM_EXEC) || ((vma->vm_flags & VM_WRITE) && !writable))
		return -EPERM;
	vm_flags_mod(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP,
		     VM_MAYEXEC | (writable ? 0 : VM_MAYWRITE));
	for (unsigned long i = 0; i < vma_pages(vma) && !error; i++)
		error = vm_insert_page(vma, vma->vm_start + i * PAGE_SIZE, pages[i]);
	return error;
}

static int map_ring(struct pmustall_buffer *buffer, struct vm_area_struct *vma, bool data)
{
	struct page *control = virt_to_page(buffer->ring.control);

	if (data)
		return map_pages(vma, buffer->pages, 2 * (buffer->ring.bytes >> PAGE_SHIFT), false);
	return map_pages(vma, &control, 1, true);
}

/* Takes no lock, since ioctls fault on user memory under the measurement's. */
int pmustall_buffer_mmap(struct pmustall_measurement *m, struct vm_area_struct *vma)
{
	unsigned long id = (vma->vm_pgoff - CONTROL_PAGE(0)) / 2;

	if (vma->vm_pgoff == SELF_PAGE) {
		struct page *page;

		if (!m->self.page)
			return -EINVAL;
		page = virt_to_page(m->self.page);
		return map_pages(vma, &page, 1, false);
	}
	if (id >= nr_cpu_ids || !m->cpus[id] || !m->cpus[id]->buffer.ring.bytes)
		return -EINVAL;
	if (!pmustall_choose_access(m, PMUSTALL_ACCESS_MMAP))
		return -EBUSY;
	return map_ring(&m->cpus[id]->buffer, vma, vma->vm_pgoff == DATA_PAGE(id));
}
