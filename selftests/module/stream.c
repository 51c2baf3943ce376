// SPDX-License-Identifier: GPL-2.0
/* read() on the device: a self-describing byte stream of the same records. */
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/time.h>

#include "lib/module-test.h"
#include "lib/scratch.h"

#define PERIOD 50021
#define TURNS 2000000

static union {
	struct pmustall_stream_header header;
	char bytes[BIG_RING];
} stream __attribute__((aligned(8)));

/* The library would map the rings. */
static struct pmustall *measure_unmapped(const struct plan *plan)
{
	struct pmustall_config config = plan_config(plan);
	struct pmustall *handle = open_device();

	MUST(!ioctl(pmustall_fd(handle), PMUSTALL_IOC_CONFIGURE, &config));
	start(handle);
	return handle;
}

/* Reads to the end, in pieces of many sizes that cut records anywhere. */
static size_t read_stream(struct pmustall *handle)
{
	static const size_t pieces[] = { 1, 7, 4096, 13, 56, 3, 1000 };
	size_t size = 0;

	for (size_t i = 0;; i++) {
		size_t piece = pieces[i % ARRAY_SIZE(pieces)];
		ssize_t got;

		MUST(size + piece <= sizeof(stream));
		got = read(pmustall_fd(handle), stream.bytes + size, piece);
		MUST(got >= 0 && (size_t)got <= piece);
		if (!got)
			return size;
		size += got;
	}
}

static struct records parse_stream(size_t size)
{
	size_t at = stream.header.size;
	struct records records = {};

	while (at < size) {
		const struct pmustall_record *record = (const void *)(stream.bytes + at);

		records_add(&records, record);
		at += record->size;
	}
	MUST(at == size);
	return records;
}

TEST_F(pmu, the_stream_describes_itself_and_ends_with_the_target)
{
	REQUIRE_COUNTERS();
	const struct pmustall_stream_header *header = &stream.header;
	struct plan plan = thread_plan(every(PERIOD, user_work()));
	struct pmustall *handle;

	const ElfW(Ehdr) *program = (const void *)read_whole_file("/proc/self/exe", NULL);
	struct records records;

	plan.events[plan.nr_events++] = user_only(cycles());
	plan.pid = worker_create(spin_job, TURNS);
	handle = measure_unmapped(&plan);
	worker_release(plan.pid);
	records = parse_stream(read_stream(handle));
	worker_wait(plan.pid);

	EXPECT_STREQ(header->magic, PMUSTALL_STREAM_MAGIC);
	EXPECT_EQ(header->abi_version, PMUSTALL_ABI_VERSION);
	EXPECT_EQ(header->machine, program->e_machine);
	EXPECT_EQ(header->backend, machine()->backend);
	EXPECT_EQ(header->nr_cpus, machine()->nr_cpus);
	EXPECT_EQ(header->target, plan.target);
	ASSERT_EQ(header->nr_events, 2);
	ASSERT_GT(records.nr_samples, 10);
	for (unsigned int i = 0; i < 2; i++) {
		const struct pmustall_event_record *record = (const void *)records.all[i];

		ASSERT_EQ(record->header.type, PMUSTALL_RECORD_EVENT);
		EXPECT_EQ(record->index, i);
		EXPECT_EQ(record->reserved, 0);
		EXPECT_EQ(memcmp(&record->event, &plan.events[i], sizeof(record->event)), 0);
	}
	EXPECT_EQ(records.nr_samples, total(handle, 0).samples);
}

/* Rings on several CPUs, too small for their samples: no record may be cut by another's bytes. */
TEST_F(pmu, the_stream_accounts_for_every_cpu_and_every_loss)
{
	REQUIRE_COUNTERS();
	struct plan plan = thread_plan(every(PERIOD / 2, user_work()));
	struct pmustall *handle;
	struct records records;

	plan.ring_bytes = getpagesize();
	handle = measure_unmapped(&plan);
	for (unsigned int cpu = 0; cpu < nr_online() && cpu < 4; cpu++) {
		pin(cpu);
		while (!count_on(handle, (int)cpu, 0).lost)
			spin(TURNS / 10);
	}
	stop(handle);
	records = parse_stream(read_stream(handle));
	EXPECT_GT(records.lost, 0);
	EXPECT_EQ(records.nr_samples + records.lost, total(handle, 0).samples);
}

static void ignore(int signal)
{
}

TEST_F(pmu, an_empty_stream_blocks_unless_told_not_to)
{
	REQUIRE_COUNTERS();
	struct plan plan = thread_plan(every(1000000000, user_work()));
	struct itimerval soon = { .it_value.tv_usec = 20000, .it_interval.tv_usec = 20000 };
	struct sigaction action = { .sa_handler = ignore };
	int fd = pmustall_fd(measure_unmapped(&plan));

	MUST(!sigaction(SIGALRM, &action, NULL) && !setitimer(ITIMER_REAL, &soon, NULL));
	while (read(fd, stream.bytes, sizeof(stream)) > 0)
		;
	EXPECT_EQ(errno, EINTR);
	MUST(!fcntl(fd, F_SETFL, O_NONBLOCK));
	EXPECT_EQ(read(fd, stream.bytes, sizeof(stream)), -1);
	EXPECT_EQ(errno, EAGAIN);
}

TEST_F(pmu, a_bad_buffer_loses_nothing)
{
	REQUIRE_COUNTERS();
	struct plan plan = thread_plan(every(PERIOD, user_work()));
	struct pmustall *handle = measure_unmapped(&plan);
	void *closed = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	spin(TURNS / 4);
	stop(handle);
	EXPECT_EQ(read(pmustall_fd(handle), closed, 1000), -1);
	EXPECT_EQ(errno, EFAULT);
	EXPECT_EQ(parse_stream(read_stream(handle)).nr_samples, total(handle, 0).samples);
}

TEST_F(pmu, reading_and_mapping_exclude_each_other)
{
	REQUIRE_COUNTERS();
	struct plan plan = thread_plan(every(PERIOD, user_work()));
	struct pmustall_layout layout = { .size = sizeof(layout) };
	int fd = pmustall_fd(configure(&plan));

	EXPECT_EQ(read(fd, stream.bytes, 8), -1);
	EXPECT_EQ(errno, EBUSY);

	fd = pmustall_fd(measure_unmapped(&plan));
	EXPECT_EQ(read(fd, stream.bytes, 8), 8);
	MUST(!ioctl(fd, PMUSTALL_IOC_LAYOUT, &layout));
	EXPECT_EQ(mmap(NULL, layout.data_bytes, PROT_READ, MAP_SHARED, fd,
		       (off_t)layout.data_offset),
		  MAP_FAILED);
	EXPECT_EQ(errno, EBUSY);
}

TEST_HARNESS_MAIN
