// SPDX-License-Identifier: GPL-2.0
/* A known loop on each counter: counted in user mode, counted in kernel mode, and sampled. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "doctor/doctor.h"
#include "events/fields.h"
#include "events/generic.h"
#include "measure/affinity.h"
#include "util/alloc.h"

#define ITERATIONS 100000UL
#define SYSTEM_CALLS 200
#define FEWEST_PER_SYSTEM_CALL 10

/* Real counters also count an instruction for each interrupt. */
#define TOLERANCE 0.001

enum trial_kind {
	INSTRUCTIONS,
	CYCLES,
	OTHER,
};

struct trial_event {
	const char *name;
	uint64_t config;
	enum trial_kind kind;
};

struct bench {
	unsigned int nr_in_use; /* counters that another measurement has */
	struct diagnosis *diagnosis;
	struct session *session;
	struct event_set *set;
	struct counter_trial *trial;
	uint64_t counters; /* that the event may take; 0 for any */
	struct trial_event event;
	struct error error;
};

/* Two instructions an iteration. */
static void run_loop(unsigned long iterations)
{
#if defined(__x86_64__) || defined(__i386__)
	asm volatile("1: dec %0; jnz 1b" : "+r"(iterations) : : "cc");
#elif defined(__sparc__)
	asm volatile("1: brnz %0, 1b; dec %0" : "+r"(iterations));
#else
	asm volatile("1: subs %0, %0, #1; bne 1b" : "+r"(iterations) : : "cc");
#endif
}

static void call_kernel(unsigned long times)
{
	while (times--)
		syscall(SYS_getppid);
}

static uint64_t instructions_code(const struct bench *bench, unsigned int cpu)
{
	const struct session *session = bench->session;
	const struct known_model *known =
		bench->set->model->core_types[session->machine.cpus[cpu].core_type].known;

	if (session->machine.info.backend == PMUSTALL_BACKEND_SPARC)
		return 0x1;
	if (session->machine.info.backend != PMUSTALL_BACKEND_ARM)
		return 0xc0;
	return known->family & ANY_ARM ? generic_by_name(known, "instructions")->config : 0x08;
}

static struct trial_event event_for(const struct bench *bench, unsigned int cpu,
				    unsigned int counter)
{
	static const struct trial_event intel_fixed[] = {
		{ "instructions", 0xc0, INSTRUCTIONS },
		{ "cycles", 0x3c, CYCLES },
		{ "ref-cycles", 0x300, OTHER },
		{ "slots", 0x400, OTHER },
	};
	unsigned int fixed = counter - PMUSTALL_COUNTER_FIXED;
	enum pmustall_backend backend = bench->session->machine.info.backend;
	uint64_t instructions = instructions_code(bench, cpu);
	bool arm = backend == PMUSTALL_BACKEND_ARM;

	if (counter == ANY_COUNTER)
		counter = 0;
	/* An Arm core need not count instructions. */
	if (counter < PMUSTALL_COUNTER_FIXED &&
	    (!arm || bench->session->machine.has_event(cpu, instructions)))
		return (struct trial_event){ "instructions", instructions, INSTRUCTIONS };
	if (arm && counter <= PMUSTALL_COUNTER_FIXED)
		return (struct trial_event){ "cycles", 0x11, CYCLES };
	if (backend == PMUSTALL_BACKEND_INTEL && fixed < ARRAY_SIZE(intel_fixed))
		return intel_fixed[fixed];
	return (struct trial_event){ 0 };
}

static int start(struct bench *bench, uint32_t flags, uint64_t period)
{
	const struct event event = {
		.name = (char *)bench->event.name,
		.modes_given = flags,
		.request.flags = flags,
		.request.period = period,
		.request.encodings[0] = { .config = bench->event.config,
					  .counters = bench->counters },
	};

	event_set_clear(bench->set);
	event_set_add(bench->set, &event);
	bench->set->sampled = period;
	return session_configure(bench->session, bench->set, &bench->error) ?:
		       session_start(bench->session, &bench->error);
}

/* Through perf events, a read of all CPUs allocates, and so differs in length from the last. */
static uint64_t total(const struct bench *bench)
{
	struct pmustall_count count = { 0 };
	struct error ignored;

	bench->session->ops->read(bench->session->measurements, (int)bench->trial->cpu, &count,
				  &ignored);
	return count.count;
}

static __attribute__((noinline)) uint64_t count_during(const struct bench *bench,
						       void (*work)(unsigned long),
						       unsigned long amount)
{
	uint64_t before = total(bench);

	work(amount);
	return total(bench) - before;
}

/* Arm's PMUv1, in Cortex-A8 and A9, refuses to leave out a mode. */
static int start_in_user_mode(struct bench *bench, uint64_t period)
{
	const struct pmustall_refusal *refusal = &bench->session->refusal;

	if (!start(bench, PMUSTALL_EVENT_EXCLUDE_KERNEL, period))
		return 0;
	bench->trial->unfiltered = refusal->reason == PMUSTALL_REASON_ENCODING;
	return bench->trial->unfiltered ? start(bench, 0, period) : -1;
}

static int count_user_mode(struct bench *bench)
{
	uint64_t overhead, whole;

	if (start_in_user_mode(bench, 0))
		return -1;
	/* The first pass takes the page faults and the dynamic linker's work. */
	count_during(bench, run_loop, 1);
	overhead = count_during(bench, run_loop, 1);
	whole = count_during(bench, run_loop, 1 + ITERATIONS);
	/* With the kernel counted, an interrupt in the short pass could take the loop below par. */
	if (bench->trial->unfiltered)
		overhead = 0;
	bench->trial->user = whole > overhead ? whole - overhead : 0;
	return 0;
}

static int count_kernel_mode(struct bench *bench)
{
	if (bench->trial->unfiltered || bench->session->machine.user_only)
		return 0;
	bench->trial->in_kernel = true;
	if (start(bench, PMUSTALL_EVENT_EXCLUDE_USER, 0))
		return -1;
	bench->trial->kernel = count_during(bench, call_kernel, SYSTEM_CALLS);
	return 0;
}

static int sample_user_mode(struct bench *bench)
{
	const struct pmustall_refusal *refusal = &bench->session->refusal;
	struct overshoots *const overshoots[] = {
		[INSTRUCTIONS] = &bench->diagnosis->instructions,
		[CYCLES] = &bench->diagnosis->cycles,
		[OTHER] = NULL,
	};
	struct counter_trial *trial = bench->trial;

	if (start_in_user_mode(bench, SKID_PERIOD))
		return refusal->reason == PMUSTALL_REASON_CANNOT_SAMPLE ? 0 : -1;
	/* With the kernel counted, the overshoot would be mostly the way to the handler. */
	trial->samples = skid_sample(bench->session->measurements,
				     trial->unfiltered ? NULL : overshoots[bench->event.kind]);
	trial->sampled = true;
	trial->samples_expected = total(bench) / SKID_PERIOD;
	return 0;
}

static const char *find_problem(const struct counter_trial *trial)
{
	double miss = (double)trial->user - (double)trial->expected;
	double allowed = TOLERANCE * (double)trial->expected;

	if (!trial->user)
		return "does not count here, in user mode";
	if (trial->expected && (miss < -allowed || (miss > allowed && !trial->unfiltered)))
		return "miscounts the loop";
	if (trial->in_kernel &&
	    trial->kernel < (trial->expected ? SYSTEM_CALLS * FEWEST_PER_SYSTEM_CALL : 1))
		return "does not count here, in kernel mode";
	if (trial->samples_expected > 1 && !trial->samples)
		return "counts, but its overflow does not interrupt";
	return NULL;
}

static int run_trial(struct bench *bench)
{
	bench->trial->event = bench->event.name;
	bench->trial->expected = bench->event.kind == INSTRUCTIONS ? 2 * ITERATIONS : 0;
	return count_user_mode(bench) ?: count_kernel_mode(bench) ?: sample_user_mode(bench);
}

static bool concerns_all(const struct pmustall_refusal *refusal)
{
	return !refusal->reason || (refusal->event < 0 && refusal->counter < 0);
}

/* Returns -1 if the failure is not this counter's, so that no other need be tried. */
static int try_counter(struct bench *bench, unsigned int cpu, unsigned int counter)
{
	const struct pmustall_refusal *refusal = &bench->session->refusal;
	struct counter_trial trial = { .cpu = cpu, .counter = counter };
	struct diagnosis *diagnosis = bench->diagnosis;
	const char *problem;
	int refused;

	bench->counters = counter == ANY_COUNTER ? 0 : 1ULL << counter;
	bench->event = event_for(bench, cpu, counter);
	if (!bench->event.name)
		return 0;
	bench->trial = &trial;
	refused = run_trial(bench);
	bench->trial = NULL;
	if (refused && concerns_all(refusal))
		return -1;
	problem = refused ? bench->error.text : find_problem(&trial);
	if (problem) {
		bool held = refused && (refusal->reason == PMUSTALL_REASON_COUNTER_HELD ||
					refusal->reason == PMUSTALL_REASON_OWNED);

		bench->nr_in_use += refused && refusal->reason == PMUSTALL_REASON_OWNED;
		trial.problem = xstrdup(problem);
		trial.verdict = held ? VERDICT_WARNING : VERDICT_FAILED;
	}
	diagnosis->trials = array_grow(diagnosis->trials, diagnosis->nr_trials, sizeof(trial));
	diagnosis->trials[diagnosis->nr_trials++] = trial;
	return 0;
}

/*
 * Only the CPU under trial is measured, since on a hybrid part the others may lack its
 * counters. The module tests every CPU's counters at each start; this tries one of each type.
 */
static int try_core_types(struct bench *bench)
{
	struct session *session = bench->session;
	unsigned int tried = 0;

	for (unsigned int cpu = 0; cpu < session->machine.info.nr_cpus; cpu++) {
		const struct pmustall_cpu_info info = session->machine.cpus[cpu];
		uint64_t ours = info.counters & ~info.host_counters;

		if (!info.online || !ours || tried >> info.core_type & 1 || !move_to_cpu(cpu))
			continue;
		tried |= 1U << info.core_type;
		target_only_cpu(&session->target, cpu);
		if (session->ops == &perf_ops) {
			if (try_counter(bench, cpu, ANY_COUNTER))
				return -1;
			continue;
		}
		for (unsigned int counter = 0; counter < PMUSTALL_COUNTER_METRICS; counter++)
			if (ours >> counter & 1 && try_counter(bench, cpu, counter))
				return -1;
	}
	return 0;
}

static void check_host(struct bench *bench)
{
	const struct session *session = bench->session;
	unsigned int nr_cpus = 0;
	uint64_t taken = 0;
	char *counters;

	for (unsigned int cpu = 0; cpu < session->machine.info.nr_cpus; cpu++) {
		taken |= session->machine.cpus[cpu].host_counters;
		nr_cpus += !!session->machine.cpus[cpu].host_counters;
	}
	if (!taken)
		return;
	counters = counters_text(bench->set->model->core_types[0].known, taken);
	add_finding(
		bench->diagnosis, "host", VERDICT_WARNING,
		"Counts are right, but more events take turns. The host's NMI watchdog is the usual holder: 'sysctl kernel.nmi_watchdog=0' there frees it.",
		"has too few counters for this guest; on %u CPU%s measurements avoid counter %s",
		nr_cpus, nr_cpus > 1 ? "s" : "", counters);
	free(counters);
}

/* What the module's own test finds on the CPUs that get no trial. */
static int check_every_cpu(struct bench *bench)
{
	const struct session *session = bench->session;

	bench->event = event_for(bench, 0, 0);
	if (start(bench, 0, 0))
		return concerns_all(&session->refusal) ? -1 : 0;
	for (unsigned int cpu = 0; cpu < session->machine.info.nr_cpus; cpu++) {
		const struct pmustall_cpu_info *info = &session->machine.cpus[cpu];
		uint64_t dead = info->dead_counters & ~info->host_counters;

		if (dead | info->held_counters)
			add_finding(
				bench->diagnosis, "counters", VERDICT_WARNING, NULL,
				"CPU %u: measurements avoid the counters of mask %#llx, which do not count, and %#llx, which firmware or another tool holds",
				cpu, (unsigned long long)dead,
				(unsigned long long)info->held_counters);
	}
	check_host(bench);
	return 0;
}

static void sum_up(struct diagnosis *diagnosis, unsigned int nr_in_use)
{
	const char *remedy =
		"Measurements avoid counters that are dead or held. Look for a firmware setting that uses them, a microcode update, a hypervisor's event filter, or perf on its host.";
	enum verdict worst = diagnosis->nr_trials ? VERDICT_OK : VERDICT_FAILED;
	unsigned int good = 0;

	for (unsigned int i = 0; i < diagnosis->nr_trials; i++) {
		good += diagnosis->trials[i].verdict == VERDICT_OK;
		if (diagnosis->trials[i].verdict > worst)
			worst = diagnosis->trials[i].verdict;
	}
	if (nr_in_use && good + nr_in_use == diagnosis->nr_trials)
		remedy = "Another measurement is using the others; try them once it has ended.";
	add_finding(diagnosis, "counters", worst, worst ? remedy : NULL,
		    "%u of %u pass the known loop", good, diagnosis->nr_trials);
}

void try_counters(struct diagnosis *diagnosis, struct session *session, struct event_set *set)
{
	struct bench bench = { .diagnosis = diagnosis, .session = session, .set = set };

	if (check_every_cpu(&bench) || try_core_types(&bench))
		add_finding(diagnosis, "counters", VERDICT_FAILED, NULL, "not tried: %s",
			    bench.error.text);
	else
		sum_up(diagnosis, bench.nr_in_use);
}
