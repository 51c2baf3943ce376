/* SPDX-License-Identifier: GPL-2.0 */
/* Our call chains beside libdw's and perf's. */
#ifndef SELFTESTS_OTHER_UNWINDERS_H
#define SELFTESTS_OTHER_UNWINDERS_H

/* Counts of samples with user code. */
struct chain_counts {
	unsigned long all, complete;
	/* Of the stacks that libdw was given too, those that lie wholly in code with CFI: */
	unsigned long compared, equal;
};

/* Runs `record` in this process, which real/real.mk links for that. @argv begins with the word. */
struct chain_counts record_beside_libdw(char **argv);

/* From a perf.data with --call-graph dwarf. */
struct chain_counts chains_of_perf_data(const char *path);

#endif
