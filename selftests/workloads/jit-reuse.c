// SPDX-License-Identifier: GPL-2.0
/* Lists one loop in its perf map as "first", runs it, and then as "second" for three times as long. */

#include "jit.h"

#define TURNS 5000000

int main(void)
{
	char *memory = jit_make_loop();
	FILE *map = jit_open_map();

	fprintf(map, "%p %zx first\n", memory, sizeof(jit_loop));
	fflush(map);
	jit_run(memory, TURNS);
	fprintf(map, "%p %zx second\n", memory, sizeof(jit_loop));
	fflush(map);
	jit_run(memory, 3 * TURNS);
	return 0;
}
