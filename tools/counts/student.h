/* SPDX-License-Identifier: GPL-2.0 */
/* Student's t distribution. */
#ifndef COUNTS_STUDENT_H
#define COUNTS_STUDENT_H

#include <math.h>

/* The standard errors on each side of a 95% interval, to within 0.4%. */
static inline double student_t95(double degrees_of_freedom)
{
	const double z = 1.959964;
	double x = 1 / degrees_of_freedom;

	if (degrees_of_freedom < 2)
		return 12.706;
	if (degrees_of_freedom < 3)
		return 4.303;
	/* The Cornish-Fisher expansion around the normal quantile. */
	return z + x * (2.37227 + x * (2.82250 + x * (2.55585 + x * 1.58953)));
}

/* Exactly, for an interval that misses with any @chance. The degrees of freedom may be infinite. */
double student_t(double chance, double degrees_of_freedom);

#endif
