/* SPDX-License-Identifier: GPL-2.0 */
/* Set-up steps of a test that have to work: a failure ends the test as failed. */
#ifndef SELFTESTS_MUST_H
#define SELFTESTS_MUST_H

#include <err.h>
#include <stdbool.h>
#include <stdlib.h>

static inline void must_hold(bool holds, const char *what, const char *file, int line)
{
	if (!holds)
		err(EXIT_FAILURE, "%s:%d: not true: %s; errno", file, line, what);
}

#define MUST(condition) must_hold(condition, #condition, __FILE__, __LINE__)

#endif
