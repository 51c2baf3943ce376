/* SPDX-License-Identifier: GPL-2.0 */
/* The header of a recording. */
#ifndef MEASURE_BEGIN_H
#define MEASURE_BEGIN_H

#include "measure/session.h"
#include "measure/skid.h"
#include "trace/writer.h"

/* trace_writer_new() for a configured @session on this machine. @argv lacks the program. */
struct trace_writer *record_begin_trace(int fd, const char *name, const struct session *session,
					char *const *argv);

/* Writes nothing if the skid is unknown. */
void record_write_skid(struct trace_writer *writer, struct skid skid);

#endif
