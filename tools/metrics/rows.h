/* SPDX-License-Identifier: GPL-2.0 */
/* The counts of one core type in a table, and which of them are a formula's inputs. */
#ifndef METRICS_ROWS_H
#define METRICS_ROWS_H

#include "counts/table.h"
#include "metrics/context.h"

/* Where a table has one core type's counts. */
struct count_source {
	const struct count_table *table;
	const struct count_part *part;
	const char *core_type; /* NULL unless hybrid */
};

/* Fills @sources, and returns how many there are: at least one. */
unsigned int count_sources(const struct count_table *table,
			   struct count_source sources[PMUSTALL_MAX_CORE_TYPES]);

/* Whether the event @spelling is counted on @source's core type. */
bool count_source_has(const struct count_source *source, const struct spelling *spelling);

struct count_row {
	struct spelling spelling; /* under the built-in model's name for it */
	bool coded; /* it has an encoding, which may be an input's too */
	struct pmustall_encoding encoding;
	unsigned int group;
	const struct count *count;
	const struct count_part *part; /* which has it as event number @event; or NULL */
	unsigned int event;
};

/* It must stay where it is. */
struct count_rows {
	struct context *context;
	struct count_row *all;
	unsigned int nr;
	struct count elapsed;
};

#define for_each_row(r, rows) \
	for (const struct count_row *(r) = (rows)->all; (r) < (rows)->all + (rows)->nr; (r)++)

/*
 * Takes the rows of @source, and has @context ask them which events there are.
 * Codes mean nothing unless the CPU is @known.
 */
void count_rows_init(struct count_rows *rows, struct context *context,
		     const struct count_source *source, bool known);
void count_rows_clear(struct count_rows *rows);

/* Whether @row counts the event of @input, in whichever modes. */
bool count_row_is(const struct count_rows *rows, const struct count_row *row,
		  const struct input *input);

/* Whether it counts a core event that is an input of the context. */
bool count_row_is_input(const struct count_rows *rows, const struct count_row *row);

/* Whether some row is of @input, with a value or without. */
bool count_rows_have(const struct count_rows *rows, const struct input *input);

/* @asked if it is known; else the mode whose events the rows have. */
enum smt_mode count_rows_smt(const struct count_rows *rows, enum smt_mode asked);

#endif
