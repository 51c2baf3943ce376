/* SPDX-License-Identifier: GPL-2.0 */
/* Maps, names, forks and exits as they happen, from perf's dummy event, which needs no counter. */
#ifndef RECORD_SIDEBAND_H
#define RECORD_SIDEBAND_H

#include <sys/types.h>

#include "events/machine.h"

struct sideband;

enum sideband_flag {
	SIDEBAND_AT_ONCE = 1 << 0,
	SIDEBAND_DATA_MAPS = 1 << 1, /* also those that are not executable */
};

/*
 * Watches whole CPUs or, given @nr @threads, those and the tasks that they create. The first
 * needs privilege, and adds nothing to a context switch. NULL, with errno, on failure.
 */
struct sideband *sideband_open(const struct machine *machine, const pid_t *threads, size_t nr,
			       uint32_t ring_bytes, unsigned int flags);
void sideband_close(struct sideband *sideband);

/* Has input when a ring is filling up or, if it was opened with SIDEBAND_AT_ONCE, has any record. */
int sideband_fd(const struct sideband *sideband);

/* @header has the CPU and the time of perf's @record. */
typedef void (*sideband_fn)(void *data, struct pmustall_record header, const void *record);

/* Passes what happened up to the time @until to @visit, in order. Returns the records lost. */
uint64_t sideband_drain(struct sideband *sideband, uint64_t until, sideband_fn visit, void *data);

/* Watches a whole CPU anew that has come online. */
void sideband_reopen(struct sideband *sideband, unsigned int cpu);

/* Passes one record of perf's to the struct follower @data. */
void sideband_decode(void *data, struct pmustall_record header, const void *from);

#endif
