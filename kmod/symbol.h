/* SPDX-License-Identifier: GPL-2.0 */
/* The names of kernel addresses. */
#ifndef PMUSTALL_SYMBOL_H
#define PMUSTALL_SYMBOL_H

#include <linux/fs.h>
#include <pmustall.h>

/* Fills in @symbol from its address, if the opener of @file may see it. Returns 0 or -errno. */
int pmustall_find_symbol(const struct file *file, struct pmustall_symbol *symbol);

#endif
