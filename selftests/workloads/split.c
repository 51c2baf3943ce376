// SPDX-License-Identifier: GPL-2.0
/* split [ROUNDS]: 70%, 20% and 10% of its instructions in three functions, one in a library. */
#include <stdlib.h>

#include "workloads/split.h"

#define TURNS 1000L

static void seventy(long turns)
{
	spin(turns);
}

static void ten(long turns)
{
	spin(turns);
}

/* It has the name that C++ gives to work::Queue<int>::drain(). */
void drain(void) __asm__("_ZN4work5QueueIiE5drainEv");

void drain(void)
{
	ten(10 * TURNS);
}

static void first_caller(void)
{
	seventy(49 * TURNS);
}

static void second_caller(void)
{
	seventy(21 * TURNS);
	twenty(20 * TURNS);
}

int main(int argc, char **argv)
{
	for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 40; rounds > 0; rounds--) {
		first_caller();
		second_caller();
		drain();
	}
	return EXIT_SUCCESS;
}
