// SPDX-License-Identifier: GPL-2.0
/* SAMPLES blocks: whatever goes in comes out, in little room, and bad ones are refused. */
#include <kselftest_harness.h>
#include <sys/stat.h>

#include "run.h"
#include "scratch.h"
#include "specimen.h"
#include "trace/format.h"
#include "trace/reader.h"
#include "trace/shapes.h"

#define MAX_FRAMES 255

struct long_sample {
	struct pmustall_sample sample;
	struct pmustall_section chain;
	uint64_t returns[MAX_FRAMES];
};

struct source {
	unsigned short seed[3];
	unsigned int nr_chains, max_frames;
	bool has_outliers; /* values that the columns cannot hold */
	uint64_t time;
};

static uint64_t draw(struct source *source, uint64_t usual)
{
	uint64_t value = nrand48(source->seed);

	if (source->has_outliers && value % 64 == 0)
		return (1ULL << (value >> 6) % 40) - (value >> 20) % 2;
	return (value >> 6) % usual;
}

static void next_sample(struct source *source, struct long_sample *to)
{
	unsigned int chain = nrand48(source->seed) % source->nr_chains;
	unsigned int nr = chain % (source->max_frames + 1);

	source->time += 1 + draw(source, 100);
	to->sample = (struct pmustall_sample){
		.header = { PMUSTALL_RECORD_SAMPLE, offsetof(struct long_sample, returns[nr]),
			    chain % 4, source->time },
		.pid = 100,
		.tid = 100,
		.event = chain % 2,
	};
	to->sample.ip = 0x400000 + draw(source, 8192);
	to->sample.period = 20000 + draw(source, 4);
	to->sample.overshoot = draw(source, 16);
	to->chain = (struct pmustall_section){ PMUSTALL_SECTION_CALLCHAIN, 8 + 8 * nr, nr };
	for (unsigned int i = 0; i < nr; i++)
		to->returns[i] = 0x500000 + 977 * chain * (i + 1);
}

static const char *write_samples(struct source source, size_t nr)
{
	const char *path = scratch_path("trace");
	struct trace_writer *writer = specimen_begin(path);
	struct long_sample sample;

	for (size_t i = 0; i < nr; i++) {
		next_sample(&source, &sample);
		trace_write(writer, &sample.sample.header);
		if (i % 5000 == 0)
			trace_write_round(writer, source.time);
	}
	specimen_end(writer);
	return path;
}

/* How many of @reader's records are those of @source, or -1 after any other. */
static long count_equal(struct trace_reader *reader, struct source source)
{
	const struct pmustall_record *record;
	struct long_sample sample;
	struct error error;
	long nr = 0;
	int status;

	for (; (status = trace_next(reader, &record, &error)) > 0; nr++) {
		next_sample(&source, &sample);
		if (record->size != sample.sample.header.size ||
		    memcmp(record, &sample, record->size))
			return -1;
	}
	return status ?: nr;
}

TEST(every_sample_comes_back_as_it_was)
{
	static const struct {
		struct source source;
		long nr;
	} cases[] = {
		{ { { 1 }, 20, 10, true }, 40000 },
		{ { { 2 }, 100000, 1, true }, 3 * SHAPE_LIMIT }, /* the numbers run out */
		{ { { 3 }, 3000, MAX_FRAMES }, 20000 }, /* the bytes do */
		{ { { 4 }, MAX_FRAMES, MAX_FRAMES }, 20000 }, /* a block makes 4 MB of records */
	};
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct trace_reader *reader =
			trace_open(write_samples(cases[i].source, cases[i].nr), 0, &error);

		EXPECT_EQ(cases[i].nr, count_equal(reader, cases[i].source));
		trace_rewind(reader);
		EXPECT_EQ(cases[i].nr, count_equal(reader, cases[i].source));
		trace_close(reader);
	}
}

/* The file holds the first samples of this source, as version 2 wrote them. */
TEST(version_2_still_opens)
{
	struct error error;
	struct trace_reader *reader =
		trace_open(SOURCE_PATH("selftests/data/traces/packed.data"), 0, &error);

	ASSERT_NE(NULL, reader);
	EXPECT_EQ(2, trace_info(reader)->version);
	EXPECT_EQ(200, count_equal(reader, (struct source){ { 1 }, 4, 3, true }));
	trace_close(reader);
}

/* Five of the sixteen columns are noise. The samples have 188 bytes on average. */
TEST(samples_of_known_shapes_take_little_room)
{
	struct stat status;

	ASSERT_EQ(0, stat(write_samples((struct source){ { 1 }, 32, 31 }, 50000), &status));
	EXPECT_LT(status.st_size, 50000 * 8);
}

static const char *refusal(struct samples_header header, const void *records, size_t size,
			   const char *codes)
{
	static struct error error;
	const char *path = scratch_path("block");
	struct trace_writer *writer = specimen_begin(path);
	const struct pmustall_record *record;
	struct trace_reader *reader;
	char block[512] = { 0 }, *end = mempcpy(block, &header, sizeof(header));
	int status;

	end = mempcpy(end, records, size);
	for (size_t i = 0; codes[i]; i++)
		end[i] = codes[i] - '0';
	end += strlen(codes) * COLUMN_IP +
	       (size_t)(header.nr_repeats % 8) * (NR_COLUMNS - COLUMN_IP);
	trace_write_block(writer, TRACE_BLOCK_SAMPLES, 0, block, end - block);
	specimen_end(writer);
	reader = trace_open(path, 0, &error);
	while ((status = trace_next(reader, &record, &error)) > 0)
		continue;
	trace_close(reader);
	return status ? error.text : "";
}

#define REFUSAL(nr_codes, nr_repeats, record, codes) \
	refusal((struct samples_header){ nr_codes, nr_repeats }, &(record), sizeof(record), codes)
#define EXPECT_MISFIT(...) EXPECT_NE(NULL, strstr(REFUSAL(__VA_ARGS__), "do not match its columns"))

TEST(impossible_blocks_are_refused_despite_a_good_checksum)
{
	const struct pmustall_sample good = { { PMUSTALL_RECORD_SAMPLE, sizeof(good) } };
	const struct pmustall_sample far_event = { good.header, .event = PMUSTALL_EVENT_LIMIT };
	const struct pmustall_sample no_event = { good.header, .event = 2 };
	const struct pmustall_record other = { 0xfff, 16 }, empty = { 0xfff },
				     large = { 0xfff, 24 };

	EXPECT_STREQ("", REFUSAL(2, 1, good, "12"));
	EXPECT_MISFIT(2, 1, good, "13"); /* no such shape */
	EXPECT_MISFIT(2, 1, good, "21"); /* not yet */
	EXPECT_MISFIT(3, 1, good, "122");
	EXPECT_MISFIT(2, 2, good, "12");
	EXPECT_MISFIT(2, 0, good, "11");
	EXPECT_MISFIT(0, 0, good, "");
	EXPECT_MISFIT(UINT32_MAX, 1, good, "12");
	EXPECT_MISFIT(2, 0x80000001, good, "12");
	EXPECT_MISFIT(2, 1, far_event, "12");
	EXPECT_MISFIT(1, 0, other, "1");
	EXPECT_MISFIT(1, 0, empty, "0");
	EXPECT_MISFIT(1, 0, large, "0");
	EXPECT_NE(NULL, strstr(REFUSAL(2, 1, no_event, "12"), "event that does not exist"));
}

TEST_HARNESS_MAIN
