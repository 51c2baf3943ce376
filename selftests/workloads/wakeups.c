// SPDX-License-Identifier: GPL-2.0
/*
 * wakeups RATE NR [EVERY]: wakes RATE times a second, NR times, and does 40,000 instructions of
 * work. Once in EVERY times it does three million.
 */
#include <stdlib.h>
#include <unistd.h>

#include "lib/workload.h"

int main(int argc, char **argv)
{
	unsigned long rate = argc >= 3 ? strtoul(argv[1], NULL, 0) : 0;
	unsigned long every = argc > 3 ? strtoul(argv[3], NULL, 0) : 0;

	if (!rate)
		return 2;
	for (unsigned long left = strtoul(argv[2], NULL, 0); left; left--) {
		usleep(1000000 / rate);
		spin((every && left % every == every / 2 ? 3000000 : 40000) / SPIN_INSTRUCTIONS);
	}
	return 0;
}
