/* SPDX-License-Identifier: GPL-2.0 */
/* Samples by function, as our report and stock perf's give them. Any failure ends the test. */
#ifndef SELFTESTS_RANKING_H
#define SELFTESTS_RANKING_H

#include <json-c/json.h>
#include <stddef.h>

#define REQUIRE_PERF_RECORD()                                                  \
	REQUIRE(!run_shell("perf record -q -N -e cpu-clock -o - true").status, \
		"needs stock perf, and a kernel that allows perf events")

struct ranked {
	const char *name;
	unsigned long samples;
};

struct ranking {
	struct ranked *rows; /* the hottest first */
	size_t nr;
	unsigned long samples;
	unsigned long unnamed; /* those for which the tool has only an address, or nothing */
	unsigned long named_by_perf_alone; /* in ELF files, where our symbol table has no name */
};

/* From `report --json`. */
struct ranking ranking_of_report(struct json_object *report);

/*
 * From `perf report`, without the reader's own samples. In a stripped file perf has a row for each
 * address. Those count as unnamed, and are then put into functions by our symbol table. Where
 * perf's name is one of several for the function, it is replaced by the one that we show.
 */
struct ranking ranking_of_perf_data(const char *path);

unsigned long ranking_samples(const struct ranking *ranking, const char *name);

#endif
