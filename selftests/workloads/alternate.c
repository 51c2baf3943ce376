// SPDX-License-Identifier: GPL-2.0
/* alternate [MILLIONS]: calls three unlike functions in turn, for about so many instructions. */
#include <stdlib.h>

#include "alternate.h"

int main(int argc, char **argv)
{
	unsigned long millions = argc > 1 ? strtoul(argv[1], NULL, 10) : 300;

	link_ring();
	for (unsigned long round = millions * 1000 / 3; round; round--) {
		waits_for_memory();
		mispredicts();
		retires();
	}
	return 0;
}
