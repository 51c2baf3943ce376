/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holding back SIGINT, SIGTERM and SIGHUP, so that they end a measurement and not the reader
 * with its results. Holds nest, and are the main thread's.
 */
#ifndef UTIL_SIGNALS_H
#define UTIL_SIGNALS_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/signalfd.h>

/* With @has_command a closed pipe is a failed write, since the command must be waited for. */
void signals_hold(bool has_command);

/* The last release drops what has come meanwhile. */
void signals_release(void);

/* In a forked child: the mask that the reader was started with. */
void signals_restore_mask(void);

/* A signalfd for those three, SIGCHLD and SIGCONT; and the next signal from it, if any. */
int signals_open(void);
bool signals_read(int fd, struct signalfd_siginfo *info);

/* pthread_create(), for a thread that must leave those signals to the signalfd. */
int signals_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* One of the three that has come during the hold, read or not; else 0. */
int signals_interruption(void);

#endif
