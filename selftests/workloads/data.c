// SPDX-License-Identifier: GPL-2.0
/*
 * data arrays|places|moved|neighbours [TURNS]: loads and stores whose data is known.
 *
 * The sizes are for the emulated PMU, whose last cache has 1 MiB.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LINE 64
#define LARGE (2 << 20)
#define SMALL 512
#define PIECE 16384 /* malloc() takes this from the heap */

char large_array[LARGE] __attribute__((aligned(LINE)));
char small_array[SMALL] __attribute__((aligned(LINE))) = { 1 };
const char constant_table[PIECE] = { 1 };

/* In this order, two share a line, and two have one each. */
#define IN_ORDER(alignment) \
	__attribute__((section(".data.counters"), no_reorder, aligned(alignment)))
long left_counter IN_ORDER(LINE) = 1;
long right_counter IN_ORDER(8) = 1;
long left_alone IN_ORDER(LINE) = 1;
long right_alone IN_ORDER(LINE) = 1;
long rest_of_the_data IN_ORDER(LINE) = 1;

static unsigned long turns = 1000000;

__attribute__((noinline)) void sum_arrays(volatile char *large, volatile char *small)
{
	for (unsigned long i = 0; i < turns; i++) {
		(void)large[i * LINE % LARGE];
		(void)small[i * LINE % SMALL];
		(void)small[i * 2 * LINE % SMALL];
		small[(i * LINE + 8) % SMALL] = 1;
	}
}

__attribute__((noinline)) void sweep(const volatile char *piece)
{
	for (unsigned long i = 0; i < turns / 4; i++)
		(void)piece[i * LINE % PIECE];
}

static void visit_places(void)
{
	char *heap = calloc(1, PIECE), stack[PIECE] = { 1 };

	sweep(heap);
	sweep(stack);
	sweep(constant_table);
	sweep(mmap(NULL, PIECE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	free(heap);
}

static void move_to_cpu(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

/*
 * CPU 0's ring is read first, so the recorder meets the later samples before the earlier ones.
 * It then stays for a while, as the recorder must find the memory in /proc.
 */
static void visit_moved_memory(void)
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	char *moved = mremap(mmap(NULL, PIECE, PROT_READ, flags, -1, 0), PIECE, PIECE,
			     MREMAP_MAYMOVE | MREMAP_FIXED, (void *)0x40000000);

	for (int cpu = 1; cpu >= 0; cpu--) {
		move_to_cpu(cpu);
		sweep(moved);
	}
	sleep(1);
}

static pthread_barrier_t both_ready;

/* The rounds make the two interleave, also where an emulator runs one CPU at a time. */
__attribute__((noinline)) void *count_up(void *right)
{
	volatile long *shared = right ? &right_counter : &left_counter;
	volatile long *own = right ? &right_alone : &left_alone;

	move_to_cpu(!!right);
	for (int round = 0; round < 50; round++) {
		pthread_barrier_wait(&both_ready);
		for (unsigned long i = 0; i < turns / 50; i++) {
			*shared += 1;
			*own += 1;
		}
	}
	return NULL;
}

static void run_neighbours(void)
{
	pthread_t other;

	pthread_barrier_init(&both_ready, NULL, 2);
	pthread_create(&other, NULL, count_up, "right");
	count_up(NULL);
	pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (argc > 2)
		turns = strtoul(argv[2], NULL, 10);
	if (!strcmp(mode, "arrays")) {
		sum_arrays(large_array, small_array);
	} else if (!strcmp(mode, "places")) {
		visit_places();
	} else if (!strcmp(mode, "moved")) {
		visit_moved_memory();
	} else if (!strcmp(mode, "neighbours")) {
		run_neighbours();
	} else {
		fputs("usage: data arrays|places|moved|neighbours [TURNS]\n", stderr);
		return 2;
	}
	return 0;
}
