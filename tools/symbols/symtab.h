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

struct function {
	/* In the addresses of the ELF file, or as they ran for kernel and JIT code. */
	uint64_t start, end;
	struct object *object;
	char *demangled;
	uint8_t rank;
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
void function_free(struct function *function);

/* C++ and Rust names are demangled, without their parameters. */
const char *function_name(struct function *function);

/* A C++ or Rust @name without its parameters, to be freed; NULL for any other. */
char *demangle_name(const char *name);

struct function *symtab_add(struct symtab *symtab, struct object *object, const char *name,
			    uint64_t start, uint64_t end);

/* Puts the best name of each address first, in order of address, and returns their number. */
size_t symtab_sort(struct symtab *symtab);

/* The function that holds @address, or NULL. */
struct function *symtab_find(struct symtab *symtab, uint64_t address);

/* The function @distance places after @function, or before it if negative; or NULL. */
struct function *symtab_neighbour(struct symtab *symtab, const struct function *function,
				  int distance);
void symtab_clear(struct symtab *symtab);

#endif
