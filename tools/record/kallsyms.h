/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's names from /proc/kallsyms, which is slow to read, so only as far as they are needed. */
#ifndef RECORD_KALLSYMS_H
#define RECORD_KALLSYMS_H

#include <pmustall.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct kallsyms;

/* Takes over @file, which may be NULL, and reads it as far as the start of the kernel's code. */
struct kallsyms *kallsyms_new(FILE *file);
void kallsyms_free(struct kallsyms *kallsyms);

/* The address of _stext; 0 if the file hides its addresses. */
uint64_t kallsyms_text_start(const struct kallsyms *kallsyms);

/* Whether @address lies in the kernel's own code, as far as that has been read. */
bool kallsyms_is_core(const struct kallsyms *kallsyms, uint64_t address);

/* As PMUSTALL_IOC_SYMBOL. Reads at most *@lines more lines, and gives -EAGAIN if those are too few. */
int kallsyms_find(struct kallsyms *kallsyms, struct pmustall_symbol *symbol, size_t *lines);

#endif
