/* SPDX-License-Identifier: GPL-2.0 */
/* Prints, key by key, everything that a trace holds. Lists come last in each object. */
#ifndef CLI_DUMP_DUMP_H
#define CLI_DUMP_DUMP_H

#include "output/printer.h"
#include "trace/reader.h"

/* Stops early if @out fails, which is for the caller to report. Returns 0 or -1. */
int dump_print(struct trace_reader *reader, FILE *out, bool json, struct error *error);

/* The rest is for its parts. describe_record() puts a whole object, the others only members. */
void describe_header(struct printer *printer, const struct trace_info *info);
void describe_record(struct printer *printer, const struct trace_info *info,
		     const struct pmustall_record *record);
void describe_sample(struct printer *printer, const struct trace_info *info,
		     const struct pmustall_sample *sample);

/* Puts the names of the bits in @flags as "flags"; bit n is @names[n]. */
void put_flags(struct printer *printer, uint32_t flags, const char *const *names, size_t nr);

#endif
