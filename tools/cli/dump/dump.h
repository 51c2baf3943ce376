/* SPDX-License-Identifier: GPL-2.0 */
/* The keys and values of everything that a trace holds. Lists come last in each object. */
#ifndef CLI_DUMP_DESCRIBE_H
#define CLI_DUMP_DESCRIBE_H

#include "output/printer.h"
#include "trace/info.h"

/* The first puts members into an open object, and the second a whole object. */
void describe_header(struct printer *printer, const struct trace_info *info);
void describe_record(struct printer *printer, const struct trace_info *info,
		     const struct pmustall_record *record);

/* The rest is for the parts of these. */
void describe_sample(struct printer *printer, const struct trace_info *info,
		     const struct pmustall_sample *sample);

/* Puts the names of the bits in @flags as "flags"; bit n is @names[n]. */
void put_flags(struct printer *printer, uint32_t flags, const char *const *names, size_t nr);

#endif
