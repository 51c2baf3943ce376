/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a file's call frame information (CFI) says about an address: where its caller's registers
 * are. libdw replays the CFI for each question, so the answers are cached.
 */
#ifndef SYMBOLS_UNWIND_RULES_H
#define SYMBOLS_UNWIND_RULES_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/* Registers have DWARF's numbers. The canonical frame address comes after them. */
#define UNWIND_REGISTERS 32
#define UNWIND_CFA UNWIND_REGISTERS

struct unwind_machine {
	unsigned int id; /* ELF's e_machine */
	uint8_t nr_registers, sp, fp;
	uint8_t ra; /* the return address's column */
	bool has_link_register;
};

/* NULL if its code cannot be unwound. */
const struct unwind_machine *unwind_machine(unsigned int id);

/* A register's value, or its address: base + offset, unless there is an expression. */
struct unwind_location {
	const Dwarf_Op *ops;
	uint32_t nr_ops;
	uint8_t target, base;
	bool in_memory;
	int64_t offset;
};

enum unwind_kind {
	UNWIND_NO_CFI,
	UNWIND_ENTRY, /* no CFI either, but the file's entry point is just before */
	UNWIND_CALL,
	UNWIND_SIGNAL, /* the caller was interrupted, and made no call */
	UNWIND_OUTERMOST, /* a thread starts here */
};

struct unwind_rule {
	enum unwind_kind kind;
	bool keeps_frame_pointer; /* it points at the caller's, with the return address above */
	bool is_go; /* so the frame pointer is good, even without a frame or from another stack */
	int64_t frame_offset; /* of that pair from the CFA */
	struct unwind_location cfa;
	unsigned int nr_saved;
	struct unwind_location saved[]; /* any other register keeps its value */
};

static inline bool unwind_has_cfi(const struct unwind_rule *rule)
{
	return rule->kind > UNWIND_ENTRY;
}

struct unwind_rules;
struct unwind_table;

/* @make_table gives the table of one of the caller's files, from unwind_table.h. */
struct unwind_rules *unwind_rules_new(struct unwind_table *(*make_table)(void *context, void *file),
				      void *context);
void unwind_rules_free(struct unwind_rules *rules);

/* The rule for the code at @offset in @file, which may be NULL. Valid until the next call. */
const struct unwind_rule *unwind_rule_at(struct unwind_rules *rules, void *file, uint64_t offset);

#endif
