/* SPDX-License-Identifier: GPL-2.0 */
/* A toy JIT: a loop in anonymous memory, and a perf map. */
#ifndef WORKLOADS_JIT_H
#define WORKLOADS_JIT_H

#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Counts its argument down to zero, and returns. */
#if defined(__x86_64__)
static const unsigned char jit_loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#elif defined(__aarch64__)
static const unsigned int jit_loop[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#else
static const unsigned int jit_loop[] = { 0xe2500001, 0x1afffffd, 0xe12fff1e };
#endif

/* Two pages, with the loop at their start. */
static inline char *jit_make_loop(void)
{
	char *memory = mmap(NULL, 8192, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	memcpy(memory, jit_loop, sizeof(jit_loop));
	__builtin___clear_cache(memory, memory + sizeof(jit_loop));
	return memory;
}

/* Prints its path, for the test to remove. */
static inline FILE *jit_open_map(void)
{
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "wx");
	if (!map)
		err(1, "%s", path);
	puts(path);
	return map;
}

static inline void jit_run(char *memory, unsigned long turns)
{
	((void (*)(unsigned long))memory)(turns);
}

#endif
