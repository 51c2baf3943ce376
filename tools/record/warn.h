/* SPDX-License-Identifier: GPL-2.0 */
/* How the recorder tells of what will be missing from a trace, as it prints nothing itself. */
#ifndef RECORD_WARN_H
#define RECORD_WARN_H

typedef void (*warn_fn)(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
