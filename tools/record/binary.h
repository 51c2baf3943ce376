/* SPDX-License-Identifier: GPL-2.0 */
/* One file behind executable maps, and how to reach it while tasks and containers come and go. */
#ifndef RECORD_BINARY_H
#define RECORD_BINARY_H

#include <sys/stat.h>

#include "symbols/hits.h"
#include "trace/records.h"

struct build_id {
	uint8_t size;
	uint8_t bytes[TRACE_MAX_BUILD_ID];
};

/* Where a process has mapped it. */
struct binary_place {
	uint64_t start;
	uint64_t length;
	pid_t pid;
	bool exited;
};

struct binary {
	uint32_t id;
	char *path;
	struct build_id build_id;
	uint64_t inode; /* identifies it where there is no build ID */
	bool found; /* then status is that of the mapped file */
	bool is_elf;
	bool in_other_mounts;
	struct stat status;
	bool hit;
	struct binary_place *places; /* once it is hit, only the latest */
	size_t nr_places;
	size_t nr_living; /* of the places, when they were last counted */

	/* For record/snapshots.c: */
	void *bytes;
	size_t size;
	bool copied;
};

/* Returns whether @fd is an ELF file. */
bool build_id_read(int fd, struct build_id *build_id);

void binary_add_place(struct binary *binary, const struct trace_map *map);

/* Returns whether the sorted @hits are the first to hit it. */
bool binary_take_hits(struct binary *binary, const struct hits *hits);

/*
 * Opens it through its latest place, or as we or the task @guest see its path, and describes it
 * if it had not been found. Returns -1 if none of those is the file.
 */
int binary_open(struct binary *binary, pid_t guest);

/* Whether a report on this machine would find it at its path. */
bool binary_is_in_place(const struct binary *binary);

#endif
