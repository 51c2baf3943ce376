/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMUSTALL_SPARC_H
#define PMUSTALL_SPARC_H

#include "pmu/pmu.h"

/* For UltraSPARC I and II only. */
extern const struct pmustall_pmu pmustall_sparc_pmu;

#endif
