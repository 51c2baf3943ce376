/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Maps, names, forks and exits as they happen, from perf's software dummy event, which
 * needs no counter. It watches whole CPUs, also for one task: following
 * the task would add perf's work to each of its context switches.
 */
#ifndef RECORD_SIDEBAND_H
#define RECORD_SIDEBAND_H

#include "record/follower.h"

struct sideband;

/* NULL, with errno, on failure. */
struct sideband *sideband_open(unsigned int nr_cpus);
void sideband_close(struct sideband *sideband);

/* Has input when a ring is filling up. */
int sideband_fd(const struct sideband *sideband);

/* Passes what happened up to the time @until to @follower, in order. Returns the records lost. */
uint64_t sideband_drain(struct sideband *sideband, uint64_t until, struct follower *follower);

/* Watches a CPU anew that has come online. Drain first. */
void sideband_reopen(struct sideband *sideband, unsigned int cpu);

/* Passes one record of perf's to @follower. */
void sideband_decode(struct follower *follower, struct pmustall_record header, const void *from);

#endif
