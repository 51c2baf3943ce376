// SPDX-License-Identifier: GPL-2.0
/*
 * What pmustall and the kernel's perf add to the same work, in one run. On the emulated
 * PMU the unit is retired instructions, with PMU register accesses beside them; on
 * hardware it is cycles of the time-stamp counter. The argument is the path of floor.ko.
 */
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "machine.h"
#include "measure.h"
#include "must.h"
#include "run.h"
#include "vm/model/control.h"
#include "workloads/loop.h"

#define PERIOD 50000
#define NR_COUNTERS 4
#define RING_PAGES 256
#define BIG_CROWD 100000
#define CROWD_STACK 512
#define RDPMC_SETTING "/sys/bus/event_source/devices/cpu/rdpmc"

struct cost {
	double work;
	double msrs;
	double msr_writes;
};

/* Either ours or perf's are open, for this task and sometimes for its partner. */
static struct pmustall *ours, *partners;
static int perf_fds[2 * NR_COUNTERS];
static struct perf_event_mmap_page *perf_pages[NR_COUNTERS];
static int nr_perf_fds;

static unsigned int frames;
static int ping[2], pong[2];

#ifdef __x86_64__
#define read_cycles __builtin_ia32_rdtsc
#define read_counter __builtin_ia32_rdpmc
#else
#define read_cycles() 0
#define read_counter(index) ((void)(index), 0)
#endif

static struct cost meter(void)
{
	double writes;

	if (!on_model())
		return (struct cost){ .work = read_cycles() };
	writes = model_tally(0, MODEL_MSR_WRITES);
	return (struct cost){ model_instructions(0, MODEL_BOTH_MODES),
			      model_tally(0, MODEL_MSR_READS) + writes, writes };
}

static struct cost difference(struct cost after, struct cost before, double units)
{
	return (struct cost){ (after.work - before.work) / units,
			      (after.msrs - before.msrs) / units,
			      (after.msr_writes - before.msr_writes) / units };
}

/* The cheapest of several batches, which is one that no timer tick fell into. */
static struct cost cost_of(void (*work)(void), unsigned int times, double units)
{
	struct cost best = { .work = 1e18 };

	for (int batch = 0; batch < (on_model() ? 8 : 200); batch++) {
		struct cost before = meter(), cost;

		for (unsigned int i = 0; i < times; i++)
			work();
		cost = difference(meter(), before, times * units);
		if (cost.work < best.work)
			best = cost;
	}
	return best;
}

static void open_perf(struct perf_event_attr attr, pid_t pid, bool grouped, size_t pages)
{
	int fd;

	attr.size = sizeof(attr);
	attr.exclude_kernel = 1;
	fd = syscall(SYS_perf_event_open, &attr, pid, attr.sample_period ? 0 : -1,
		     grouped && nr_perf_fds ? perf_fds[0] : -1, 0);
	MUST(fd >= 0);
	if (pages) {
		perf_pages[nr_perf_fds] =
			mmap(NULL, pages * getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
		MUST(perf_pages[nr_perf_fds] != MAP_FAILED);
	}
	perf_fds[nr_perf_fds++] = fd;
}

static void close_perf(size_t pages)
{
	while (nr_perf_fds--) {
		if (pages)
			munmap(perf_pages[nr_perf_fds], pages * getpagesize());
		close(perf_fds[nr_perf_fds]);
	}
	nr_perf_fds = 0;
}

/* Cycles, instructions, branches and branch misses. */
static void open_four_perf(struct perf_event_attr attr, pid_t pid, bool grouped, size_t pages)
{
	static const int configs[] = { PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS,
				       PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
				       PERF_COUNT_HW_BRANCH_MISSES };

	for (int i = 0; i < NR_COUNTERS; i++) {
		attr.config = configs[i];
		open_perf(attr, pid, grouped, pages);
	}
}

static struct plan four_counters(unsigned int flags)
{
	return (struct plan){
		.events = { user_only(cycles()), user_only(instructions()), user_only(branches()),
			    user_only(raw_event(is_amd() ? 0xc3 : 0xc5)) },
		.nr_events = NR_COUNTERS,
		.target = PMUSTALL_TARGET_THREAD,
		.flags = flags,
	};
}

static void print_row(const char *work, struct cost perf, struct cost us, const char *target)
{
	printf("%-42s %7.0f %4.1f %9.0f %4.1f %6.3f  %s\n", work, perf.work, perf.msrs, us.work,
	       us.msrs, us.work / perf.work, target);
}

/* Runs the loop below exactly @depth return addresses. */
__attribute__((noinline, noclone)) static void descend(unsigned int depth)
{
	void *volatile *frame = __builtin_frame_address(0);
	void *caller = frame[0];

	if (depth == frames)
		frame[0] = (void *)-16L; /* ends the chain without a page fault in either walker */
	if (depth > 1)
		descend(depth - 1);
	else
		known_loop(20 * PERIOD / 2);
	__asm__ volatile("" ::: "memory");
	frame[0] = caller;
}

static int discard(const struct pmustall_record *record, void *data)
{
	return 0;
}

static void twenty_periods(void)
{
	descend(frames);
}

static struct cost nmi_meter(void)
{
	return (struct cost){ .work = model_tally(0, MODEL_NMI_INSTRUCTIONS),
			      .msrs = model_tally(0, MODEL_NMI_MSR_ACCESSES) };
}

/* From NMI entry to IRET on the model; on hardware, all that a sample adds to @plain. */
static struct cost sample_cost(struct cost plain)
{
	uint64_t nmis = model_tally(0, MODEL_NMIS);
	struct cost before = nmi_meter();
	struct cost cost = cost_of(twenty_periods, on_model() ? 4 : 1, 20);

	if (!on_model())
		return difference(cost, plain, 1);
	return difference(nmi_meter(), before, model_tally(0, MODEL_NMIS) - nmis);
}

/*
 * perf gets the fields that `perf record -c` asks for. With a clock of the user's choice, as ours
 * is, it takes an interrupt for each PEBS record, as it does at a frequency or with call chains.
 */
static struct cost perf_sample_cost(bool callchain, unsigned int precision, struct cost plain)
{
	struct perf_event_attr attr = {
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.sample_period = PERIOD,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       (callchain ? PERF_SAMPLE_CALLCHAIN : 0),
		.sample_id_all = 1,
		.precise_ip = precision,
		.use_clockid = !!precision,
		.clockid = precision ? CLOCK_MONOTONIC : 0,
	};
	struct cost cost;

	open_perf(attr, 0, false, 1 + RING_PAGES);
	cost = sample_cost(plain);
	close_perf(1 + RING_PAGES);
	return cost;
}

static void compare_samples(const char *work, unsigned int depth, unsigned int precision,
			    const char *target)
{
	struct plan plan =
		thread_plan(precisely(precision, every(PERIOD, user_only(instructions()))));
	struct cost plain, perf;

	frames = depth ? depth : 1;
	plain = on_model() ? (struct cost){ 0 } : cost_of(twenty_periods, 1, 20);
	perf = perf_sample_cost(depth, precision, plain);
	plan.flags = depth ? PMUSTALL_CONFIG_CALLCHAIN : 0;
	plan.ring_bytes = RING_PAGES * getpagesize();
	ours = measure(&plan);
	print_row(work, perf, sample_cost(plain), target);
	MUST(pmustall_drain(ours, discard, NULL) == 0 && total(ours, 0).lost == 0);
	pmustall_close(ours);
}

static void compare_floor(const char *module)
{
	struct cost plain, perf;

	frames = 1;
	plain = cost_of(twenty_periods, 1, 20);
	perf = perf_sample_cost(false, 0, plain);
	MUST(run_command("insmod", module).status == 0);
	print_row("  the floor: a handler that only reloads", perf, sample_cost(plain), "");
	MUST(run_command("rmmod", "floor").status == 0);
}

static void round_trip(void)
{
	char byte = 0;

	MUST(write(ping[1], &byte, 1) == 1 && read(pong[0], &byte, 1) == 1);
}

/* Half a round trip through two pipes to a child, which @attach may measure first. */
static struct cost switch_cost(void (*attach)(pid_t child))
{
	struct cost cost;
	pid_t child;
	char byte;

	MUST(pipe(ping) == 0 && pipe(pong) == 0);
	child = fork();
	if (!child) {
		close(ping[1]);
		while (read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1)
			continue;
		_exit(0);
	}
	if (attach)
		attach(child);
	cost = cost_of(round_trip, 20, 2);
	for (int i = 0; i < 2; i++)
		MUST(close(ping[i]) == 0 && close(pong[i]) == 0);
	MUST(waitpid(child, NULL, 0) == child);
	return cost;
}

static void compare_switches(const char *work, bool inherit, const char *target)
{
	struct plan plan = four_counters(inherit ? 0 : PMUSTALL_CONFIG_NO_INHERIT);
	struct cost plain = switch_cost(NULL), perf, us;

	open_four_perf((struct perf_event_attr){ .inherit = inherit }, 0, false, 0);
	perf = difference(switch_cost(NULL), plain, 1);
	close_perf(0);
	ours = measure(&plan);
	us = difference(switch_cost(NULL), plain, 1);
	pmustall_close(ours);
	print_row(work, perf, us, target);
	if (us.msr_writes)
		printf("  pmustall wrote %.1f registers\n", us.msr_writes);
}

static void attach_perf(pid_t child)
{
	open_four_perf((struct perf_event_attr){ 0 }, child, false, 0);
}

static void attach_same(pid_t child)
{
	struct plan plan = four_counters(PMUSTALL_CONFIG_NO_INHERIT);

	plan.pid = child;
	partners = measure(&plan);
}

/* No counter can stay as the other task's measurement has set it. */
static void attach_different(pid_t child)
{
	struct plan plan = four_counters(PMUSTALL_CONFIG_NO_INHERIT);

	for (int i = 0; i < NR_COUNTERS; i++)
		plan.events[i].flags = 0;
	plan.pid = child;
	partners = measure(&plan);
}

static void compare_two_measured(const char *work, void (*attach)(pid_t child))
{
	struct plan plan = four_counters(PMUSTALL_CONFIG_NO_INHERIT);
	struct cost plain = switch_cost(NULL), perf;

	attach_perf(0);
	perf = difference(switch_cost(attach_perf), plain, 1);
	close_perf(0);
	ours = measure(&plan);
	print_row(work, perf, difference(switch_cost(attach), plain, 1), "0.50");
	pmustall_close(ours);
	pmustall_close(partners);
}

static void perf_read(void)
{
	uint64_t values[3 + NR_COUNTERS];

	MUST(read(perf_fds[0], values, sizeof(values)) == sizeof(values));
}

static void our_read(void)
{
	struct pmustall_count counts[NR_COUNTERS];

	MUST(!pmustall_read_counts(ours, PMUSTALL_ALL_CPUS, counts, NR_COUNTERS, sizeof(*counts)));
}

static void empty_ioctl(void)
{
	ioctl(pmustall_fd(ours), _IO(PMUSTALL_IOC_TYPE, 0));
}

static void compare_reads(void)
{
	struct plan plan = four_counters(0);
	struct perf_event_attr attr = { .read_format = PERF_FORMAT_GROUP |
						       PERF_FORMAT_TOTAL_TIME_ENABLED |
						       PERF_FORMAT_TOTAL_TIME_RUNNING };
	struct cost perf;

	open_four_perf(attr, 0, true, 0);
	perf = cost_of(perf_read, 20, 1);
	close_perf(0);
	ours = measure(&plan);
	print_row("Reading four counters by system call", perf, cost_of(our_read, 20, 1), "0.50");
	print_row("  the floor: an empty ioctl", perf, cost_of(empty_ioctl, 20, 1), "");
	pmustall_close(ours);
}

/* As perf_event_open(2) describes it, leaving out the times. */
static void perf_mapped_read(void)
{
	static volatile uint64_t values[NR_COUNTERS];

	for (int i = 0; i < NR_COUNTERS; i++) {
		const volatile struct perf_event_mmap_page *page = perf_pages[i];
		uint32_t sequence;
		int64_t count;

		do {
			uint32_t index;

			sequence = page->lock;
			index = page->index;
			count = page->offset;
			if (page->cap_user_rdpmc && index) {
				int unused = 64 - page->pmc_width;

				count += (int64_t)((uint64_t)read_counter(index - 1) << unused) >>
					 unused;
			}
		} while (page->lock != sequence);
		values[i] = count;
	}
	(void)values[0];
}

static void our_mapped_read(void)
{
	uint64_t values[NR_COUNTERS];

	pmustall_self_read(ours, values);
}

static void compare_mapped_reads(void)
{
	struct plan plan = four_counters(0);
	struct cost perf;

	if (read_setting(RDPMC_SETTING) != 2) {
		puts("Reading four counters by RDPMC: skipped; write 2 to " RDPMC_SETTING);
		return;
	}
	open_four_perf((struct perf_event_attr){ 0 }, 0, true, 1);
	perf = cost_of(perf_mapped_read, 200, 1);
	close_perf(1);
	MUST(!pmustall_self_open(&ours, plan.events, NR_COUNTERS, sizeof(*plan.events)));
	MUST(pmustall_self_uses_rdpmc(ours));
	print_row("Reading four counters by RDPMC", perf, cost_of(our_mapped_read, 200, 1),
		  "1.00, and 120");
	pmustall_close(ours);
}

/* The fair scheduler's path varies from run to run by more than anything we could add. */
static struct cost steady_switch_cost(void)
{
	struct cost cost;

	MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }) == 0);
	cost = switch_cost(NULL);
	MUST(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 }) == 0);
	return cost;
}

static void compare_loaded(void)
{
	struct cost loaded, unloaded;

	/* perf takes its own hooks out of the scheduler a second after its last event. */
	sleep_ms(2000);
	loaded = steady_switch_cost();
	if (!module_path() || unload_module()) {
		puts("Loaded and not measuring: skipped; set PMUSTALL_KO to the module's path");
		return;
	}
	unloaded = steady_switch_cost();
	MUST(load_module() == 0);
	printf("A pipe write, read and context switch: %.0f loaded and not measuring, %.0f unloaded\n",
	       loaded.work, unloaded.work);
}

static int sleep_for_ever(void *unused)
{
	for (;;)
		syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
	return 0;
}

static unsigned int *crowd_size;

/* Creates up to @nr threads, while memory lasts. They need too little stack for pthreads'. */
static void crowd_job(unsigned long nr)
{
	const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
	char *stack = shared_memory(nr * CROWD_STACK);
	struct sysinfo memory;

	worker_pause();
	for (*crowd_size = 0; *crowd_size < nr; ++*crowd_size) {
		stack += CROWD_STACK;
		if (sysinfo(&memory) || memory.freeram < memory.totalram / 16 ||
		    clone(sleep_for_ever, stack, flags, NULL) < 0)
			break;
	}
	worker_pause();
}

/*
 * The threads come after the start, which therefore cannot make room for them. With the clock
 * in place of counters, the emulator can create them at full speed.
 */
static double switch_beside_crowd(unsigned long nr)
{
	struct plan plan = thread_plan(clock_event());
	double work;
	int status;

	plan.target = PMUSTALL_TARGET_PROCESS;
	plan.pids[plan.nr_pids++] = worker_create(crowd_job, nr);
	plan.pids[plan.nr_pids++] = getpid();
	ours = measure(&plan);
	model_force_tracing(false);
	worker_release(plan.pids[0]);
	MUST(waitpid(plan.pids[0], &status, WUNTRACED) > 0 && WIFSTOPPED(status));
	model_force_tracing(true);
	work = steady_switch_cost().work;
	pmustall_close(ours);
	/* The kernel's own part changes with what the crowd has done to its memory. */
	work -= steady_switch_cost().work;
	model_force_tracing(false);
	worker_kill(plan.pids[0]);
	return work;
}

static void compare_crowds(void)
{
	double few, many;

	crowd_size = shared_memory(sizeof(*crowd_size));
	few = switch_beside_crowd(10);
	many = switch_beside_crowd(BIG_CROWD);
	printf("The clock, added to a context switch: %.0f with 10 followed threads, %.0f with %u\n",
	       few, many, *crowd_size);
}

int main(int argc, char **argv)
{
	if (!is_intel() && !is_amd())
		errx(EXIT_FAILURE, "this benchmark needs the counters of an x86 CPU");
	if (read_setting(WATCHDOG_SETTING) == 1)
		errx(EXIT_FAILURE, "the NMI watchdog is on; write 0 to " WATCHDOG_SETTING);
	setlinebuf(stdout);
	pin(0);
	model_force_tracing(true);
	if (on_model())
		printf("\nEmulated %s: retired instructions, not hardware cycles\n",
		       model_profile());
	else
		puts("\nCycles of the time-stamp counter; register accesses are not counted");
	printf("%-42s %7s %4s %9s %4s %6s  %s\n", "", "perf", "MSRs", "pmustall", "MSRs", "ratio",
	       "target");
	compare_samples("A sample", 0, 0, "0.40, 4 MSRs");
	if (argc > 1)
		compare_floor(argv[1]);
	compare_samples("A sample with 2 frames", 2, 0, "0.45");
	compare_samples("A sample with 10 frames", 10, 0, "0.45");
	if (has_feature(PMUSTALL_FEATURE_PRECISE))
		compare_samples("A precise sample", 0, 2, "0.50");
	compare_switches("Four counters, added to a context switch", true, "0.30, no write");
	compare_switches("  to or from a task that is not measured", false, "");
	compare_two_measured("  between two measurements", attach_same);
	compare_two_measured("  between two with different events", attach_different);
	compare_reads();
	compare_mapped_reads();
	compare_loaded();
	compare_crowds();
	return 0;
}
