/* SPDX-License-Identifier: GPL-2.0 */
/* A table of counts as JSON. */
#ifndef COUNTS_JSON_H
#define COUNTS_JSON_H

#include "counts/metric.h"
#include "util/json.h"

/* Adds @table to @document as "events". Without @operands there are no metrics. */
void counts_add_json(struct json_object *document, const struct count_table *table,
		     const struct operand *operands);

#endif
