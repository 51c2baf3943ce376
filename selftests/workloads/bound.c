// SPDX-License-Identifier: GPL-2.0
/*
 * bound KIND [MILLIONS]: a loop with one known bottleneck, of roughly so many instructions.
 * On the emulated PMU it prints the true shares, in percent, as JSON.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vm/model/control.h"

/* Each is twice what the emulated level before it holds. */
#define MEMORY_LINES (1U << 15)
#define LLC_LINES (1U << 13)
#define L2_LINES (1U << 10)
#define TLB_PAGES 128
#define LINES_PER_PAGE 64
#define CORE2_CYCLES 0x3c
#define CORE2_NO_DISPATCH 0x18000a0

/* Makes the compiler compute @value here, in a register. */
#define KEEP(value) __asm__ volatile("" : "+r"(value))

static __attribute__((noipa)) void chase(unsigned long instructions, size_t nr, size_t stride)
{
	static struct line {
		struct line *next;
	} __attribute__((aligned(64))) lines[MEMORY_LINES];
	struct line *line = lines;

	/* A generator of full period visits every line, in an order that no prefetcher follows. */
	for (size_t i = 0; i < nr; i++)
		lines[i * stride].next = &lines[((i * 25173 + 13849) & (nr - 1)) * stride];
	/* The misses take long, emulated or not, so it runs fewer instructions. */
	for (unsigned long i = instructions / 16; i; i--) {
		line = line->next;
		KEEP(line);
	}
}

static __attribute__((noipa)) void divide(unsigned long instructions)
{
	for (unsigned long i = instructions / 16; i; i--) {
		unsigned long quotient = instructions / i;

		KEEP(quotient);
	}
}

/* 128 KiB of code, which is four times the emulated instruction cache and half the TLB's reach. */
static __attribute__((noipa)) void sprawl(unsigned long instructions)
{
	for (unsigned long i = instructions / 50000; i; i--)
		__asm__ volatile(".rept 8192\n nop\n .balign 16\n .endr");
}

static __attribute__((noipa)) void branch(unsigned long instructions)
{
	uint32_t state = 1, taken = 0;

	for (unsigned long i = instructions / 8; i; i--) {
		state = state * 1664525 + 1013904223;
		if (state >> 31) {
			taken++;
			KEEP(taken);
		}
	}
}

static __attribute__((noipa)) void arithmetic(unsigned long instructions)
{
	unsigned long a = 1, b = 2, c = 3;

	/* These take few cycles, so more of them are needed to outweigh the program's start. */
	for (unsigned long i = instructions / 2; i; i--) {
		a += i;
		b ^= i;
		c -= i;
		KEEP(a);
		KEEP(b);
		KEEP(c);
	}
}

struct truth {
	uint64_t slots[MODEL_ALL_SLOTS + 1];
	uint64_t cycles, no_dispatch;
};

static struct truth read_truth(void)
{
	struct truth truth = {
		.cycles = model_event(MODEL_THIS_CPU, CORE2_CYCLES, MODEL_BOTH_MODES),
		.no_dispatch = model_event(MODEL_THIS_CPU, CORE2_NO_DISPATCH, MODEL_BOTH_MODES),
	};

	for (int i = 0; i <= MODEL_ALL_SLOTS; i++)
		truth.slots[i] = model_slots(MODEL_THIS_CPU, i, MODEL_BOTH_MODES);
	return truth;
}

static double percent(const struct truth *from, const struct truth *to, enum model_slots category)
{
	return 100.0 * (double)(to->slots[category] - from->slots[category]) /
	       (double)(to->slots[MODEL_ALL_SLOTS] - from->slots[MODEL_ALL_SLOTS]);
}

static void print_truth(const struct truth *from, const struct truth *to)
{
	double useful = percent(from, to, MODEL_RETIRING);
	double stalled = 100.0 * (double)(to->no_dispatch - from->no_dispatch) /
			 (double)(to->cycles - from->cycles);

	if (!strcmp(model_profile(), "core2"))
		printf("{\"stalled\": %f, \"useful\": %f, \"wasted\": %f}\n", stalled, useful,
		       100 - stalled - useful);
	else
		printf("{\"frontend_bound\": %f, \"bad_speculation\": %f, \"backend_bound\": %f, \"retiring\": %f}\n",
		       percent(from, to, MODEL_FRONTEND_BOUND),
		       percent(from, to, MODEL_BAD_SPECULATION),
		       percent(from, to, MODEL_BACKEND_BOUND), useful);
}

int main(int argc, char **argv)
{
	unsigned long instructions = 1000000 * (argc > 2 ? strtoul(argv[2], NULL, 10) : 60);
	struct truth before = read_truth(), after;
	const char *kind = argc > 1 ? argv[1] : "";

	if (!strcmp(kind, "chase")) {
		chase(instructions, MEMORY_LINES, 1);
	} else if (!strcmp(kind, "l3")) {
		chase(instructions, LLC_LINES, 1);
	} else if (!strcmp(kind, "l2")) {
		chase(instructions, L2_LINES, 1);
	} else if (!strcmp(kind, "tlb")) {
		/* One line of each page, and each in a set of its own, so that they stay in L1. */
		chase(instructions, TLB_PAGES, LINES_PER_PAGE + 1);
	} else if (!strcmp(kind, "divide")) {
		divide(instructions);
	} else if (!strcmp(kind, "icache")) {
		sprawl(instructions);
	} else if (!strcmp(kind, "branch")) {
		branch(instructions);
	} else if (!strcmp(kind, "arithmetic")) {
		arithmetic(instructions);
	} else {
		fputs("usage: bound chase|l3|l2|tlb|divide|icache|branch|arithmetic [MILLIONS]\n",
		      stderr);
		return 2;
	}
	after = read_truth();
	if (after.slots[MODEL_ALL_SLOTS] > before.slots[MODEL_ALL_SLOTS])
		print_truth(&before, &after);
	return 0;
}
