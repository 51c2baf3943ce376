/* SPDX-License-Identifier: GPL-2.0 */
/* A small trace with one of everything, and hostile text wherever text can go. */
#ifndef SELFTESTS_SPECIMEN_H
#define SELFTESTS_SPECIMEN_H

#include "trace/writer.h"

#define SPECIMEN_COPY_OBJECT 1
#define SPECIMEN_COPY "the bytes of an object"

/* Four CPUs and two events, with call chains and branches. Finish it with specimen_end(). */
struct trace_writer *specimen_begin(const char *path);
void specimen_end(struct trace_writer *writer);

/* These write scratch_path(@name), and return it. The stream has the same records. */
const char *specimen_trace(const char *name);
const char *specimen_stream(const char *name);

#endif
