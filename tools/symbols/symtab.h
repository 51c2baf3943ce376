/* SPDX-License-Identifier: GPL-2.0 */
/* Functions, and a table that finds them by address. */
#ifndef SYMBOLS_SYMTAB_H
#define SYMBOLS_SYMTAB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct object;

/* Which of several names for one address is shown: the highest. */
enum function_rank {
	RANK_UNNAMED, /* only the unwind tables know it; the name is "object+0xstart" */
	RANK_MARKER, /* the linker's name for the start or end of a section */
	RANK_WEAK,
	RANK_LOCAL,
	RANK_GLOBAL,
};

/* What a name gains where other functions of its file would have the same. */
enum name_detail {
	DETAIL_CLONE = 1 << 0, /* ".cold", ".isra.0" */
	DETAIL_PARAMETERS = 1 << 1, /* for Rust, the hash */
	DETAIL_VARIANT = 1 << 2, /* of a constructor or destructor */
	DETAIL_SOURCE = 1 << 3,
};

struct function {
	/* In the addresses of the ELF file, or as they ran for kernel and JIT code. */
	uint64_t start, end;
	struct object *object;
	char *name; /* see function_name() */
	const char *source; /* the file of a static function, or NULL */
	uint8_t details;
	uint8_t rank;
	uint8_t role; /* in call chains; profile/chains.c fills it in */
	bool thumb;
	bool inlined; /* it stands for all its inlined copies, and has no addresses of its own */
	bool size_unknown; /* it ends at the next function, and at end at the latest */
	char linkage_name[];
};

struct symtab {
	struct function **functions;
	size_t nr;
	uint64_t *starts; /* the search index; NULL after a change */
	size_t nr_indexed;
};

/* A function that stands for no known code, such as "[unknown]", has end 0. */
struct function *function_new(struct object *object, const char *name);
void function_free(void *function);

/* C++ and Rust names are demangled, with only the details that symtab_tell_apart() asked for. */
const char *function_name(struct function *function);

/* Its name with these @details, to be freed. */
char *function_spell(const struct function *function, unsigned int details);

struct function *symtab_add(struct symtab *symtab, struct object *object, const char *name,
			    uint64_t start, uint64_t end);

/* Puts the best name of each address first, in order of address, and returns their number. */
size_t symtab_sort(struct symtab *symtab);

/* Gives namesakes their details. No name may have been asked for yet. */
void symtab_tell_apart(struct symtab *symtab);

/* The function that holds @address, or NULL. */
struct function *symtab_find(struct symtab *symtab, uint64_t address);

/* The function @distance places after @function, or before it if negative; or NULL. */
struct function *symtab_neighbour(struct symtab *symtab, const struct function *function,
				  int distance);
void symtab_clear(struct symtab *symtab);

#endif
