/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory that is shared with user space. Where the D-cache is indexed by virtual address, two
 * mappings see each other's writes only if they have the same colour: the same address modulo
 * PMUSTALL_COLOUR_BYTES. The kernel gives a user's mapping the colour of its offset in the file.
 */
#ifndef PMUSTALL_COLOUR_H
#define PMUSTALL_COLOUR_H

#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "arch/arch.h"

#define PMUSTALL_NR_COLOURS (PMUSTALL_COLOUR_BYTES / PAGE_SIZE)

/*
 * An mmap() offset only names what to map: page 0 is the self page, and each CPU
 * has the next two, for its control page and its data.
 */
#define SELF_PAGE 0
#define CONTROL_PAGE(cpu) (1 + 2 * (u64)(cpu))
#define DATA_PAGE(cpu) (2 + 2 * (u64)(cpu))

/* So all control pages have one colour, and all data begins at colour 0. */
static_assert(PMUSTALL_NR_COLOURS <= 2);

/* A page whose address in the kernel has the colour of the page offset @pgoff. */
static inline struct page *pmustall_alloc_coloured(int node, gfp_t gfp, unsigned long pgoff)
{
	struct page *pages = alloc_pages_node(node, gfp, ilog2(PMUSTALL_NR_COLOURS));
	unsigned int colour = pgoff % PMUSTALL_NR_COLOURS;

	if (!pages || PMUSTALL_NR_COLOURS == 1)
		return pages;
	split_page(pages, ilog2(PMUSTALL_NR_COLOURS));
	for (unsigned int i = 0; i < PMUSTALL_NR_COLOURS; i++)
		if (i != colour)
			__free_page(pages + i);
	return pages + colour;
}

/* Begins at colour 0. VM_IOREMAP is the one way to have vmap() align an area to its size. */
static inline void *pmustall_vmap_coloured(struct page **pages, unsigned int nr)
{
	return vmap(pages, nr, VM_MAP | (PMUSTALL_NR_COLOURS > 1 ? VM_IOREMAP : 0), PAGE_KERNEL);
}

#endif
