// SPDX-License-Identifier: GPL-2.0
/* Task targets at the kernel's seams: threads that the kernel makes, and the context switch. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/vhost.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/module-test.h"
#include "lib/run.h"

#define NR_READS 12
#define NR_KICKS 500
#define ROUND_TRIPS 1000

static void *map_ring(int ring, off_t offset)
{
	void *at = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, ring, offset);

	MUST(at != MAP_FAILED);
	return at;
}

/* A worker thread of io_uring does nearly all of this. */
static void uring_job(unsigned long nr_reads)
{
	static char bytes[1 << 16];
	struct io_uring_params params = {};
	int ring = (int)syscall(SYS_io_uring_setup, 64, &params);
	int random = open("/dev/urandom", O_RDONLY);
	char *queue = map_ring(ring, IORING_OFF_SQ_RING);
	struct io_uring_sqe *request = map_ring(ring, IORING_OFF_SQES);

	*request = (struct io_uring_sqe){
		.opcode = IORING_OP_READ,
		.flags = IOSQE_ASYNC,
		.fd = random,
		.addr = (uintptr_t)bytes,
		.len = sizeof(bytes),
	};
	worker_pause();
	for (unsigned int i = 1; i <= nr_reads; i++) {
		__atomic_store_n((unsigned int *)(queue + params.sq_off.tail), i, __ATOMIC_RELEASE);
		MUST(syscall(SYS_io_uring_enter, ring, 1, i, IORING_ENTER_GETEVENTS, NULL, 0) == 1);
	}
}

static void finish(const void *worker)
{
	worker_finish(*(const pid_t *)worker);
}

static int64_t count_by_perf(job_fn job, unsigned long turns)
{
	struct perf_event_attr attr = { .config = PERF_COUNT_HW_INSTRUCTIONS, .inherit = 1 };
	pid_t worker = worker_create(job, turns);

	return perf_count_of_task(attr, worker, finish, &worker);
}

TEST_F(pmu, the_threads_of_io_uring_count_as_in_perf)
{
	REQUIRE_INSTRUCTIONS();
	REQUIRE_ICOUNT();
	REQUIRE(perf_is_there(), "needs perf's driver for the PMU");
	REQUIRE(syscall(SYS_io_uring_setup, 0, NULL) < 0 && errno == EFAULT, "needs io_uring");
	struct plan plan = thread_plan(instructions());
	int64_t ours, perfs;

	plan.target = PMUSTALL_TARGET_PROCESS;
	ours = (int64_t)count_of_job(&plan, uring_job, NR_READS);
	snapshot_forget(&self->before);
	perfs = count_by_perf(uring_job, NR_READS);
	TH_LOG("%lld instructions, and %lld by perf", (long long)ours, (long long)perfs);
	EXPECT_NEAR(ours, perfs, perfs / 20);
}

/* The owner's worker thread wakes for each kick, and finds that the queue has no back end. */
static void kick_vhost(int vhost)
{
	struct vhost_vring_file kick = { .fd = eventfd(0, 0) };

	MUST(!ioctl(vhost, VHOST_SET_VRING_KICK, &kick));
	for (int i = 0; i < NR_KICKS; i++) {
		MUST(!eventfd_write(kick.fd, 1));
		usleep(50);
	}
}

TEST_F(pmu, the_worker_of_vhost_is_followed)
{
	REQUIRE_MODEL();
	REQUIRE(!run_command("modprobe", "vhost_net").status, "needs vhost_net");
	int vhost = open("/dev/vhost-net", O_RDWR);
	struct plan plan = thread_plan(every(5003, instructions()));
	struct pmustall *handle;
	struct records records;
	size_t in_worker = 0;
	struct stat tasks;

	plan.target = PMUSTALL_TARGET_PROCESS;
	plan.ring_bytes = 4 * BIG_RING;
	handle = measure(&plan);
	MUST(!ioctl(vhost, VHOST_SET_OWNER) && !stat("/proc/self/task", &tasks));
	/* A directory has two links, and one for each directory in it. */
	REQUIRE(tasks.st_nlink == 2 + 2, "needs workers that are threads, as from Linux 6.4 on");
	kick_vhost(vhost);
	records = stop_and_collect(handle);
	for (size_t i = 0; i < records.nr_samples; i++) {
		EXPECT_EQ(records.samples[i]->pid, getpid());
		in_worker += records.samples[i]->tid != getpid();
	}
	TH_LOG("%zu of %zu samples are the worker's", in_worker, records.nr_samples);
	EXPECT_GT(in_worker, records.nr_samples / 10);
}

static int ping[2], pong[2];

/* A return address that only the stranger has on its stack. */
static void **strangers_frame;

/* libc keeps no frame, so a chain skips this function, and goes on with its caller. */
__attribute__((noinline)) static void echo(void)
{
	char byte;

	*strangers_frame = __builtin_return_address(0);
	while (read(ping[0], &byte, 1) == 1)
		MUST(write(pong[1], &byte, 1) == 1);
	_exit(0);
}

static pid_t start_stranger(void)
{
	pid_t pid;

	strangers_frame = mmap(NULL, sizeof(void *), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(strangers_frame != MAP_FAILED && !pipe(ping) && !pipe(pong));
	pid = fork();
	MUST(pid >= 0);
	if (!pid) {
		close(ping[1]);
		echo();
	}
	return pid;
}

static bool has_strangers_frame(const struct pmustall_sample *sample)
{
	const struct pmustall_section *chain =
		pmustall_find_section(sample, PMUSTALL_SECTION_CALLCHAIN);
	const uint64_t *frames = (const void *)(chain + 1);

	for (unsigned int i = 0; i < chain->nr; i++)
		if (frames[i] == (uintptr_t)*strangers_frame)
			return true;
	return false;
}

TEST_F(pmu, no_sample_is_the_task_before)
{
	REQUIRE_MODEL();
	struct plan plan = thread_plan(every(5003, instructions()));
	pid_t stranger = start_stranger();
	size_t named = 0, framed = 0;
	struct pmustall *handle;
	struct records records;
	char byte = 0;

	plan.flags = PMUSTALL_CONFIG_CALLCHAIN;
	plan.max_stack = 32;
	plan.ring_bytes = 4 * BIG_RING;
	handle = measure(&plan);
	for (int i = 0; i < ROUND_TRIPS; i++) {
		MUST(write(ping[1], &byte, 1) == 1 && read(pong[0], &byte, 1) == 1);
		/* The task before is then the idle task. */
		if (i % 2)
			usleep(50);
	}
	records = stop_and_collect(handle);
	close(ping[1]);
	worker_wait(stranger);
	ASSERT_GT(records.nr_samples, 300);
	for (size_t i = 0; i < records.nr_samples; i++) {
		named += records.samples[i]->tid != getpid() || records.samples[i]->pid != getpid();
		framed += has_strangers_frame(records.samples[i]);
	}
	EXPECT_EQ(named, 0);
	EXPECT_EQ(framed, 0);
	EXPECT_EQ(nr_in_context(&records, PMUSTALL_CONTEXT_IDLE_LOOP), 0);
}

TEST_HARNESS_MAIN
