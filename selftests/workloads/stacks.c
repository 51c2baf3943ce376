// SPDX-License-Identifier: GPL-2.0
/*
 * stacks CASE MS: spends MS milliseconds of CPU time below frames that are hard to unwind. It is
 * built without frame pointers, and keeps "MARKER" in lower case all over its stack.
 */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

#define FRAME __attribute__((noipa))
#define WITH_POINTER __attribute__((noipa, optimize("no-omit-frame-pointer")))
#define INLINED static inline __attribute__((always_inline))
#define LEVEL_BYTES 80

/* It varies from round to round, so that no timer keeps step with it. */
static unsigned long unit;

/* A leaf without a frame. */
static FRAME void burn(unsigned long turns)
{
	while (turns--)
		asm volatile("");
}

static FRAME int compare(const void *left, const void *right)
{
	burn(4 * unit);
	return 0;
}

static FRAME void handler(int number)
{
	burn(3 * unit);
}

INLINED void mark(volatile char *bytes, size_t size)
{
	static volatile char upper[] = "MARKER";

	for (size_t i = 0; i < size; i++)
		bytes[i] = upper[i % 6] | 0x20;
}

/* Each level takes at least LEVEL_BYTES, and at most twice that. */
static FRAME void descend(int levels)
{
	volatile char room[LEVEL_BYTES];

	room[0] = 0;
	if (levels > 1)
		descend(levels - 1);
	else
		burn(2 * unit);
	room[1] = room[0];
}

INLINED void inlined_caller(void)
{
	burn(unit);
}

/* 40% below qsort(), 30% in a handler, 20% below 20 KB of recursion, and 10% inlined. */
static FRAME void split(void)
{
	volatile char marked[96];
	int pair[] = { 1, 2 };

	mark(marked, sizeof(marked));
	qsort(pair, 2, sizeof(*pair), compare);
	raise(SIGUSR1);
	descend(20000 / LEVEL_BYTES);
	inlined_caller();
}

/* The timer's signal lands in a leaf, whose caller only the saved registers tell. */
static FRAME void interrupted(void)
{
	static const struct itimerval soon = { .it_value.tv_usec = 200 };

	setitimer(ITIMER_REAL, &soon, NULL);
	burn(200 * unit);
}

static FRAME void returns(void)
{
	unit = 0;
	for (int i = 0; i < 100; i++)
		raise(SIGUSR1);
}

static FRAME void *in_thread(void *unused)
{
	burn(100 * unit);
	return NULL;
}

static FRAME void thread(void)
{
	pthread_t other;

	if (pthread_create(&other, NULL, in_thread, NULL) || pthread_join(other, NULL))
		errx(1, "no thread");
}

static FRAME void vdso(void)
{
	struct timespec now;

	for (int i = 0; i < 1000; i++)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

static FRAME void plt(void)
{
	for (int i = 0; i < 10000; i++)
		asm volatile("" : : "r"(labs(i)));
}

static FRAME void called_back(void)
{
	burn(10 * unit);
}

/* The first makes a frame record and calls its argument; the second counts its own down. */
#if defined(__x86_64__)
static const unsigned char calling[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
static const unsigned char counting[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#else
static const unsigned int calling[] = { 0xa9be7bfd, 0x910003fd, 0xd63f0000, 0xa8c27bfd,
					0xd65f03c0 };
static const unsigned int counting[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#endif

static void *compile(const void *code, size_t size)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	memcpy(memory, code, size);
	__builtin___clear_cache(memory, memory + size);
	return memory;
}

/* On arm64 a frame record does not tell where its frame ends, so the caller needs one too. */
#ifdef __aarch64__
WITH_POINTER
#endif
static FRAME void jit(void)
{
	static void (*call)(void (*function)(void)), (*count)(unsigned long turns);

	call = call ?: compile(calling, sizeof(calling));
	count = count ?: compile(counting, sizeof(counting));
	call(called_back);
	count(10 * unit);
}

/* Most of its frame is never touched, so those pages are not there. */
static FRAME void hole(void)
{
	volatile char buffer[24000];

	buffer[0] = 0;
	burn(10 * unit);
	buffer[1] = buffer[0];
}

static FRAME void too_deep(void)
{
	descend(56000 / LEVEL_BYTES);
}

static WITH_POINTER void beyond(int levels)
{
	volatile char room[1000];

	room[0] = 0;
	if (levels)
		beyond(levels - 1);
	else
		burn(10 * unit);
	room[1] = room[0];
}

static FRAME void pointers(void)
{
	beyond(60);
}

/* Code without CFI, whose frame pointer leads to text. */
static FRAME void garbage(void)
{
	static void (*count)(unsigned long turns);
	volatile char marked[96];
	unsigned long turns = 10 * unit;

	count = count ?: compile(counting, sizeof(counting));
	mark(marked, sizeof(marked));
#if defined(__x86_64__)
	asm volatile(
		"sub $256, %%rsp; push %%rbp; mov %1, %%rbp; call *%2; pop %%rbp; add $256, %%rsp"
		: "+D"(turns)
		: "S"(marked + 8), "d"(count)
		: "cc", "memory");
#elif defined(__aarch64__)
	asm volatile(
		"mov x9, x29; mov x29, %1; sub sp, sp, 256; mov x0, %0; blr %2; add sp, sp, 256; mov x29, x9"
		:
		: "r"(turns), "r"(marked + 8), "r"(count)
		: "x0", "x9", "x30", "cc", "memory");
#else
	burn(turns);
#endif
}

static FRAME void repeat(void (*round)(void), long ms)
{
	while (clock() < ms * (CLOCKS_PER_SEC / 1000)) {
		unit = 5000 + random() % 10000;
		round();
	}
}

int main(int argc, char **argv)
{
#define CASE(name)          \
	{                   \
#name, name \
	}
	static const struct {
		const char *name;
		void (*round)(void);
	} cases[] = { CASE(split),    CASE(interrupted), CASE(returns), CASE(thread),
		      CASE(vdso),     CASE(plt),	 CASE(jit),	CASE(hole),
		      CASE(too_deep), CASE(pointers),	 CASE(garbage) };

	signal(SIGUSR1, handler);
	signal(SIGALRM, handler);
	for (size_t i = 0; argc == 3 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			repeat(cases[i].round, atol(argv[2]));
			return 0;
		}
	}
	errx(2, "usage: stacks CASE MS");
}
