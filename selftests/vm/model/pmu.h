/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of the emulated PMU, and the calls between its parts. Only qemu/ knows about QEMU.
 * Each CPU may have a host thread of its own. One that answers a request about another, or changes
 * a setting, does so while the rest are stopped.
 */
#ifndef PMU_MODEL_PMU_H
#define PMU_MODEL_PMU_H

#include "profile.h"

#define PMU_BIT(n) (1ULL << (n))
#define PMU_MASK(bits) (PMU_BIT(bits) - 1)

/* With no bit set, the answer is one that for_each_bit() never uses. */
static inline uint64_t lowest_bit(uint64_t mask)
{
	return __builtin_ctzll(mask | PMU_BIT(63));
}

#define for_each_bit(bit, mask)                                                      \
	for (uint64_t bit##_left = (mask), bit = lowest_bit(bit##_left); bit##_left; \
	     bit = lowest_bit(bit##_left &= bit##_left - 1))

#define PMU_MAX_CPUS 64
#define PMU_COUNTERS 64
#define SLOTS_COUNTER MODEL_FIXED_COUNTER(3)
#define LBR_MAX_DEPTH 32

#define GLOBAL_METRICS PMU_BIT(48)
#define STATUS_LBR_FROZEN PMU_BIT(58)
#define STATUS_COUNTERS_FROZEN PMU_BIT(59)
#define STATUS_PEBS PMU_BIT(62)

#define PEBS_MSR_ENABLE 0x3f1
#define PEBS_MSR_GROUPS 0x3f2
#define PEBS_MSR_DS_AREA 0x600
#define SELECT_ADAPTIVE PMU_BIT(34)
#define FIXED_ADAPTIVE(n) PMU_BIT(32 + 4 * (n))

#define DEBUGCTL_LBR PMU_BIT(0)
#define DEBUGCTL_FREEZE_LBR PMU_BIT(11)
#define DEBUGCTL_FREEZE_COUNTERS PMU_BIT(12)

#define LVT_MASKED PMU_BIT(16)

enum tracing {
	TRACE_OFF,
	TRACE_RUNS,
	TRACE_INSTRUCTIONS,
};

/* Interrupts on their way to the CPU. */
enum signal {
	SIGNAL_PMI,
	SIGNAL_LATE_PMI,
	SIGNAL_IBS,
	SIGNAL_FOREIGN_NMI,
	SIGNALS,
};

struct pmu_counter {
	uint64_t value;
	uint64_t select;

	/* Worked out from the registers */
	unsigned int modes; /* enum model_mode */
	uint64_t weighed_select;
	const struct pmu_event *event;
	uint32_t weight[ACTIVITIES];
	uint64_t run_limit; /* the most that one run can add */
};

struct lbr_stack {
	uint64_t control; /* LBR_SELECT, or the architectural LBR_CTL */
	uint64_t enable; /* AMD's DBG_EXTN_CFG */
	uint64_t depth;
	uint64_t top;
	uint64_t from[LBR_MAX_DEPTH];
	uint64_t to[LBR_MAX_DEPTH];
	uint64_t info[LBR_MAX_DEPTH];
};

struct pebs {
	uint64_t enable;
	uint64_t groups;
	uint64_t area;
	uint64_t counters; /* those that enable names */
	uint64_t armed;
};

enum ibs_register {
	IBS_OP_CONTROL,
	IBS_OP_RIP,
	IBS_OP_DATA,
	IBS_OP_DATA_2,
	IBS_OP_DATA_3,
	IBS_DATA_ADDRESS,
	IBS_BRANCH_TARGET,
	IBS_FETCH_CONTROL,
	IBS_OP_CONTROL_2,
	IBS_FETCH_CONTROL_2,
	IBS_REGISTERS,
};

/* Everything that a reset clears. */
struct pmu_state {
	/* Masks of counters, worked out from the registers */
	uint64_t enabled; /* by the counter's own control */
	uint64_t running; /* and by the global one */
	uint64_t interrupting;
	uint64_t merged; /* AMD: the next counter holds 16 more bits */
	uint64_t leaking; /* into the sibling thread's counter of the same number */
	uint64_t starved; /* running, but the hypervisor found no real counter for it */
	bool recording_branches;

	unsigned int nmi_depth; /* IRETs to go until the NMI is over */
	uint64_t nmi_start;
	unsigned int in_flight; /* a mask of enum signal */
	uint64_t arrival[SIGNALS]; /* in retired instructions */
	uint64_t holding_pmi; /* the counters that must stop first */
	bool repeat_pmi;

	uint64_t global_control;
	uint64_t global_status;
	uint64_t fixed_control;
	uint64_t debug_control;
	uint64_t force_abort;
	uint64_t extra[EXTRA_REGISTERS];
	uint64_t metric_slots[MODEL_ALL_SLOTS];
	uint64_t ibs[IBS_REGISTERS];
	uint32_t ibs_lvt;
	struct lbr_stack lbr;
	struct pebs pebs;
	struct pmu_counter counter[PMU_COUNTERS];
};

struct pmu_cpu {
	struct run_trace *trace;
	uint64_t run_ip;
	enum cpu_mode run_mode;
	/* What retired last, and so caused any overflow */
	uint64_t retired_ip;
	uint64_t next_ip;
	enum cpu_mode retired_mode;
	bool retired_instruction;

	unsigned int index;
	const struct pmu_profile *profile;
	void *host;
	uint32_t *lvtpc;
	enum tracing tracing;
	unsigned int unplanned_modes; /* a bit for each in which the budget does not hold */
	uint64_t random;
	uint64_t exits[MODES]; /* instructions that a hypervisor emulates, since the last update */

	struct pmu_cpu *sibling; /* the core's other thread, or NULL */
	uint64_t leaked[PMU_COUNTERS]; /* by the sibling, since the last update; atomic */

	/* Injected faults */
	uint64_t stuck_counters;
	uint64_t zero_counters;
	enum model_late_pmi late_pmi;
	uint32_t late_delay;

	/* Ground truth */
	uint64_t total[MODES][ACTIVITIES];
	uint64_t tally[MODEL_TALLIES];

	struct pmu_state state;
	struct pipeline pipe;
};

struct skid {
	uint32_t min;
	uint32_t max;
	uint64_t seed;
};

/* What the registers do under a hypervisor that announces a PMU and has none. */
enum hollow {
	HOLLOW_NO,
	HOLLOW_FAULT,
	HOLLOW_ZERO,
};

struct pmu_machine {
	const struct pmu_profile *profile;
	bool hide_precise;
	bool tsx_force_abort;
	bool reraise;
	bool ibs_control_2;
	bool lbr_freeze;
	enum hollow hollow;
	uint32_t host_counters;
	uint32_t write_cost; /* nanoseconds */
	struct skid default_skid;

	struct skid skid;
	uint32_t step;
	bool force_tracing;

	struct pmu_cpu *cpu[PMU_MAX_CPUS];
	unsigned int cpus;
	uint64_t log_length; /* atomic */
	struct model_overflow log[MODEL_LOG_CAPACITY];
};

extern struct pmu_machine pmu_machine;

enum cpuid_register {
	CPUID_EAX,
	CPUID_EBX,
	CPUID_ECX,
	CPUID_EDX
};

enum register_kind {
	REGISTER_FOREIGN, /* not the PMU's */
	REGISTER_ABSENT, /* some PMU's, but not this one's */
	REGISTER_IGNORED, /* reads 0, whatever is written */
	REGISTER_PLAIN,
	REGISTER_SELECT,
	REGISTER_CONSTANT,
	REGISTER_CLEARS, /* the bits written, in *value */
	REGISTER_SETS,
	REGISTER_COUNTER,
	REGISTER_NARROW_COUNTER, /* a write takes 32 bits, and extends their sign */
	REGISTER_METRICS,
	REGISTER_LBR_DEPTH,
	REGISTER_IBS_CONTROL,
};

/* What an MSR number means. */
struct pmu_register {
	enum register_kind kind;
	uint64_t *value;
	uint64_t bits; /* those that may be written; a constant's value */
	uint64_t ignored; /* bits that a write drops, without a fault */
	unsigned int counter;
};

struct pmu_vendor {
	/* Amend QEMU's answer. */
	void (*cpuid)(const struct pmu_cpu *cpu, uint32_t leaf, uint32_t subleaf, uint32_t *regs);
	struct pmu_register (*find_msr)(struct pmu_cpu *cpu, uint32_t msr);
	struct pmu_register (*find_pmc)(struct pmu_cpu *cpu, uint32_t index);
	/* Call counter_configure() for each counter that is enabled. */
	void (*configure)(struct pmu_cpu *cpu);
	/* May be NULL. What happens at the overflow, long before the PMI arrives. */
	void (*pmi_requested)(struct pmu_cpu *cpu);
	/* May be NULL. */
	void (*debug_exception)(struct pmu_cpu *cpu);
	bool masks_lvtpc;
};

extern const struct pmu_vendor intel_vendor, amd_vendor;

/* qemu/: what the model needs from the emulator */
void host_set_tracing(struct pmu_cpu *cpu);
void host_deliver_lvtpc(struct pmu_cpu *cpu);
void host_deliver_nmi(struct pmu_cpu *cpu);
bool host_is_halted(const struct pmu_cpu *cpu);
uint64_t host_register(const struct pmu_cpu *cpu, unsigned int number);
uint64_t host_tsc(struct pmu_cpu *cpu);
/* As the supervisor, through the page tables of the moment. A missing page ends the emulator. */
void host_access_memory(struct pmu_cpu *cpu, uint64_t address, void *bytes, unsigned int size,
			bool write);

/* cpu.c: what the emulator tells the model */
void pmu_cpu_reset(struct pmu_cpu *cpu);
/* Retire the pending run, now that control has reached @next_ip or its last instruction faulted. */
void pmu_retire(struct pmu_cpu *cpu, uint64_t next_ip, bool faulted);
/* Bring the counters up to the instruction that is executing, which is about to use them. */
void pmu_catch_up(struct pmu_cpu *cpu);
/* Update the counters, deliver the interrupts that are due, and plan ahead. */
void pmu_service(struct pmu_cpu *cpu);
void pmu_interrupt(struct pmu_cpu *cpu, uint64_t ip, bool nmi);
void pmu_debug_exception(struct pmu_cpu *cpu);
void pmu_halt(struct pmu_cpu *cpu);
uint64_t pmu_instructions(const struct pmu_cpu *cpu);

/* counter.c */
uint64_t fixed_counters(const struct pmu_profile *profile);
uint64_t counter_mask(const struct pmu_profile *profile);
/* Work out again from the registers what counts what. The counters must be up to date. */
void counters_configure(struct pmu_cpu *cpu);
/* Counter @index is enabled. It counts @event, which may be NULL, if @running. */
void counter_configure(struct pmu_cpu *cpu, unsigned int index, const struct pmu_event *event,
		       uint64_t select, bool running);
/* Move the pipeline's fresh tally into the counters and the ground truth. */
void counters_update(struct pmu_cpu *cpu);
/* Decide how to trace, and for how long the pipeline can go on without pmu_service(). */
void counters_plan(struct pmu_cpu *cpu);

/* register.c. False means #GP. */
struct pmu_register register_plain(uint64_t *value, uint64_t writable);
struct pmu_register register_constant(uint64_t value);
struct pmu_register register_select(struct pmu_cpu *cpu, unsigned int index, uint64_t writable);
struct pmu_register register_counter(struct pmu_cpu *cpu, unsigned int index);
struct pmu_register register_if(bool present, struct pmu_register reg);
bool register_read(struct pmu_cpu *cpu, struct pmu_register reg, uint64_t *value);
bool register_write(struct pmu_cpu *cpu, struct pmu_register reg, uint64_t value);

/* hypervisor.c */
void hypervisor_cpuid(const struct pmu_cpu *cpu, uint32_t leaf, uint32_t *regs);
/* @reg, unless the PMU is hollow. */
struct pmu_register hypervisor_filter(struct pmu_register reg);
/* Find real counters for those that have started since @was_running. */
void hypervisor_schedule(struct pmu_cpu *cpu, uint64_t was_running);
/* What a starved counter has counted since the last update. */
uint64_t hypervisor_events(const struct pmu_cpu *cpu, const struct pmu_counter *counter);

/* signal.c */
void signal_send(struct pmu_cpu *cpu, enum signal signal, uint32_t delay);
/* From 0 to @limit - 1, in a sequence that the skid's seed decides. */
uint32_t draw_random(struct pmu_cpu *cpu, uint64_t limit);
void log_overflow(const struct pmu_cpu *cpu, unsigned int counter, uint64_t skid);
/* Log the overflow of @counter at the last instruction, and start @signal on its skid. */
void signal_overflow(struct pmu_cpu *cpu, enum signal signal, unsigned int counter);
/* Deliver the signals that have arrived; when @halting, all that are in flight. */
void signals_deliver(struct pmu_cpu *cpu, bool halting);
void signals_counters_changed(struct pmu_cpu *cpu);
void signals_nmi_over(struct pmu_cpu *cpu);

/* metrics.c: PERF_METRICS */
void metrics_update(struct pmu_cpu *cpu);
uint64_t metrics_read(const struct pmu_cpu *cpu);
void metrics_write(struct pmu_cpu *cpu, uint64_t value);

/* intel-cpuid.c */
void intel_cpuid(const struct pmu_cpu *cpu, uint32_t leaf, uint32_t subleaf, uint32_t *regs);

/* lbr.c */
enum lbr_format lbr_format(const struct pmu_cpu *cpu);
struct pmu_register lbr_find_msr(struct pmu_cpu *cpu, uint32_t msr);
struct pmu_register lbr_find_amd_msr(struct pmu_cpu *cpu, uint32_t msr);
bool lbr_set_depth(struct pmu_cpu *cpu, uint64_t depth);
bool lbr_is_recording(const struct pmu_cpu *cpu);
void lbr_turn_off(struct pmu_cpu *cpu);
void lbr_record(struct pmu_cpu *cpu, const struct branch *branch);

/* pebs.c */
enum pebs_kind pebs_kind(const struct pmu_cpu *cpu);
bool pebs_is_adaptive(const struct pmu_cpu *cpu);
uint64_t pebs_capabilities(const struct pmu_cpu *cpu);
struct pmu_register pebs_find_msr(struct pmu_cpu *cpu, uint32_t msr);
/* What counter @index counts in place of @event: under PEBS, loads go by the latency threshold. */
const struct pmu_event *pebs_refine_event(const struct pmu_cpu *cpu, unsigned int index,
					  const struct pmu_event *event);
void pebs_configure(struct pmu_cpu *cpu);
/* Counter @index has overflowed. */
void pebs_arm(struct pmu_cpu *cpu, unsigned int index);
/* The last instruction has added to @counters. */
void pebs_record(struct pmu_cpu *cpu, uint64_t counters);

/* ibs.c */
bool ibs_present(const struct pmu_cpu *cpu);
struct pmu_register ibs_find_msr(struct pmu_cpu *cpu, uint32_t msr);
uint64_t ibs_read_control(const struct pmu_cpu *cpu);
void ibs_write_control(struct pmu_cpu *cpu, uint64_t value);
void ibs_configure(struct pmu_cpu *cpu);
/* The IBS counter has run out: the last instruction is the sample. */
void ibs_tag(struct pmu_cpu *cpu);
void ibs_halt(struct pmu_cpu *cpu);

/* control.c: the host's side of control.h. False if the request makes no sense. */
bool control_serve(struct pmu_cpu *caller, enum model_request request, int cpu, uint64_t a,
		   uint64_t b, uint64_t *result);
/* Whether @request can be served while the other CPUs run. */
bool control_is_local(enum model_request request, int cpu);
void control_reset(void);

#endif
