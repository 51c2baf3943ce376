/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each process's maps over time, while recording. Samples come ring by ring and up to a pass
 * late, so rather than being queued and sorted, each asks for the maps as of its own time.
 * A map's object is its struct binary, or NULL for anonymous memory.
 */
#ifndef RECORD_SPACES_H
#define RECORD_SPACES_H

#include "symbols/maps.h"

struct space;

#define NR_CHANGE_SLOTS 1024

struct last_change {
	uint64_t time, count;
};

/* A zeroed one is empty. */
struct spaces {
	struct hash_table by_pid;
	struct space *unsettled; /* those with old versions, or whose process has gone */
	size_t nr_living; /* when they were last counted */
	struct last_change changes[NR_CHANGE_SLOTS]; /* by pid; processes may share one */
};

/* These come in time order. A fork is that of a new process. */
void spaces_map(struct spaces *spaces, uint32_t pid, uint64_t time, const struct map *map);
void spaces_exec(struct spaces *spaces, uint32_t pid, uint64_t time);
void spaces_fork(struct spaces *spaces, uint32_t pid, uint64_t time, uint32_t parent);

/* Never NULL, and valid until the next change. */
const struct maps *spaces_at(const struct spaces *spaces, uint32_t pid, uint64_t time);

/* Two samples of @pid with the same edition have the same maps. 0 promises nothing. */
static inline uint64_t spaces_edition(const struct spaces *spaces, uint32_t pid, uint64_t time)
{
	const struct last_change *last = &spaces->changes[pid % NR_CHANGE_SLOTS];

	return time >= last->time ? last->count : 0;
}

/* Frees what only a time before @horizon would need. Call it once a pass, which ended @now. */
void spaces_forget(struct spaces *spaces, uint64_t horizon, uint64_t now);
void spaces_clear(struct spaces *spaces);

#endif
