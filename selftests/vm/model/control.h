/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Ground truth and fault injection for programs in the guest, through a private CPUID leaf. All of
 * it works in user mode and needs no privilege. Ask model_present() first: on any other machine
 * the rest returns nothing meaningful.
 *
 * @cpu is a CPU's number, MODEL_THIS_CPU or, for tallies, MODEL_ALL_CPUS. Tallies only grow, so
 * take differences. Settings last until they are changed or model_reset() is called.
 */
#ifndef PMU_MODEL_CONTROL_H
#define PMU_MODEL_CONTROL_H

#include <stdbool.h>
#include <stdint.h>

#define MODEL_LEAF 0x4d504d55
#define MODEL_ANSWERED 0x6c65646f6d756d70ULL /* in RDX, when the request was understood */

#define MODEL_THIS_CPU (-1)
#define MODEL_ALL_CPUS (-2)

/* Counters are numbered as their bits in Intel's global control register. */
#define MODEL_FIXED_COUNTER(n) (32 + (n))
#define MODEL_IBS_COUNTER 63

/* Stand-ins for MSR numbers in model_peek() and model_poke(). */
#define MODEL_LVTPC 0x834
#define MODEL_IBS_LVT 0x850

/* The overflow log keeps this many of the first entries after it was last cleared. */
#define MODEL_LOG_CAPACITY 262144

enum model_request {
	MODEL_GET_PROFILE,
	MODEL_GET_TALLY,
	MODEL_GET_EVENT,
	MODEL_GET_SLOTS,
	MODEL_GET_LOG_LENGTH,
	MODEL_GET_LOG_FIELD,
	MODEL_CLEAR_LOG,
	MODEL_PEEK,
	MODEL_POKE,
	MODEL_SET_TRACING,
	MODEL_SET_SKID,
	MODEL_SET_STEP,
	MODEL_SET_DEAD,
	MODEL_SET_LATE_PMI,
	MODEL_RAISE_NMI,
	MODEL_RESET,
};

enum model_mode {
	MODEL_KERNEL = 1,
	MODEL_USER = 2,
	MODEL_BOTH_MODES = 3,
};

enum model_tally {
	MODEL_NMIS, /* from any source */
	MODEL_NMI_INSTRUCTIONS, /* from each NMI's entry to its IRET, which is included */
	MODEL_NMI_MSR_ACCESSES, /* the reads and writes below that were made inside NMIs */
	MODEL_MSR_READS, /* of the PMU's registers; RDPMC is not one */
	MODEL_MSR_WRITES,
	MODEL_RDPMCS,
	MODEL_PMIS, /* that reached the CPU */
	MODEL_MASKED_PMIS, /* that found their LVT entry masked, and were dropped */
	MODEL_PEBS_RECORDS,
	MODEL_TALLIES,
};

/* In the order of the bytes of PERF_METRICS. The first four add up to MODEL_ALL_SLOTS. */
enum model_slots {
	MODEL_RETIRING,
	MODEL_BAD_SPECULATION,
	MODEL_FRONTEND_BOUND,
	MODEL_BACKEND_BOUND,
	MODEL_HEAVY_OPERATIONS,
	MODEL_BRANCH_MISPREDICTS,
	MODEL_FETCH_LATENCY,
	MODEL_MEMORY_BOUND,
	MODEL_ALL_SLOTS,
};

enum model_late_pmi {
	MODEL_PMI_ON_TIME,
	MODEL_PMI_AFTER_STOP, /* held back until its counter has been stopped */
	MODEL_PMI_AFTER_SERVICE, /* arrives on time, and again after that NMI's IRET */
	MODEL_IBS_AFTER_STOP, /* of an op that retires just as IBS is turned off, and leaves no sample */
};

/* The overflow of a counter that interrupts, or an instruction that IBS or PEBS noted. */
struct model_overflow {
	uint64_t ip; /* of the instruction that caused it */
	uint64_t cpu;
	uint64_t counter;
	uint64_t mode; /* enum model_mode */
	uint64_t skid; /* instructions to go until the PMI, unless the CPU halts first */
};

/* False if there is no model, or it refused. */
static inline bool model_call(enum model_request request, int cpu, uint64_t a, uint64_t b,
			      uint64_t *result)
{
	uint64_t rax = MODEL_LEAF, rdx = b;
#ifdef __x86_64__
	uint64_t rcx = request | (uint64_t)cpu << 32;

	__asm__ volatile("cpuid" : "+a"(rax), "+b"(a), "+c"(rcx), "+d"(rdx) : : "memory");
#endif
	*result = rax;
	return rdx == MODEL_ANSWERED;
}

static inline uint64_t model_ask(enum model_request request, int cpu, uint64_t a, uint64_t b)
{
	uint64_t result;

	return model_call(request, cpu, a, b, &result) ? result : 0;
}

/* Also true on the profile "none". Always false in a program that is not x86-64. */
static inline bool model_present(void)
{
	return model_ask(MODEL_GET_PROFILE, MODEL_THIS_CPU, 0, 0);
}

/* The profile's name, or "" without the model. */
static inline const char *model_profile(void)
{
	static uint64_t name[3];

	for (int i = 0; i < 2; i++)
		name[i] = model_ask(MODEL_GET_PROFILE, MODEL_THIS_CPU, i, 0);
	return (const char *)name;
}

/*
 * A CPU is traced only while one of its counters is enabled. Turn this on, for every CPU, before
 * relying on model_instructions(), model_event() or model_slots() at other times.
 */
static inline void model_force_tracing(bool on)
{
	model_ask(MODEL_SET_TRACING, MODEL_THIS_CPU, on, 0);
}

static inline uint64_t model_tally(int cpu, enum model_tally tally)
{
	return model_ask(MODEL_GET_TALLY, cpu, tally, 0);
}

/* What a counter would have counted of @encoding (an event-select value, or 0x300 or 0x400). */
static inline uint64_t model_event(int cpu, uint64_t encoding, enum model_mode modes)
{
	return model_ask(MODEL_GET_EVENT, cpu, encoding, modes);
}

static inline uint64_t model_instructions(int cpu, enum model_mode modes)
{
	return model_event(cpu, 0xc0, modes);
}

static inline uint64_t model_slots(int cpu, enum model_slots category, enum model_mode modes)
{
	return model_ask(MODEL_GET_SLOTS, cpu, category, modes);
}

/* One log serves all CPUs. Its length goes on growing past MODEL_LOG_CAPACITY. */
static inline uint64_t model_log_length(void)
{
	return model_ask(MODEL_GET_LOG_LENGTH, MODEL_THIS_CPU, 0, 0);
}

static inline void model_log_clear(void)
{
	model_ask(MODEL_CLEAR_LOG, MODEL_THIS_CPU, 0, 0);
}

/* All zero for an entry that the log does not hold. */
static inline struct model_overflow model_log_entry(uint64_t index)
{
	struct model_overflow entry = {
		.ip = model_ask(MODEL_GET_LOG_FIELD, MODEL_THIS_CPU, index, 0),
		.cpu = model_ask(MODEL_GET_LOG_FIELD, MODEL_THIS_CPU, index, 1),
		.counter = model_ask(MODEL_GET_LOG_FIELD, MODEL_THIS_CPU, index, 2),
		.mode = model_ask(MODEL_GET_LOG_FIELD, MODEL_THIS_CPU, index, 3),
		.skid = model_ask(MODEL_GET_LOG_FIELD, MODEL_THIS_CPU, index, 4),
	};

	return entry;
}

/* RDMSR and WRMSR that no tally sees. False for what is not the PMU's, or would fault. */
static inline bool model_peek(int cpu, uint32_t msr, uint64_t *value)
{
	return model_call(MODEL_PEEK, cpu, msr, 0, value);
}

static inline bool model_poke(int cpu, uint32_t msr, uint64_t value)
{
	return model_call(MODEL_POKE, cpu, msr, value, &value);
}

/* Each PMI arrives @min to @max instructions after its overflow, drawn evenly. */
static inline void model_set_random_skid(uint32_t min, uint32_t max, uint64_t seed)
{
	model_ask(MODEL_SET_SKID, MODEL_THIS_CPU, min | (uint64_t)max << 32, seed);
}

static inline void model_set_skid(uint32_t instructions)
{
	model_set_random_skid(instructions, instructions, 0);
}

/* Every event adds @step to a counter, on all CPUs. Ground truth is not multiplied. */
static inline void model_set_step(uint32_t step)
{
	model_ask(MODEL_SET_STEP, MODEL_THIS_CPU, step, 0);
}

/* Two masks of counters: those that hold what is written but never count, and those that read 0. */
static inline void model_set_dead(int cpu, uint64_t stuck, uint64_t zero)
{
	model_ask(MODEL_SET_DEAD, cpu, stuck, zero);
}

/*
 * Make the next PMI of @cpu late: it arrives @delay instructions after the moment that @how names,
 * or when the CPU halts. Like any PMI, it is dropped if LVTPC is masked by then.
 */
static inline void model_make_pmi_late(int cpu, enum model_late_pmi how, uint32_t delay)
{
	model_ask(MODEL_SET_LATE_PMI, cpu, how, delay);
}

/* An NMI that is no PMI, after @cpu has retired @delay more instructions, or when it halts. */
static inline void model_raise_nmi(int cpu, uint32_t delay)
{
	model_ask(MODEL_RAISE_NMI, cpu, delay, 0);
}

/* Undo every setting above and clear the log. The skid is the command line's again. */
static inline void model_reset(void)
{
	model_ask(MODEL_RESET, MODEL_THIS_CPU, 0, 0);
}

#endif
