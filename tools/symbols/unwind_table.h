/* SPDX-License-Identifier: GPL-2.0 */
/* One file's CFI. */
#ifndef SYMBOLS_UNWIND_TABLE_H
#define SYMBOLS_UNWIND_TABLE_H

#include "symbols/unwind_rules.h"

/* Reads all that it needs from @fd, which may be -1, and closes it. Never NULL. */
struct unwind_table *unwind_table_read(const struct unwind_machine *machine, int fd);

/* The same for the .eh_frame of @elf, which must last. Its "offsets" are the file's addresses. */
struct unwind_table *unwind_table_borrow(const struct unwind_machine *machine, Elf *elf);

size_t unwind_table_bytes(const struct unwind_table *table);
void unwind_table_free(void *table);

/* Free it. Its expressions last as long as @table. */
struct unwind_rule *unwind_table_rule(const struct unwind_table *table, uint64_t offset);

/* unwind_check.c: whether @elf has that section of CFI, and libdw can safely be given it. */
bool unwind_section_is_sound(Elf *elf, const char *name);

#endif
