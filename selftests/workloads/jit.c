// SPDX-License-Identifier: GPL-2.0
/*
 * jit [UID [MS]]: runs a loop from anonymous memory, lists it in a perf map owned by UID, and
 * lives on for MS milliseconds.
 */
#include <stdlib.h>

#include "jit.h"

int main(int argc, char **argv)
{
	char *memory = jit_make_loop();
	FILE *map = jit_open_map();

	if (argc > 1 && fchown(fileno(map), atoi(argv[1]), 0))
		err(1, "fchown");
	fprintf(map, "%p %zx LazyCompile:*hot loop.js:1\r\n\nnot a symbol\n", memory,
		sizeof(jit_loop));
	fprintf(map, "%lx 10 never run\n", (unsigned long)memory + 4096);
	fclose(map);
	jit_run(memory, 2000000);
	if (argc > 2)
		usleep(atoi(argv[2]) * 1000);
	return 0;
}
