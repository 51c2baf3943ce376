/* SPDX-License-Identifier: GPL-2.0 */
/* The side band of a target. These return NULL, with errno, on failure. */
#ifndef MEASURE_SIDEBAND_H
#define MEASURE_SIDEBAND_H

#include "measure/target.h"
#include "record/sideband.h"

struct sideband *sideband_of_threads(const struct threads *threads, const struct machine *machine,
				     uint32_t ring_bytes);

/* Of whole CPUs where this user may, which costs the target less; else of its tasks. */
struct sideband *sideband_of_target(const struct target *target, const struct machine *machine,
				    bool data_maps);

#endif
