// SPDX-License-Identifier: GPL-2.0
/* Work of a known size, and child processes that do it on demand. */
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "must.h"
#include "workload.h"

#define SPIN_VARIABLE "SELFTEST_SPIN_TURNS"

#if defined(__x86_64__) || defined(__i386__)
#define LOOP "1: dec %0; jnz 1b"
#elif defined(__sparc__)
#define LOOP "dec %0; 1: brnz %0, 1b; dec %0"
#else
#define LOOP "1: subs %0, %0, #1; bne 1b"
#endif

/* Thumb code has no frame chain that a kernel can follow. */
#ifdef __arm__
#define WITH_FRAME_CHAIN __attribute__((target("arm")))
#else
#define WITH_FRAME_CHAIN
#endif

#define IN_SECTION(name) __attribute__((noinline, section(name)))

IN_SECTION("spin_text") void spin(unsigned long turns)
{
	asm volatile(LOOP : "+r"(turns) : : "cc");
}

bool in_spin(uint64_t ip)
{
	return ip >= (uintptr_t)spin_start && ip < (uintptr_t)spin_end;
}

IN_SECTION("nest_text") WITH_FRAME_CHAIN void nest(unsigned int depth, unsigned long turns)
{
	/* Calls on both sides keep the frame in place on every path. */
	spin(1);
	if (depth)
		nest(depth - 1, turns);
	else
		asm volatile(LOOP : "+r"(turns) : : "cc");
	spin(1);
	asm volatile("");
}

bool in_nest(uint64_t ip)
{
	return ip >= (uintptr_t)nest_start && ip < (uintptr_t)nest_end;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

void spin_for_ms(unsigned int ms)
{
	uint64_t end = now_ns() + ms * NS_PER_MS;

	while (now_ns() < end)
		spin(50000);
}

void sleep_ms(unsigned int ms)
{
	usleep(ms * 1000);
}

void make_system_calls(unsigned int nr)
{
	while (nr--)
		syscall(SYS_getppid);
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	MUST(memory != MAP_FAILED);
	return memory;
}

void exec_spin(const char *program, unsigned long turns)
{
	char text[24];

	snprintf(text, sizeof(text), "%lu", turns);
	setenv(SPIN_VARIABLE, text, 1);
	execl(program, program, NULL);
	err(EXIT_FAILURE, "%s", program);
}

/* The other half of exec_spin(), ahead of the harness's constructors. */
__attribute__((constructor(101))) static void spin_if_asked(void)
{
	const char *turns = getenv(SPIN_VARIABLE);

	if (turns) {
		spin(strtoul(turns, NULL, 10));
		_exit(0);
	}
}

pid_t worker_create(job_fn job, unsigned long turns)
{
	pid_t worker = fork();
	int status;

	MUST(worker >= 0);
	if (!worker) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close_range(STDERR_FILENO + 1, UINT_MAX, 0);
		job(turns);
		_exit(0);
	}
	MUST(waitpid(worker, &status, WUNTRACED) == worker && WIFSTOPPED(status));
	return worker;
}

void worker_pause(void)
{
	kill(getpid(), SIGSTOP);
}

void worker_release(pid_t worker)
{
	MUST(!kill(worker, SIGCONT));
}

void worker_wait(pid_t worker)
{
	int status;

	MUST(waitpid(worker, &status, 0) == worker && !status);
}

void worker_finish(pid_t worker)
{
	worker_release(worker);
	worker_wait(worker);
}

void worker_kill(pid_t worker)
{
	MUST(!kill(worker, SIGKILL) && waitpid(worker, NULL, 0) == worker);
}

void spin_job(unsigned long turns)
{
	worker_pause();
	spin(turns);
}

void yielding_job(unsigned long turns)
{
	worker_pause();
	for (int i = 0; i < YIELDS; i++) {
		spin(turns);
		sched_yield();
	}
}

void endless_job(unsigned long turns)
{
	worker_pause();
	for (;;) {
		spin(turns);
		sched_yield();
	}
}
