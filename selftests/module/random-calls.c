// SPDX-License-Identifier: GPL-2.0
/*
 * Seeded random sequences of calls with damaged arguments, each on several files, from two
 * processes at once; and scribbles on a running ring's control page. Run this on a debug kernel.
 * $RANDOM_RUNS and $TEST_SEED change the run; sequence n has the seed $TEST_SEED + n.
 * The sequences end early after $STRESS_SECONDS.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "lib/chance.h"
#include "lib/module-test.h"
#include "lib/targets.h"

#define AREA_SIZE (PMUSTALL_EVENT_LIMIT * (int)sizeof(struct pmustall_event))
#define MOST_FILES 3
/* Giving the counters back takes grace periods, so only some sequences may start. */
#define STARTS_ONE_IN 40

/* Each area ends at a page that faults, so a damaged size cannot reach the test's own data. */
static char *argument_area, *array_area;

/* Each process has its own. */
static struct tally {
	unsigned long sequences;
	unsigned long calls;
	unsigned long configured;
	unsigned long started;
} * tally;

static pid_t processes[2];

static void *guarded_area(void)
{
	size_t size = 2 * (size_t)getpagesize() + AREA_SIZE;
	char *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *guard = area + (size & -(size_t)getpagesize()) - getpagesize();

	MUST(area != MAP_FAILED && !mprotect(guard, getpagesize(), PROT_NONE));
	return guard - AREA_SIZE;
}

static uint32_t odd_word(uint32_t old)
{
	static const uint32_t edges[] = { 0, 1, 7, 8, 63, 64, 65, 4096, INT32_MAX, 1U << 31, -1U };

	switch (below(4)) {
	case 0:
		return old ^ 1U << below(32);
	case 1:
		return old + below(17) - 8;
	case 2:
		return any_number();
	default:
		return edges[below(ARRAY_SIZE(edges))];
	}
}

static void damage(void *memory, size_t size)
{
	uint32_t *words = memory;

	while (one_in(3)) {
		uint32_t *word = &words[below(size / sizeof(*words))];

		*word = odd_word(*word);
	}
}

/* Mostly @good. A random pointer might be one into this program, so the bad ones are chosen. */
static uint64_t any_pointer(const char *good)
{
	const uint64_t bad[] = { 0, 8, (uintptr_t)good + AREA_SIZE - 4, 1ULL << 63, -4096ULL };

	return one_in(24) ? bad[below(ARRAY_SIZE(bad))] : (uintptr_t)good;
}

static void *fresh_argument(uint32_t size)
{
	memset(argument_area, 0, 256);
	*(uint32_t *)argument_area = size;
	return argument_area;
}

static bool call(int fd, unsigned long request)
{
	tally->calls++;
	return !ioctl(fd, request, (uintptr_t)any_pointer(argument_area));
}

static void call_configure(int fd)
{
	struct pmustall_config *config = fresh_argument(0);
	struct plan plan = any_targets_plan(processes, ARRAY_SIZE(processes));
	size_t size = plan.nr_events * sizeof(*plan.events);

	*config = plan_config(&plan);
	damage(memcpy(array_area, plan.events, size), size);
	damage(config, sizeof(*config));
	config->events = any_pointer(array_area);
	config->cpus = config->cpus ? any_pointer((char *)&plan.cpus) : 0;
	config->pids = config->pids ? any_pointer((char *)plan.pids) : 0;
	/* Big rings only cost time; the limit on them has a test of its own. */
	if (config->ring_bytes > BIG_RING && config->ring_bytes <= machine()->max_ring_bytes)
		config->ring_bytes = BIG_RING;
	tally->configured += call(fd, PMUSTALL_IOC_CONFIGURE);
	close_cgroup_of(&plan);
}

static void call_read(int fd)
{
	struct pmustall_read *request = fresh_argument(sizeof(*request));

	request->cpu = (int)below(machine()->nr_cpus + 1) - 1;
	request->nr_counts = 1 + below(2);
	request->count_size = sizeof(struct pmustall_count);
	damage(request, sizeof(*request));
	request->counts = any_pointer(array_area);
	call(fd, PMUSTALL_IOC_READ);
}

static bool call_plain(int fd, unsigned long request, uint32_t size)
{
	damage(fresh_argument(size), size);
	return call(fd, request);
}

static void scribble(uint32_t *page, const struct pmustall_layout *layout)
{
	uint32_t *head = page + layout->head_offset / sizeof(*page);
	uint32_t *tail = page + layout->tail_offset / sizeof(*page);

	if (one_in(2))
		*tail = one_in(2) ? *head : odd_word(*head - below(2) * layout->data_bytes);
	else if (one_in(2))
		*head = odd_word(*head);
	else
		page[below(getpagesize() / sizeof(*page))] = any_number();
}

static void map_something(int fd)
{
	struct pmustall_layout layout = { .size = sizeof(layout),
					  .cpu = below(machine()->nr_cpus) };
	size_t size = (size_t)getpagesize() * (one_in(2) ? 1 : 1 + below(17));
	int protection = one_in(2) ? PROT_READ : PROT_READ | PROT_WRITE;
	uint64_t offset;
	uint32_t *pages;

	ioctl(fd, PMUSTALL_IOC_LAYOUT, &layout);
	offset = one_in(2) ? layout.control_offset : layout.data_offset;
	if (one_in(4))
		offset = layout.self_offset + (uint64_t)getpagesize() * odd_word(0);
	pages = mmap(NULL, size, protection, one_in(16) ? MAP_PRIVATE : MAP_SHARED, fd,
		     (off_t)offset);
	if (pages == MAP_FAILED)
		return;
	/* Whatever maps must be there to its last byte. */
	__atomic_load_n(pages + size / sizeof(*pages) - 1, __ATOMIC_RELAXED);
	if (protection & PROT_WRITE)
		scribble(pages, &layout);
	munmap(pages, size);
}

static void any_call(int fd)
{
	struct pollfd watch = { .fd = fd, .events = POLLIN };

	switch (below(10)) {
	case 0:
		call_configure(fd);
		break;
	case 1:
		call_plain(fd, one_in(2) ? PMUSTALL_IOC_INFO : PMUSTALL_IOC_SYMBOL,
			   sizeof(struct pmustall_info));
		break;
	case 2:
		call_plain(fd, PMUSTALL_IOC_CPU_INFO, sizeof(struct pmustall_cpu_info));
		break;
	case 3:
		call_plain(fd, PMUSTALL_IOC_LAYOUT, sizeof(struct pmustall_layout));
		break;
	case 4:
		ioctl(fd, one_in(2) ? PMUSTALL_IOC_STOP : _IO(PMUSTALL_IOC_TYPE, below(0x40)), 0);
		break;
	case 5:
		MUST(poll(&watch, 1, 0) >= 0);
		break;
	case 6:
		MUST(read(fd, array_area, below(2 * AREA_SIZE)) <= AREA_SIZE);
		break;
	case 7:
		map_something(fd);
		break;
	default:
		call_read(fd);
	}
}

static void call_start(int fd)
{
	struct pmustall_start *request = fresh_argument(sizeof(*request));

	request->flags = one_in(2) ? PMUSTALL_START_PAUSE_WATCHDOG : 0;
	damage(request, sizeof(*request));
	tally->started += call(fd, PMUSTALL_IOC_START);
	spin(1 + below(20000));
}

static void run_sequence(void)
{
	bool may_start = one_in(STARTS_ONE_IN);
	unsigned int nr = may_start ? 1 + below(MOST_FILES) : 1;
	int fds[MOST_FILES];

	for (unsigned int i = 0; i < nr; i++) {
		fds[i] = open(PMUSTALL_DEVICE, O_RDWR | O_NONBLOCK | O_CLOEXEC);
		MUST(fds[i] >= 0);
		if (!one_in(8))
			call_configure(fds[i]);
	}
	for (unsigned int calls = 1 + below(may_start ? 24 * nr : 6); calls; calls--) {
		if (may_start && one_in(3))
			call_start(fds[below(nr)]);
		if (may_start && one_in(8))
			disturb_cgroups(processes[below(ARRAY_SIZE(processes))]);
		any_call(fds[below(nr)]);
	}
	while (nr--)
		close(fds[nr]);
}

static unsigned long nr_runs(void)
{
	return number_from_environment("RANDOM_RUNS", 400);
}

static void every_other_sequence(unsigned long first)
{
	uint64_t end =
		now_ns() + 1000 * NS_PER_MS * number_from_environment("STRESS_SECONDS", 86400);

	tally += first;
	processes[first] = getpid();
	if (first)
		worker_pause();
	for (unsigned long run = first; run < nr_runs() && now_ns() < end; run += 2) {
		chance_seed(test_seed() + run);
		run_sequence();
		tally->sequences++;
	}
}

TEST_F_TIMEOUT(pmu, random_sequences, 86400)
{
	argument_area = guarded_area();
	array_area = guarded_area();
	tally = shared_memory(2 * sizeof(*tally));
	targets_init();
	unpin();
	processes[0] = getpid();
	processes[1] = worker_create(every_other_sequence, 1);
	worker_release(processes[1]);
	every_other_sequence(0);
	worker_wait(processes[1]);
	for (int i = 0; i < 2; i++) {
		TH_LOG("%lu sequences with %lu ioctls: %lu configured, %lu started",
		       tally[i].sequences, tally[i].calls, tally[i].configured, tally[i].started);
		EXPECT_GT(tally[i].configured, tally[i].sequences / 10);
	}
	EXPECT_GT(tally[0].started + tally[1].started, 0);
}

TEST_F_TIMEOUT(pmu, scribbles_on_a_running_ring, 86400)
{
	struct plan plan = thread_plan(has_feature(PMUSTALL_FEATURE_COUNTERS) ?
					       every(4001, user_work()) :
					       every(50000, clock_event()));
	struct pmustall_layout layout = { .size = sizeof(layout) };
	struct pmustall_count count;
	struct pmustall *handle;
	uint32_t *page;

	plan.ring_bytes = getpagesize();
	plan.flags = PMUSTALL_CONFIG_CALLCHAIN;
	handle = measure(&plan);
	MUST(!ioctl(pmustall_fd(handle), PMUSTALL_IOC_LAYOUT, &layout));
	page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, pmustall_fd(handle),
		    (off_t)layout.control_offset);
	MUST(page != MAP_FAILED);
	for (unsigned long run = 0; run < nr_runs(); run++) {
		scribble(page, &layout);
		nest(below(12), 1 + below(4000));
		if (one_in(16))
			MUST(pmustall_wait(handle, 0) >= 0);
	}
	stop(handle);
	count = total(handle, 0);
	TH_LOG("%lu scribbles: %llu samples, %llu lost", nr_runs(), count.samples, count.lost);
	EXPECT_WITHIN(count.lost, 0, count.samples - 1);
	EXPECT_EQ(count.flags, 0);
}

TEST_HARNESS_MAIN
