// SPDX-License-Identifier: GPL-2.0
#include "colour.h"
#include "mmap.h"

int pmustall_layout(struct pmustall_measurement *m, struct pmustall_layout *layout)
{
	u32 id = layout->cpu;

	if (id >= nr_cpu_ids || layout->reserved)
		return -EINVAL;
	layout->control_offset = CONTROL_PAGE(id) << PAGE_SHIFT;
	layout->data_offset = DATA_PAGE(id) << PAGE_SHIFT;
	layout->self_offset = SELF_PAGE << PAGE_SHIFT;
	layout->data_bytes = m->contexts[id] ? m->contexts[id]->buffer.ring.bytes : 0;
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
	for (unsigned long i = 0; i < vma_pages(vma) && !error; i++) {
		/* Pairs with the release in pmustall_buffer_populate(): the page is zeroed. */
		struct page *page = smp_load_acquire(&pages[i]);

		if (page)
			error = vm_insert_page(vma, vma->vm_start + i * PAGE_SIZE, page);
	}
	return error;
}

static int map_page(struct vm_area_struct *vma, void *address, bool writable)
{
	struct page *page = virt_to_page(address);

	return map_pages(vma, &page, 1, writable);
}

/* For a page that the ring did not have yet when it was mapped. */
static vm_fault_t fault_in_data(struct vm_fault *vmf)
{
	struct pmustall_cpu_context *ctx = vmf->vma->vm_private_data;
	unsigned int mask = (ctx->buffer.ring.bytes >> PAGE_SHIFT) - 1;
	unsigned int index = (vmf->pgoff - DATA_PAGE(ctx->cpu)) & mask;

	if (!READ_ONCE(ctx->buffer.pages[index]) &&
	    pmustall_buffer_populate(&ctx->buffer, index + 1))
		return VM_FAULT_OOM;
	vmf->page = READ_ONCE(ctx->buffer.pages[index]);
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct data_operations = { .fault = fault_in_data };

/* Takes no lock, since ioctls fault on user memory under the measurement's. */
int pmustall_mmap(struct pmustall_measurement *m, struct vm_area_struct *vma)
{
	unsigned long id = (vma->vm_pgoff - CONTROL_PAGE(0)) / 2;
	struct pmustall_cpu_context *ctx = id < nr_cpu_ids ? m->contexts[id] : NULL;

	if (vma->vm_pgoff == SELF_PAGE)
		return m->self.page ? map_page(vma, m->self.page, false) : -EINVAL;
	if (!ctx || !ctx->buffer.ring.bytes)
		return -EINVAL;
	if (!pmustall_choose_access(m, PMUSTALL_ACCESS_MMAP))
		return -EBUSY;
	if (vma->vm_pgoff == CONTROL_PAGE(id))
		return map_page(vma, ctx->buffer.ring.control, true);
	vma->vm_ops = &data_operations;
	vma->vm_private_data = ctx;
	return map_pages(vma, ctx->buffer.pages, 2 * (ctx->buffer.ring.bytes >> PAGE_SHIFT), false);
}
