/* SPDX-License-Identifier: GPL-2.0 */
/* Copies of a measurement's records, each checked against the ABI's rules on the way in. */
#ifndef SELFTESTS_COLLECT_H
#define SELFTESTS_COLLECT_H

#include <libpmustall.h>

/* Starts as zeroes, and lasts until the test's process ends. */
struct records {
	const struct pmustall_record **all;
	size_t nr;
	const struct pmustall_sample **samples;
	size_t nr_samples;
	uint64_t periods; /* the samples' sum */
	uint64_t lost; /* samples, as the LOST records tell */
	uint64_t *latest; /* time, by CPU */
};

/* Ends the test if @record is malformed, or older than the one before it on its CPU. */
void records_add(struct records *records, const struct pmustall_record *record);
/* Adds what the rings hold. */
void collect(struct pmustall *handle, struct records *records);
/* Stops the measurement, and returns what its rings hold. */
struct records stop_and_collect(struct pmustall *handle);

size_t nr_of_type(const struct records *records, unsigned int type);
size_t nr_in_context(const struct records *records, unsigned int context);
size_t nr_flagged(const struct records *records, unsigned int flag);
/* The first notice of @kind, or NULL. */
const struct pmustall_notice *find_notice(const struct records *records, unsigned int kind);

#endif
