/* SPDX-License-Identifier: GPL-2.0 */
/* One file behind executable maps, and how to reach it while tasks and containers come and go. */
#ifndef RECORD_BINARY_H
#define RECORD_BINARY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "trace/records.h"
#include "util/hash.h"

#define DATA_PAGE 4096ULL

struct build_id {
	uint8_t size;
	uint8_t bytes[TRACE_MAX_BUILD_ID];
};

/* Where a process has mapped it. */
struct binary_place {
	uint64_t start;
	uint64_t length;
	pid_t pid;
};

/* Tasks that may see the same files as one that has gone, the latest first; 0 for none. */
struct relatives {
	pid_t pids[8];
};

struct binary {
	uint32_t id;
	char *path;
	struct build_id build_id;
	uint64_t inode; /* these two identify it until it is found */
	int64_t first_mapped; /* a date */
	bool found; /* then status is that of the mapped file */
	bool is_elf;
	bool in_other_mounts;
	struct stat status;
	bool hit;
	unsigned char *hits; /* a bit for each byte of the file; NULL until it is hit */
	uint64_t hits_size; /* in bytes of the file */
	struct hash_table data_pages; /* those that were hit, by offset_beside_code() */
	struct binary_place place; /* the latest */

	/* For record/snapshots.c: */
	void *bytes;
	size_t size;
	struct file_read *read; /* of a thread that may still be filling the bytes */
	bool copied;
};

/* Returns whether @fd is an ELF file. */
bool build_id_read(int fd, struct build_id *build_id);

/* Fills in what tells the file from others: its number, build ID, size and time. */
void binary_describe(const struct binary *binary, struct trace_map *map);

/* Notes a hit at @offset, which lies in a map of the file that reaches @end. */
void binary_add_hit(struct binary *binary, uint64_t offset, uint64_t end);

/* Moves *@offset on to the next one that was hit, unless it is one. False if there is none. */
bool binary_next_hit(const struct binary *binary, uint64_t *offset);

/*
 * Opens it through its latest place, or as we or the @relatives see its path, and describes it
 * if it had not been found. Returns -1 if none of those is the file.
 */
int binary_open(struct binary *binary, const struct relatives *relatives);

/* Whether its inode, as @pid or else we see its path, has other contents by now. */
bool binary_is_overwritten(const struct binary *binary, pid_t pid);

/* Whether a report on this machine would find it at its path. */
bool binary_is_in_place(const struct binary *binary);

#endif
