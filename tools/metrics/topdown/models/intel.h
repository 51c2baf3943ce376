/* SPDX-License-Identifier: GPL-2.0 */
/* What Intel's families have in common. */
#ifndef STALLS_MODELS_INTEL_H
#define STALLS_MODELS_INTEL_H

#include "metrics/topdown/model.h"

/* The architectural events, and the top-down formulas. */
extern const struct stalls_model intel_model;

/* The memory's part of the backend's stalls, from Skylake to Tiger Lake. */
formula_fn skylake_memory_part;

#endif
