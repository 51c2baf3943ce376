/* SPDX-License-Identifier: GPL-2.0 */
/* Measuring through the module. */
#ifndef MEASURE_MODULE_H
#define MEASURE_MODULE_H

#include "measure/measurement.h"

extern const struct measurement_ops module_ops;

/* 0 if this process can open the device, else the errno. */
int module_access(void);

#endif
