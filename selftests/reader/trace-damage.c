// SPDX-License-Identifier: GPL-2.0
/* Traces that were cut short, damaged, or written by a later version. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

#include "kselftest_harness.h"
#include "scratch.h"
#include "specimen.h"
#include "trace/format.h"
#include "trace/reader.h"

#define SPECIMEN_RECORDS 19

struct outcome {
	long records;
	bool failed;
	bool cut_short;
	struct error error;
};

static struct outcome read_all(const char *path, unsigned int flags)
{
	struct outcome outcome = { .failed = true };
	struct trace_reader *reader = trace_open(path, flags, &outcome.error);
	const struct pmustall_record *record;
	int result;

	if (!reader)
		return outcome;
	while ((result = trace_next(reader, &record, &outcome.error)) > 0)
		outcome.records++;
	outcome.failed = result < 0;
	outcome.cut_short = trace_warning(reader);
	trace_close(reader);
	return outcome;
}

static long reported_offset(const struct outcome *outcome)
{
	const char *words = strstr(outcome->error.text, "damaged at offset ");

	return words ? strtol(words + strlen("damaged at offset "), NULL, 10) : -1;
}

TEST(every_cut_opens_up_to_its_last_block)
{
	size_t size;
	char *bytes = read_whole_file(specimen_trace("whole"), &size);
	long before = -1, steps = 0;

	for (size_t kept = 1; kept < size; kept++) {
		struct outcome outcome = read_all(scratch_file("cut", bytes, kept), kept % 2);

		if (outcome.failed && before < 0) {
			ASSERT_NE(NULL, strstr(outcome.error.text, "ends within its header"));
			continue;
		}
		ASSERT_TRUE(outcome.cut_short) TH_LOG("%zu bytes: %s", kept, outcome.error.text);
		ASSERT_GE(outcome.records, before);
		steps += outcome.records > before;
		before = outcome.records;
	}
	EXPECT_EQ(SPECIMEN_RECORDS, before);
	EXPECT_EQ(4, steps);
	EXPECT_FALSE(read_all(scratch_file("cut", bytes, size), 0).cut_short);
}

TEST(every_damaged_byte_is_found_and_the_remedy_works)
{
	size_t size;
	char *bytes = read_whole_file(specimen_trace("whole"), &size);

	for (size_t at = strlen(TRACE_MAGIC); at < size; at++) {
		struct outcome outcome;
		long offset;

		bytes[at] = (char)~bytes[at];
		outcome = read_all(scratch_file("damaged", bytes, size), at % 2);
		offset = reported_offset(&outcome);
		ASSERT_TRUE(outcome.failed) TH_LOG("byte %zu", at);
		ASSERT_GE(offset, 0);
		ASSERT_LE(offset, (long)at);
		ASSERT_GT(offset + 512, (long)at);
		if (outcome.records)
			ASSERT_TRUE(read_all(scratch_file("kept", bytes, offset), 0).cut_short);
		bytes[at] = (char)~bytes[at];
	}
}

TEST(bytes_after_the_end_are_not_ignored)
{
	size_t size;
	char *bytes = read_whole_file(specimen_trace("whole"), &size);
	struct outcome outcome = read_all(scratch_file("longer", bytes, size + 1), 0);

	EXPECT_EQ(SPECIMEN_RECORDS, outcome.records);
	EXPECT_EQ(size, reported_offset(&outcome));
}

static struct outcome read_block_of(uint32_t kind, const void *bytes, size_t size)
{
	const char *path = scratch_path("block");
	struct trace_writer *writer = specimen_begin(path);

	trace_write_block(writer, kind, 0, bytes, size);
	specimen_end(writer);
	return read_all(path, 0);
}

#define EXPECT_REFUSED(record, words)                                                              \
	EXPECT_NE(NULL,                                                                            \
		  strstr(read_block_of(TRACE_BLOCK_RECORDS, &(record), sizeof(record)).error.text, \
			 words))

TEST(impossible_records_are_refused_despite_a_good_checksum)
{
	const struct pmustall_record empty = { PMUSTALL_RECORD_LOST, 0 };
	const struct pmustall_record small = { PMUSTALL_RECORD_SAMPLE, 16 };
	const struct pmustall_record large = { 0xfff, 24 };
	const struct pmustall_record far_cpu = { 0xfff, 16, .cpu = 4 };
	const struct pmustall_sample no_event = { { PMUSTALL_RECORD_SAMPLE, 56 }, .event = 2 };
	const struct {
		struct pmustall_sample sample;
		struct pmustall_section chain;
	} deep = { { { PMUSTALL_RECORD_SAMPLE, 64 } }, { PMUSTALL_SECTION_CALLCHAIN, 8, 1 } };
	const struct pmustall_slice slice = { { PMUSTALL_RECORD_SLICE, 40 }, 0, 1, 0, 40 };
	const struct {
		struct pmustall_slice slice;
		uint64_t count;
	} wide = { { { PMUSTALL_RECORD_SLICE, sizeof(wide) },
		     .counts_offset = sizeof(wide.slice),
		     .more_events = { 1 } } };
	const struct {
		struct pmustall_sample sample;
		struct pmustall_section cgroup;
	} no_id = { { { PMUSTALL_RECORD_SAMPLE, 64 } }, { PMUSTALL_SECTION_CGROUP, 8, 1 } };
	const struct trace_map wrapping = { { TRACE_RECORD_MAP, 88 }, UINT64_MAX, 2 };
	const struct {
		struct trace_comm comm;
		char name[8];
	} endless = { { { TRACE_RECORD_COMM, 40 }, .name = 32 }, "12345678" };

	EXPECT_REFUSED(empty, "impossible size");
	EXPECT_REFUSED(small, "impossible size");
	EXPECT_REFUSED(large, "overruns its block");
	EXPECT_REFUSED(far_cpu, "CPU that does not exist");
	EXPECT_REFUSED(no_event, "event that does not exist");
	EXPECT_REFUSED(deep, "section does not fit");
	EXPECT_REFUSED(slice, "counts do not fit");
	EXPECT_REFUSED(wide, "event that does not exist");
	EXPECT_REFUSED(no_id, "section does not fit");
	EXPECT_REFUSED(wrapping, "wraps around");
	EXPECT_REFUSED(endless, "does not end");
}

TEST(later_blocks_are_skipped_and_longer_records_read)
{
	const struct {
		struct pmustall_lost lost;
		uint64_t more;
	} grown = { { { PMUSTALL_RECORD_LOST, sizeof(grown) } } };
	struct outcome outcome = read_block_of(99, "anything", 8);

	EXPECT_FALSE(outcome.failed || outcome.cut_short || outcome.records);
	outcome = read_block_of(TRACE_BLOCK_RECORDS, &grown, sizeof(grown));
	EXPECT_FALSE(outcome.failed);
	EXPECT_EQ(1, outcome.records);
}

TEST(a_later_version_asks_for_a_newer_reader)
{
	size_t size;
	struct trace_file_header *header = (void *)read_whole_file(specimen_trace("whole"), &size);

	header->version = TRACE_VERSION + 1;
	header->check = trace_header_check(header, sizeof(*header), 0);
	EXPECT_NE(NULL, strstr(read_all(scratch_file("later", header, size), 0).error.text,
			       "use a newer pmustall-read"));
}

TEST(a_stream_may_end_within_a_record)
{
	size_t size;
	char *bytes = read_whole_file(specimen_stream("whole"), &size);
	struct outcome outcome = read_all(scratch_file("cut", bytes, size - 3), 0);

	EXPECT_TRUE(outcome.cut_short);
	EXPECT_EQ(SPECIMEN_RECORDS - 1, outcome.records);
}

TEST(a_big_endian_stream_is_named_as_such)
{
	size_t size;
	struct pmustall_stream_header *header =
		(void *)read_whole_file(specimen_stream("whole"), &size);
	struct outcome outcome;

	for (uint32_t *field = &header->size; field <= &header->target; field++)
		*field = __builtin_bswap32(*field);
	outcome = read_all(scratch_file("swapped", header, size), 0);
	EXPECT_NE(NULL, strstr(outcome.error.text, "from a big-endian machine"));
	EXPECT_EQ(-1, reported_offset(&outcome));

	header->nr_events = 0;
	outcome = read_all(scratch_file("swapped", header, size), 0);
	EXPECT_EQ(0, reported_offset(&outcome));
}

TEST(a_failed_write_is_reported_and_the_rest_opens)
{
	const struct rlimit limit = { 4096, RLIM_INFINITY },
			    none = { RLIM_INFINITY, RLIM_INFINITY };
	struct pmustall_sample sample = { .header = { PMUSTALL_RECORD_SAMPLE, sizeof(sample) } };
	const char *path = scratch_path("full");
	struct trace_writer *writer = specimen_begin(path);
	struct outcome outcome;
	struct error error;
	long whole = -1;

	signal(SIGXFSZ, SIG_IGN);
	ASSERT_EQ(0, setrlimit(RLIMIT_FSIZE, &limit));
	for (; !trace_writer_errno(writer); whole++) {
		trace_write(writer, &sample.header);
		trace_flush(writer);
	}
	/* Room that comes back must not put blocks behind the broken one. */
	ASSERT_EQ(0, setrlimit(RLIMIT_FSIZE, &none));
	ASSERT_EQ(-1, trace_writer_finish(writer, &error));
	EXPECT_NE(NULL, strstr(error.text, strerror(EFBIG)));
	outcome = read_all(path, 0);
	EXPECT_TRUE(outcome.cut_short);
	EXPECT_EQ(whole, outcome.records);
}

TEST_HARNESS_MAIN
