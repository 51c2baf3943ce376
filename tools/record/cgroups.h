/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The paths of the cgroups whose IDs samples carry. A cgroup can be gone by the time that its
 * sample is read, so all are noted: those that are there at the start, and each new one.
 */
#ifndef RECORD_CGROUPS_H
#define RECORD_CGROUPS_H

#include <stdbool.h>

#include "trace/writer.h"
#include "util/hash.h"

/* A zeroed one knows none, and notes none. */
struct cgroups {
	char *mount; /* of cgroup v2, or NULL */
	bool follows_new;
	struct hash_table paths, written; /* by ID */
};

/* Notes those that exist. The side band must be open already, or one could slip through. */
void cgroups_scan(struct cgroups *cgroups);
void cgroups_free(struct cgroups *cgroups);

/* Takes the side band's news of a cgroup that has been made. */
void cgroups_add_new(struct cgroups *cgroups, uint64_t id, const char *path);

/* Whether a sample's @id, which may be 0 for none, still needs cgroups_write(). */
static inline bool cgroups_is_unwritten(const struct cgroups *cgroups, uint64_t id)
{
	return id && !hash_get(&cgroups->written, id, 0);
}

/* Names @id in the trace, as of @time, if its path can be found. */
void cgroups_write(struct cgroups *cgroups, uint64_t id, uint64_t time,
		   struct trace_writer *writer);

#endif
