/* SPDX-License-Identifier: GPL-2.0 */
/* A function's instructions, and which of them can run just before which. */
#ifndef ANNOTATE_CODE_H
#define ANNOTATE_CODE_H

#include "annotate/decode.h"
#include "symbols/object.h"

#define NO_INDEX UINT32_MAX

struct links {
	uint32_t first_jump; /* that leads here, or NO_INDEX */
	uint32_t next_jump; /* that leads where this one does; of a return, the next return */
	uint32_t block; /* the index of its basic block's first instruction */
	uint32_t block_length; /* these two are kept by a block's first instruction */
	uint64_t block_landings;
	/* What walks along branch records have seen of a branch. */
	uint64_t taken_by_surprise, not_taken;
	/* Where a walk last put it in its arrays. Stale values fail the walk's check. */
	uint32_t candidate, path;
	bool after_call;
	bool after_previous; /* the one before it in memory can run just before it */
	bool from_outside; /* code that we cannot name can jump here */
};

struct code {
	struct function *function;
	struct instruction *instructions;
	uint32_t nr; /* 0 where the code is not at hand */
	struct links *links; /* beside instructions, after code_link() */
	bool linked;
	/* A jump table, or bytes that we cannot decode: any instruction may have another way in. */
	bool has_hidden_ways;
	bool jumps_out; /* so its caller can be returned to from elsewhere */
	uint32_t first_return; /* or NO_INDEX */
};

/* A direct call, and the next one that has the same target. */
struct call {
	struct code *code;
	uint32_t index;
	struct call *next;
};

/* Decoded functions. A zeroed one is empty. */
struct code_cache {
	struct hash_table by_function;
	struct hash_table calls; /* by object and target */
};

/* Never NULL. */
struct code *code_of(struct code_cache *cache, struct function *function);
void code_cache_clear(struct code_cache *cache);

/* The index of the instruction that starts at @address, or NO_INDEX. */
uint32_t code_find(const struct code *code, uint64_t address);

/* The calls of @code from the functions decoded so far. */
const struct call *code_callers(const struct code_cache *cache, const struct code *code);

/* The linked code that the call @index of @code enters, or NULL if that is unknown. */
struct code *code_callee(struct code_cache *cache, const struct code *code, uint32_t index);

/* Fills in links, unless that has been done. */
void code_link(struct code_cache *cache, struct code *code);

/* The text of each instruction, as an array of code->nr strings to be freed, like itself. */
char **code_texts(const struct code *code);

/* The text of the one at @address, to be freed; or NULL. */
char *code_text(const struct code *code, uint64_t address);

#endif
