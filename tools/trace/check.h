/* SPDX-License-Identifier: GPL-2.0 */
/* The checks that let the reader's callers trust a record. */
#ifndef TRACE_CHECK_H
#define TRACE_CHECK_H

#include <stddef.h>

#include "trace/info.h"

/* Records grow, so their least size is named by the first version's last field. */
#define TRACE_SIZE_UP_TO(type, field) \
	(offsetof(struct type, field) + sizeof(((struct type *)0)->field))

/* Whether all of @record lies within the @left bytes at its address. */
static inline bool trace_record_fits(const struct pmustall_record *record, size_t left)
{
	return left >= sizeof(*record) && record->size <= left;
}

/* What is wrong with @record, whose record->size bytes must all be there; or NULL. */
const char *trace_check_record(const struct trace_info *info, const struct pmustall_record *record);

#endif
