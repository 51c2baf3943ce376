/* SPDX-License-Identifier: GPL-2.0 */
/* The function table that Go's runtime needs, and that stripping therefore leaves. */
#ifndef SYMBOLS_GO_TABLE_H
#define SYMBOLS_GO_TABLE_H

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

/* After the magic, two zeroes, the least instruction size and the word size come these words. */
enum {
	GO_NR_FUNCTIONS,
	GO_NR_FILES,
	GO_TEXT,
	GO_NAMES,
	GO_UNITS,
	GO_FILES,
	GO_PC_TABLES,
	GO_FUNCTIONS,
	GO_NR_WORDS
};

/* A zeroed one is empty. Its bytes last as long as the file's Elf. */
struct go_table {
	const uint8_t *bytes;
	size_t size;
	uint64_t words[GO_NR_WORDS];
};

/* Empty unless Go 1.18 or later made @elf. */
struct go_table go_table_find(Elf *elf);

struct go_function {
	const char *name; /* or NULL */
	uint64_t start, end;
};

struct go_function go_table_function(const struct go_table *table, uint64_t index);

struct go_frame {
	uint32_t size; /* what the function has taken from the stack pointer */
	bool is_outermost;
	bool switches_stacks; /* so its size says nothing */
};

/* Returns whether the table knows the code at @address. */
bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame);

#endif
