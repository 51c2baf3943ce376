/* SPDX-License-Identifier: GPL-2.0 */
/* An open ELF file with its separate debug file: functions, code and source lines. */
#ifndef SYMBOLS_IMAGE_H
#define SYMBOLS_IMAGE_H

#include <elfutils/libdwfl.h>

#include "symbols/inlines.h"
#include "symbols/symtab.h"
#include "util/hash.h"

/* Where the files that a trace names are looked for. */
struct search_options {
	const char *symfs; /* a folder that stands for the recording machine's root, or NULL */
	bool debuginfod; /* ask the servers of DEBUGINFOD_URLS for debug files */
	bool no_inline; /* inlined functions count as the function that holds them */
	bool live; /* the processes are running here, and only their functions' names are wanted */
};

struct unit_range;

struct image {
	Dwfl *session;
	Dwfl_Module *module;
	Elf *elf;
	GElf_Addr bias; /* libdw's addresses less the file's */
	unsigned int machine;
	const char *path;
	const struct search_options *search;
	char *linked_path; /* of the debug file, if its debug link led there */
	bool has_dwarf; /* itself, or in its debug file */
	bool dwarf_unreadable; /* known once a source line has been asked for */
	struct unit_range *ranges;
	size_t nr_ranges;
	bool ranges_read;
	struct hash_table full_paths; /* by libdw's relative one */
	struct hash_table inlines; /* by unit */
};

/* file_open_regular() of @path below @root, which may be NULL. */
int open_regular_file(const char *root, const char *path);

/* The vDSO of every task of our word size, with its *@size; or NULL. */
void *vdso_bytes(size_t *size);

/* The first section called @name, with its *@header; or NULL. */
Elf_Scn *find_elf_section(Elf *elf, const char *name, GElf_Shdr *header);

/* Takes over @fd. @path, as the task saw it, and @search must last. NULL unless it is ELF. */
struct image *image_open(int fd, const char *path, const struct search_options *search);
void image_close(struct image *image);

bool image_has_build_id(const struct image *image, const uint8_t *id, size_t size);

/* The file's bytes at @address, with the number that follow in *@size; or NULL. */
const uint8_t *image_bytes(const struct image *image, uint64_t address, size_t *size);

/* Adds every function to @symtab: symbols, those of the next two, and what only unwind tables know. */
void image_read_functions(struct image *image, struct symtab *symtab, struct object *object);
void image_add_stubs(struct image *image, struct symtab *symtab, struct object *object);
void image_add_go_functions(struct image *image, struct symtab *symtab, struct object *object);

/* The source file of @address, valid until image_close(), and its *@line; or NULL. */
const char *image_source_line(struct image *image, uint64_t address, int *line);

/* The innermost inlined call at @address, or NULL; and the line of one of the calls there. */
struct inlined_call *image_inlined_call(struct image *image, uint64_t address);
const char *image_call_site(struct image *image, struct inlined_call *call, uint64_t address,
			    int *line);

#endif
