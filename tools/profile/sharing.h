/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Cache lines that move between CPUs. A transfer is a sample that shows its line to have moved:
 * it follows another thread's write on another CPU, or writes after such a thread's read, or the
 * CPU says that it found the line modified in another core.
 */
#ifndef PROFILE_SHARING_H
#define PROFILE_SHARING_H

#include "profile/accesses.h"

#define CACHE_LINE_BYTES 64

/* One function's accesses to one address of a line. */
struct line_use {
	struct line_use *next; /* by offset */
	unsigned int offset;
	struct place data;
	struct function *function;
	uint64_t samples;
	struct accesses accesses;
	bool on_cpu[]; /* for each CPU of the trace */
};

struct line_visit {
	uint32_t tid, cpu;
	bool writes;
};

struct shared_line {
	uint64_t address; /* as the process pid sees it, which is the first one that was seen */
	uint32_t pid;
	uint64_t samples, transfers;
	struct line_use *uses;
	/* A bit for each offset: */
	uint64_t written, by_several;
	uint32_t toucher[CACHE_LINE_BYTES];
	struct line_visit last;
};

/* A zeroed one is empty. */
struct sharing {
	struct shared_line **ranked; /* after sharing_finish(): the most transfers first */
	size_t nr_ranked;
	unsigned int nr_cpus;

	struct recent_line *recent;
	struct hash_table lines, uses, parts;
};

/* Takes the samples of all events, in time order. */
void sharing_add(struct sharing *sharing, const struct samples *samples,
		 const struct sample *sample);
void sharing_finish(struct sharing *sharing);
void sharing_clear(struct sharing *sharing);

/*
 * "true sharing" if an address that one thread writes is also another's; "false sharing" if each
 * was seen to write only its own; "written elsewhere" if no write was sampled.
 */
const char *shared_line_kind(const struct shared_line *line);

/* The samples that a use needs to be among the @nr commonest of @line, or to tie with one. */
uint64_t line_least_use(const struct shared_line *line, size_t nr);

/* How far into its variable it is; 0 for a mapping. */
static inline uint64_t line_use_data_offset(const struct line_use *use)
{
	return use->data.function->end ? use->data.address - use->data.function->start : 0;
}

/* As "0-3,8", to be freed. */
char *line_use_cpus(const struct sharing *sharing, const struct line_use *use);

#endif
