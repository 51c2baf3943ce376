/* SPDX-License-Identifier: GPL-2.0 */
/* Lists of CPUs and pids as the kernel and perf write them: "0,2-3". */
#ifndef UTIL_RANGES_H
#define UTIL_RANGES_H

#include <stdbool.h>
#include <stdint.h>

struct id_range {
	uint32_t first, last;
};

/* Takes the next range off *@list. False at its end, which is '\0' unless the list is bad. */
bool ranges_next(const char **list, struct id_range *range);

bool ranges_are_valid(const char *list);

#endif
