/* SPDX-License-Identifier: GPL-2.0 */
/* User space's mappings of the rings and of the self page. */
#ifndef PMUSTALL_MMAP_H
#define PMUSTALL_MMAP_H

#include "measurement.h"

int pmustall_layout(struct pmustall_measurement *m, struct pmustall_layout *layout);
int pmustall_mmap(struct pmustall_measurement *m, struct vm_area_struct *vma);

#endif
