/* SPDX-License-Identifier: GPL-2.0 */
/* What outlasts a rebuild of a file: the names that were hit, and its copy in the build-ID cache. */
#ifndef RECORD_KEEP_H
#define RECORD_KEEP_H

#include "record/binary.h"
#include "trace/writer.h"

/* Takes over @fd. Returns 0, or the errno with which the cache failed. */
int keep_binary(const struct binary *binary, int fd, struct trace_writer *writer);

#endif
