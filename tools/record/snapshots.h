/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The contents of mapped files, kept in memory in case the file goes away. An open descriptor
 * would be cheaper, but it keeps a deleted file's space in use and its mount busy.
 */
#ifndef RECORD_SNAPSHOTS_H
#define RECORD_SNAPSHOTS_H

#include "record/binary.h"
#include "trace/writer.h"

struct snapshots {
	struct trace_writer *writer;
	struct binary **kept; /* oldest first */
	size_t nr;
	size_t bytes, limit;
};

void snapshots_init(struct snapshots *snapshots, struct trace_writer *writer);
void snapshots_free(struct snapshots *snapshots);

/*
 * Reads @binary from @fd, if that is worth the memory: a file that was hit comes first, and a
 * @new_map before one of the many that were there already. Closes @fd, and takes -1.
 */
void snapshots_take(struct snapshots *snapshots, struct binary *binary, int fd, bool new_map);

/* Whether @binary has a snapshot. A large one's bytes may be used only after this. */
bool snapshots_wait(struct snapshots *snapshots, struct binary *binary);

/* Puts @binary's snapshot, if it has one, into the trace. */
void snapshots_write(struct snapshots *snapshots, struct binary *binary);

#endif
