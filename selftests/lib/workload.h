/* SPDX-License-Identifier: GPL-2.0 */
/* Work of a known size, and child processes that do it on demand. */
#ifndef SELFTESTS_WORKLOAD_H
#define SELFTESTS_WORKLOAD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* One turn of spin() retires this many instructions, of which one is a branch. */
#define SPIN_INSTRUCTIONS 2ULL

#define NS_PER_MS 1000000ULL

/* The linker marks the ends of the sections that these two functions have to themselves. */
extern const char spin_start[] asm("__start_spin_text"), spin_end[] asm("__stop_spin_text");
extern const char nest_start[] asm("__start_nest_text"), nest_end[] asm("__stop_nest_text");

/* @turns is 1 or more. */
void spin(unsigned long turns);
bool in_spin(uint64_t ip);

/* Spins under @depth calls of itself, each with a frame record. */
void nest(unsigned int depth, unsigned long turns);
bool in_nest(uint64_t ip);

uint64_t now_ns(void);
void spin_for_ms(unsigned int ms);
void sleep_ms(unsigned int ms);
void make_system_calls(unsigned int nr);

/* Zeroes that the caller shares with the children that it creates afterwards. */
void *shared_memory(size_t size);

/* Replaces the process with a new image of the file @program, a test, that spins and exits. */
void exec_spin(const char *program, unsigned long turns);

/*
 * A worker is a child that runs @job and exits. The job calls worker_pause()
 * once, and worker_create() returns when it has. A worker inherits no descriptor
 * beyond the standard three, and dies with its parent.
 */
typedef void (*job_fn)(unsigned long turns);
pid_t worker_create(job_fn job, unsigned long turns);
void worker_pause(void);
void worker_release(pid_t worker);
/* Waits for any child, which must exit with 0. */
void worker_wait(pid_t worker);
void worker_finish(pid_t worker);
void worker_kill(pid_t worker);

void spin_job(unsigned long turns);
/* Yields the CPU YIELDS times, and spins @turns before each. */
#define YIELDS 200
void yielding_job(unsigned long turns);
/* The same without end. */
void endless_job(unsigned long turns);

#endif
