/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between two measurements, of either kind. */
#ifndef COMPARE_COMPARISON_H
#define COMPARE_COMPARISON_H

#include "compare/change.h"
#include "util/error.h"
#include "util/hash.h"
#include "util/notes.h"

#define EVENTS_UNIT "events"
#define LATENCY_UNIT "cycles" /* of memory samples */
#define TIME_UNIT "ns"
#define POINTS_UNIT "points" /* of a percentage */

/* Its texts last as long as the comparison. */
struct compared {
	const char *name;
	const char *unit;
	const char *event, *object; /* of a trace's row; else NULL */
	const char *part; /* the cgroup or core type of counts, or NULL */
	int level; /* of a top-down node; else 0 */
	bool is_whole; /* of its event, in the totals of a trace */
	struct change change;
	bool follows_others; /* it changed, but perhaps only as most rows of its event did */
};

struct compared_list {
	struct compared *all;
	size_t nr;
};

#define for_each_compared(row, list)                                                           \
	for (struct compared * (row) = (list)->all; (row) && (row) < (list)->all + (list)->nr; \
	     (row)++)

/* Starts zeroed, but for the paths. */
struct comparison {
	const char *paths[NR_SIDES];
	bool of_traces;
	const char *row_kind; /* "symbol", "object", "task" or "event" */
	unsigned int runs[NR_SIDES];
	bool has_spread; /* the intervals cover the spread between runs */
	struct compared_list rows; /* a trace's by event, the significant and the largest first */
	struct compared_list totals; /* each event of a trace; the elapsed time of counts */
	const char *summary; /* one sentence */
	const char *covers; /* what the intervals allow for */
	struct notes notes;
	struct hash_table texts;
};

void compared_add(struct compared_list *list, const struct compared *row);

/* Formats a text that lasts as long as @comparison. */
__attribute__((format(printf, 2, 3))) const char *comparison_text(struct comparison *comparison,
								  const char *format, ...);

/* Takes the warnings of each file's @notes, under its name, and clears them. */
void comparison_take_warnings(struct comparison *comparison, struct notes notes[NR_SIDES]);

/* Warns if both are known, and differ. */
void comparison_check_cpus(struct comparison *comparison, const char *before, const char *after);

/*
 * Warns of the events in @alone, which only one file has, and frees them; NULL stands for none.
 * Returns 0, or -1 if there are no @nr_common ones.
 */
int comparison_check_events(struct comparison *comparison, size_t nr_common, char *alone[NR_SIDES],
			    struct error *error);

/* What the marks and the intervals mean. */
const char *comparison_legend(struct comparison *comparison);

/* Whether two names are spellings of one event, in the same modes. */
bool is_same_event(const char *one, const char *other);

void comparison_clear(struct comparison *comparison);

/* Whether values of @unit are whole numbers. */
bool unit_is_whole(const char *unit);

/* For people: "12.3 ms", "+4.568 M", "[-1.2, +0.4]", "-12.3%", and "fell by 12.3%". */
struct amount {
	char text[80];
};

struct amount amount_text(double value, const char *unit);
struct amount change_text(const struct compared *row);
struct amount interval_text(const struct compared *row);
struct amount percent_text(const struct compared *row);
struct amount movement_text(const struct compared *row);

/* "~" for a row that follows the others, else "*" for a significant one, else "". */
const char *compared_mark(const struct compared *row);

#endif
