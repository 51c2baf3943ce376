// SPDX-License-Identifier: GPL-2.0
/* A program whose behaviour changes as its plan says. See phases.h. */
#include <sys/syscall.h>

#include "vm/model/control.h"
#include "workloads/phases.h"

/* Larger than the first cache, and small enough for its page faults not to matter. */
#define MEMORY_BYTES 65536

static char memory[MEMORY_BYTES];
static uint64_t coins = 0x9e3779b97f4a7c15;
static struct phases_plan plan;
static struct phases_truth truth;

static void call_kernel(long number, long first, void *second, long third)
{
	asm volatile("syscall"
		     : "+a"(number)
		     : "D"(first), "S"(second), "d"(third)
		     : "rcx", "r11", "memory");
}

/* @body is six instructions, and the loop adds two. */
#define REPEAT(iterations, body)                                    \
	asm volatile("xor %%eax, %%eax; 1:" body "; dec %0; jnz 1b" \
		     : "+r"(iterations), "+r"(coins)                \
		     : "r"(memory)                                  \
		     : "rax", "rdx", "cc", "memory")

static void behave(enum behaviour behaviour, uint64_t iterations)
{
	if (behaviour == LOADS)
		REPEAT(iterations, "add $64, %%ax; .rept 5; mov (%2, %%rax), %%rdx; .endr");
	else if (behaviour == STORES)
		REPEAT(iterations, "inc %%al; .rept 5; mov %%dl, (%2, %%rax); .endr");
	else if (behaviour == CALLS)
		REPEAT(iterations, "call 2f; call 2f; jmp 3f; 2: ret; 3: nop");
	else if (behaviour == COIN_TOSSES)
		REPEAT(iterations,
		       "imul $1664525, %1, %1; inc %1; bt $40, %1; jc 2f; jmp 3f; 2: nop; 3: nop");
	else
		REPEAT(iterations, ".rept 6; inc %%rdx; .endr");
}

static void take_stock(int sign)
{
	for (int i = 0; i < PHASES_EVENTS; i++)
		truth.counts[i] +=
			sign * model_event(MODEL_ALL_CPUS, plan.encodings[i], MODEL_USER);
	truth.instructions += sign * model_instructions(MODEL_ALL_CPUS, MODEL_BOTH_MODES);
}

void run(void);

__attribute__((force_align_arg_pointer)) void run(void)
{
	call_kernel(SYS_read, 0, &plan, sizeof(plan));
	take_stock(-1);
	for (uint64_t left = plan.iterations, i = 0; left; i = (i + 1) % plan.nr_phases) {
		uint64_t now = plan.phases[i].iterations < left ? plan.phases[i].iterations : left;

		behave(plan.phases[i].behaviour, now);
		left -= now;
	}
	take_stock(1);
	call_kernel(SYS_write, 1, &truth, sizeof(truth));
	call_kernel(SYS_exit, 0, 0, 0);
}
