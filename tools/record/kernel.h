/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names the kernel's addresses in the pass that first hits them, since modules and BPF programs
 * come and go, and others take their addresses.
 */
#ifndef RECORD_KERNEL_H
#define RECORD_KERNEL_H

#include "trace/writer.h"
#include "util/notes.h"

struct kernel_names;

/* As PMUSTALL_IOC_SYMBOL. After any failure but -ENOENT, /proc/kallsyms serves instead. */
typedef int (*kernel_lookup_fn)(void *data, struct pmustall_symbol *symbol);

struct kernel_names *kernel_names_new(struct trace_writer *writer, kernel_lookup_fn lookup,
				      void *data);
void kernel_names_free(struct kernel_names *names);

void kernel_names_hit(struct kernel_names *names, uint64_t address, uint64_t time);

/* A BPF program was loaded at @time; or, with time 0, one is being unloaded. */
void kernel_names_program(struct kernel_names *names, uint64_t time, uint64_t start,
			  uint64_t length, const char *name);

/* Writes the functions that were hit. Where that is slow it does a part, in proportion to @elapsed. */
void kernel_names_pass(struct kernel_names *names, uint64_t elapsed);

/* The same, however long it takes. */
void kernel_names_catch_up(struct kernel_names *names, struct notes *notes);

/* Writes the rest, and the maps of the kernel and of the modules that were hit. */
void kernel_names_finish(struct kernel_names *names, struct notes *notes);

#endif
