/* SPDX-License-Identifier: GPL-2.0 */
/* The rate of x86's time-stamp counter, which the kernel does not publish. */
#ifndef MEASURE_TSC_H
#define MEASURE_TSC_H

/* The first call takes a millisecond. 0 on other architectures. */
double tsc_ticks_per_ns(void);

#endif
