// SPDX-License-Identifier: GPL-2.0
/* misses PASSES: phases that miss the caches, and that hit. misses.h has their counts. */
#include <stdint.h>
#include <stdlib.h>

#include "misses.h"

static volatile uint64_t words[MISSES_WORDS];

int main(int argc, char **argv)
{
	for (unsigned long passes = argc > 1 ? strtoul(argv[1], NULL, 10) : 1; passes; passes--) {
		for (size_t i = 0; i < MISSES_WORDS; i++)
			(void)words[i];
		for (size_t i = 0; i < MISSES_WORDS; i++)
			(void)words[MISSES_WORDS - 1];
	}
	return 0;
}
