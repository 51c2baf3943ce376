/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_REQUIRE_H
#define SELFTESTS_REQUIRE_H

#include <kselftest_harness.h>

/* Skips the test. Use it before the first check, whose failure a skip would hide. */
#define REQUIRE(condition, reason)                           \
	do {                                                 \
		if (!(condition))                            \
			SKIP(exit(KSFT_SKIP), "%s", reason); \
	} while (0)

#endif
