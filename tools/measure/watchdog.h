/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pausing the NMI watchdog, which holds the counters on a stock kernel, and making sure that
 * it comes back. While it is paused a record under /run says so. Whoever finds that record and
 * the counters free restores it: the reader, its supervising process, or the next run.
 */
#ifndef MEASURE_WATCHDOG_H
#define MEASURE_WATCHDOG_H

#include <stdbool.h>
#include <sys/types.h>

#include "util/error.h"

#define WATCHDOG_SYSCTL "/proc/sys/kernel/nmi_watchdog"
#define WATCHDOG_DIR "/run/pmustall"
#define WATCHDOG_RECORD WATCHDOG_DIR "/watchdog"

/* Starts zeroed. */
struct watchdog_pause {
	pid_t supervisor; /* 0 unless we answer for a pause */
	int lifeline; /* the supervisor acts when this closes */
};

bool watchdog_is_on(void);

/* Whether a reader, dead or alive, has paused it. Only root can tell. */
bool watchdog_is_paused(void);

/*
 * A watchdog that is switched on while the counters are claimed reads 1 and does not run, so
 * claim them under this lock. Gives -1 to anyone but root; watchdog_unlock() takes that too.
 */
int watchdog_lock(void);
void watchdog_unlock(int lock);

/* Under the lock: pauses it, or joins a pause that is on record. Returns 0 or -1. */
int watchdog_pause(struct watchdog_pause *pause, struct error *error);

/* Ends our pause, if any. If someone else has the counters by now, the supervisor waits. */
void watchdog_resume(struct watchdog_pause *pause);

/* Ends a pause that is on record if nobody is measuring. Returns whether it did. */
bool watchdog_repair(void);

#endif
