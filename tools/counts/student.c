// SPDX-License-Identifier: GPL-2.0
/* Quantiles of Student's t, also far out in its tails. */
#include "counts/student.h"

#define NEARLY_NORMAL 1000

/* The chance of |T| > @t. For whole degrees of freedom it is a finite series. */
static double both_tails(double t, unsigned int freedom)
{
	double angle = atan(t / sqrt(freedom)), cosine = cos(angle);
	double term = freedom % 2 ? cosine : 1, sum = 0;

	for (unsigned int k = 2 + freedom % 2; k <= freedom; k += 2) {
		sum += term;
		term *= cosine * cosine * (k - 1) / k;
	}
	return 1 - (freedom % 2 ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum);
}

static double quantile(double chance, unsigned int freedom)
{
	double low = 1e-3, high = 1e12;

	while (high > low * (1 + 1e-9)) {
		double t = sqrt(low * high);

		if ((freedom < NEARLY_NORMAL ? both_tails(t, freedom) : erfc(t / M_SQRT2)) > chance)
			low = t;
		else
			high = t;
	}
	return high;
}

double student_t(double chance, double degrees_of_freedom)
{
	double freedom = fmin(fmax(degrees_of_freedom, 1), NEARLY_NORMAL), whole = floor(freedom);
	double wider = quantile(chance, (unsigned int)whole);

	/* The logarithm is convex in the degrees of freedom, so this errs on the wide side. */
	return wider * pow(quantile(chance, (unsigned int)whole + 1) / wider, freedom - whole);
}
