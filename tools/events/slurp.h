/* SPDX-License-Identifier: GPL-2.0 */
/* Reads one of the vendors' files whole. */
#ifndef EVENTS_SLURP_H
#define EVENTS_SLURP_H

#include "util/error.h"

/* The text of @path, which is zstd if it ends in ".zst", or NULL. Free it. */
char *slurp(const char *path, struct error *error);

#endif
