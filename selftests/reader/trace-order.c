// SPDX-License-Identifier: GPL-2.0
/* What is written comes back: whole, in time order, and in bounded memory. */
#include <fcntl.h>
#include <sys/resource.h>

#include "kselftest_harness.h"
#include "require.h"
#include "scratch.h"
#include "specimen.h"
#include "trace/reader.h"
#include "util/alloc.h"

#define CPUS 4
#define MAX_FRAMES 300

struct chained_sample {
	struct pmustall_sample sample;
	struct pmustall_section chain;
	uint64_t frames[MAX_FRAMES];
};

/* All but the CPU and the time follows from the number, so that a reader can check it. */
static void make_sample(struct chained_sample *to, uint32_t number, uint32_t cpu, uint64_t time)
{
	unsigned short seed[3] = { number, number >> 16, 1 };
	size_t nr = nrand48(seed) % (number % 50 ? 12 : MAX_FRAMES);
	size_t size = nr ? offsetof(struct chained_sample, frames[nr]) : sizeof(to->sample);

	to->sample = (struct pmustall_sample){
		.header = { PMUSTALL_RECORD_SAMPLE, size, cpu, time },
		.ip = (uint64_t)nrand48(seed) << 33 | nrand48(seed),
		.period = number,
		.overshoot = nrand48(seed) % 100,
		.event = nrand48(seed) % 2,
	};
	to->chain = (struct pmustall_section){ PMUSTALL_SECTION_CALLCHAIN, 8 + 8 * nr, nr, nr / 2 };
	for (size_t i = 0; i < nr; i++)
		to->frames[i] = nrand48(seed);
}

/* Drains the CPUs in turn as the recorder does, each some way behind or ahead of the others. */
static uint32_t write_random_trace(const char *path, long seed)
{
	struct trace_writer *writer = specimen_begin(path);
	uint64_t clocks[CPUS] = { 0 };
	struct chained_sample made;
	uint32_t nr = 0;

	srand48(seed);
	for (long rounds = lrand48() % 30; rounds; rounds--) {
		uint64_t oldest = UINT64_MAX;

		for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
			for (long left = lrand48() % (lrand48() % 8 ? 20 : 3000); left; left--) {
				clocks[cpu] += lrand48() % 3;
				make_sample(&made, nr++, cpu, clocks[cpu]);
				trace_write(writer, &made.sample.header);
			}
			oldest = clocks[cpu] < oldest ? clocks[cpu] : oldest;
			if (lrand48() % 4 == 0)
				trace_flush(writer);
		}
		if (lrand48() % 4)
			trace_write_round(writer, oldest);
	}
	specimen_end(writer);
	return nr;
}

/* The number of samples if each is intact and follows the last in time, and else in number. */
static long count_ordered_samples(struct trace_reader *reader)
{
	const struct pmustall_record *record;
	uint64_t last_time = 0, last_number = 0;
	struct chained_sample made;
	struct error error;
	long nr = 0;
	int result;

	while ((result = trace_next(reader, &record, &error)) > 0) {
		uint64_t number = ((const struct pmustall_sample *)record)->period;

		make_sample(&made, number, record->cpu, record->time);
		if (memcmp(&made, record, record->size) || record->time < last_time ||
		    (nr && record->time == last_time && number <= last_number))
			return -1;
		last_time = record->time;
		last_number = number;
		nr++;
	}
	return result || trace_warning(reader) ? -1 : nr;
}

FIXTURE(seeded)
{
	const char *path;
};

FIXTURE_SETUP(seeded)
{
	self->path = scratch_path("random");
}

FIXTURE_TEARDOWN(seeded)
{
}

TEST_F_TIMEOUT(seeded, traces_come_back_sorted, 300)
{
	const char *path = self->path;
	struct error error;

	for (long seed = 1; seed <= (getenv("PMUSTALL_LONG") ? 1000 : 60); seed++) {
		long nr = write_random_trace(path, seed);
		struct trace_reader *reader =
			trace_open(path, seed % 2 ? TRACE_SYMBOLS_FIRST : 0, &error);

		ASSERT_NE(NULL, reader);
		ASSERT_EQ(nr, count_ordered_samples(reader)) TH_LOG("seed %ld", seed);
		trace_rewind(reader);
		ASSERT_EQ(nr, count_ordered_samples(reader)) TH_LOG("seed %ld, rewound", seed);
		trace_close(reader);
	}
}

TEST(a_pipe_reads_like_a_file)
{
	const char *path = scratch_path("random");
	long nr = write_random_trace(path, 7);
	struct error error;

	ASSERT_GT(nr, 1000);
	for (unsigned int flags = 0; flags <= TRACE_SYMBOLS_FIRST; flags++) {
		FILE *cat = popen(xasprintf("cat %s", path), "r");
		struct trace_reader *reader =
			trace_open_fd(dup(fileno(cat)), "pipe", flags, &error);

		ASSERT_NE(NULL, reader);
		EXPECT_EQ(nr, count_ordered_samples(reader));
		trace_close(reader);
		EXPECT_EQ(0, pclose(cat));
	}
}

#ifdef __SANITIZE_ADDRESS__
#define REQUIRE_OWN_MEMORY() REQUIRE(false, "ASan's memory hides the reader's")
#else
#define REQUIRE_OWN_MEMORY()
#endif

static long peak_megabytes(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss / 1024;
}

/* Writes 224 MB of samples and reads them back. Returns how many came. */
static long read_large_trace(bool with_rounds, bool backwards)
{
	const char *path = scratch_path("large");
	struct trace_writer *writer = specimen_begin(path);
	struct pmustall_sample sample = { .header = { PMUSTALL_RECORD_SAMPLE, sizeof(sample) } };
	const struct pmustall_record *record;
	struct trace_reader *reader;
	struct error error;
	long nr = 0;

	for (long i = 0; i < 4000000; i++) {
		sample.header.time = backwards ? 5000000 - i : i;
		trace_write(writer, &sample.header);
		if (with_rounds && i % 1000 == 0)
			trace_write_round(writer, i);
	}
	specimen_end(writer);
	reader = allocated(trace_open(path, 0, &error));
	while (trace_next(reader, &record, &error) > 0)
		nr++;
	trace_close(reader);
	return nr;
}

TEST(rounds_keep_memory_small)
{
	REQUIRE_OWN_MEMORY();
	EXPECT_EQ(4000000, read_large_trace(true, false));
	EXPECT_LT(peak_megabytes(), 16);
}

TEST(memory_is_bounded_without_rounds)
{
	REQUIRE_OWN_MEMORY();
	EXPECT_EQ(4000000, read_large_trace(false, false));
	EXPECT_EQ(4000000, read_large_trace(false, true));
	EXPECT_LT(peak_megabytes(), 96);
}

TEST(symbols_and_copies_can_come_first)
{
	struct error error;
	struct trace_reader *reader = trace_open(specimen_trace("t"), TRACE_SYMBOLS_FIRST, &error);
	const struct pmustall_record *record;
	int symbols = 0;

	ASSERT_NE(NULL, reader);
	ASSERT_EQ(1, trace_next(reader, &record, &error));
	EXPECT_EQ(TRACE_RECORD_SYMBOL, record->type);
	ASSERT_EQ(1, trace_next(reader, &record, &error));
	EXPECT_EQ(TRACE_RECORD_MAP, record->type);
	ASSERT_EQ(1, trace_next(reader, &record, &error));
	EXPECT_STREQ(SPECIMEN_COPY,
		     read_whole_fd(trace_open_copy(reader, SPECIMEN_COPY_OBJECT), NULL));
	EXPECT_EQ(-1, trace_open_copy(reader, SPECIMEN_COPY_OBJECT + 1));
	while (trace_next(reader, &record, &error) > 0)
		symbols += record->type == TRACE_RECORD_SYMBOL;
	EXPECT_EQ(0, symbols);
	EXPECT_EQ(1, trace_progress(reader) == 1);
}

TEST(a_copy_of_many_blocks_is_whole_or_absent)
{
	const char *path = scratch_path("copy");
	struct trace_writer *writer = specimen_begin(path);
	size_t size = 1000003, size_back;
	char *bytes = xcalloc(size, 1), *back;
	struct error error;

	for (size_t i = 0; i < size; i++)
		bytes[i] = (char)lrand48();
	trace_write_copy(writer, 5, bytes, size);
	trace_write_copy(writer, 6, bytes + 1, size - 1);
	specimen_end(writer);
	ASSERT_EQ(0, truncate(path, size * 3 / 2));

	back = read_whole_fd(trace_open_copy(trace_open(path, TRACE_SYMBOLS_FIRST, &error), 5),
			     &size_back);
	ASSERT_EQ(size, size_back);
	EXPECT_EQ(0, memcmp(bytes, back, size));
	EXPECT_EQ(-1, trace_open_copy(trace_open(path, TRACE_SYMBOLS_FIRST, &error), 6));
	free(bytes);
}

TEST_HARNESS_MAIN
