// SPDX-License-Identifier: GPL-2.0
/* Lists of CPUs. */
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

#include "measure/cpulist.h"

static int take_number(const char **text)
{
	unsigned long long number;
	char *end;

	if (!isdigit((unsigned char)**text))
		return -1;
	number = strtoull(*text, &end, 10);
	*text = end;
	return number > INT_MAX ? -1 : (int)number;
}

int cpulist_parse(const char *text, bool *listed, unsigned int nr)
{
	int highest = -1;

	do {
		int first = take_number(&text), last = first;

		if (*text == '-') {
			text++;
			last = take_number(&text);
		}
		if (first < 0 || last < first)
			return -1;
		for (unsigned int cpu = first; cpu <= (unsigned int)last && cpu < nr; cpu++)
			listed[cpu] = true;
		if (last > highest)
			highest = last;
	} while (*text++ == ',');
	return text[-1] ? -1 : highest;
}
