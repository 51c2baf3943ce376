/* SPDX-License-Identifier: GPL-2.0 */
/* Bounds on a real number, with its value in the message. */
#ifndef SELFTESTS_BETWEEN_H
#define SELFTESTS_BETWEEN_H

#include <kselftest_harness.h>

static inline void expect_between(struct __test_metadata *_metadata, int line, const char *what,
				  double seen, double low, double high)
{
	EXPECT_TRUE(seen >= low && seen <= high)
	TH_LOG("line %d: %s is %.10g, not %.10g to %.10g", line, what, seen, low, high);
}

#define EXPECT_BETWEEN(seen, low, high) expect_between(_metadata, __LINE__, #seen, seen, low, high)

#endif
