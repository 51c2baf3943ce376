/* SPDX-License-Identifier: GPL-2.0 */
/* A look into the running kernel: its symbols, its code and its log. */
#ifndef SELFTESTS_KERNEL_H
#define SELFTESTS_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether @address is in the half of the address space that no user code has. */
bool is_kernel_address(uint64_t address);

/* Copies kernel memory through /proc/kcore. False if the kernel does not offer that. */
bool read_kernel(uint64_t address, void *bytes, size_t size);

struct address_range {
	uint64_t start;
	uint64_t end;
};

/* Where the function @name is. Slow on the model while a counter runs. */
struct address_range kernel_function(const char *name);

/* The highest precise_ip that perf offers by PEBS, or 0. */
long perf_pebs_precision(void);

/* How many NMIs the kernel has logged as claimed by nobody. */
unsigned int unknown_nmis(void);

/* Tells the runner that the test provokes one such line, which would fail it otherwise. */
void expect_unknown_nmi(void);

#endif
