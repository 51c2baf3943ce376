/* SPDX-License-Identifier: GPL-2.0 */
/* The build-ID cache: files as they were when they ran, for reports after a rebuild or an upgrade. */
#ifndef SYMBOLS_CACHE_H
#define SYMBOLS_CACHE_H

#include "trace/info.h"

#define CACHE_VARIABLE "PMUSTALL_BUILD_ID_CACHE"

enum cached_part {
	CACHED_FILE,
	CACHED_DEBUG_FILE
};

/* A file's build ID as text or, without one, its size, date and name. */
struct cache_key {
	char text[128];
};

struct cache_key cache_key(const struct trace_map *identity, const char *path);

/* Looks in our cache and then in perf's. Returns a descriptor, which the caller verifies, or -1. */
int cache_open(const char *key, enum cached_part part);

/* Copies the file at @fd, unless it is there already or there is no cache. Returns 0 or an errno. */
int cache_store(const char *key, enum cached_part part, int fd);

#endif
