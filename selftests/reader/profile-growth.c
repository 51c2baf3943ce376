// SPDX-License-Identifier: GPL-2.0
/* A profile from any source of records, read while it grows, and matched with another. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "kselftest_harness.h"
#include "profile/ranking.h"
#include "profile/stacks.h"
#include "run.h"
#include "scratch.h"
#include "specimen.h"
#include "synth.h"
#include "util/alloc.h"

#define NR_FUNCTIONS 12
#define START(function) (0x1000 + 0x100 * (function))

static const struct samples_options everything;
static const struct ranking_options by_symbol = { .keys = KEY_SYMBOL, .caller_depth = 4 };

static struct ranking *open_ranking(const char *path)
{
	struct error error;
	struct trace_reader *reader = trace_open(path, TRACE_SYMBOLS_FIRST, &error);

	return ranking_new(samples_open(reader, &everything, &error), &by_symbol);
}

/* Adds the next @nr samples, or all that are left, and takes a snapshot. */
static struct ranking *grow(struct ranking *ranking, size_t nr)
{
	struct sample sample;
	struct error error;

	while (nr-- && samples_next(ranking->samples, &sample, &error) > 0)
		ranking_add(ranking, &sample);
	ranking_snapshot(ranking);
	return ranking;
}

static void close_ranking(struct ranking *ranking)
{
	struct samples *samples = ranking->samples;

	ranking_free(ranking);
	samples_close(samples);
}

static const char *name_of(const struct row *row)
{
	if (row->site.line)
		return row->site.line;
	return row->site.function ? function_name(row->site.function) : row->site.object->name;
}

static void print_callers(FILE *out, const struct node *caller)
{
	for (; caller; caller = caller->next) {
		fprintf(out, " (%s %a %a", function_name(caller->step.label), caller->samples,
			caller->weight);
		print_callers(out, caller->children);
		fputc(')', out);
	}
}

/* All that a snapshot shows, to the last bit. */
static char *describe(const struct ranking *ranking)
{
	char *text;
	size_t size;
	FILE *out = allocated(open_memstream(&text, &size));

	for (size_t i = 0; i < ranking->nr_rows; i++) {
		const struct row *row = ranking->rows[i];

		fprintf(out, "%s %a %a %a %a", name_of(row), row->self.weight, row->total.weight,
			ranking_share(ranking, row, &row->self).high,
			ranking_share(ranking, row, &row->total).high);
		print_callers(out, row->callers);
		fputc('\n', out);
	}
	fclose(out);
	return text;
}

/* Early on, most functions have only called others. */
static const char *random_trace(void)
{
	struct synth synth = synth_begin("trace", NULL);

	srand48(1);
	for (int i = 0; i < NR_FUNCTIONS; i++)
		synth_symbol(&synth, SYNTH_PID, START(i), 0x100, (char[]){ 'a' + i, 0 }, "map");
	for (int i = 0; i < 600; i++) {
		synth.sample.period = 900 + lrand48() % 200;
		synth_samples(&synth, 1, START(lrand48() % (1 + i * NR_FUNCTIONS / 600)),
			      START(lrand48() % NR_FUNCTIONS) + 1,
			      START(lrand48() % NR_FUNCTIONS) + 1);
	}
	return synth_end(&synth);
}

static uint64_t some_address(const uint64_t *functions, long nr)
{
	return functions[lrand48() % nr] + 1 + lrand48() % 2 * 20;
}

/* Real code, with and without a frame, a JIT's that is replaced, and the kernel's. */
static const char *repetitive_trace(void)
{
	const char *program = WORKLOAD("stacks");
	const uint64_t kernel = 0xffffffff81000000, base = 0x10000000;
	const uint64_t functions[] = { base + synth_address(program, "beyond") - 1,
				       base + synth_address(program, "split"),
				       base + synth_address(program, "main"), START(0) };
	struct synth synth = synth_begin("trace", NULL);

	srand48(1);
	synth_map(&synth, program, base);
	for (int i = 0; i < 150000; i++) {
		uint64_t stack[7] = { kernel + 1, kernel + 9 }, *user = stack + 2;

		if (i % 40000 == 0)
			synth_symbol(&synth, SYNTH_PID, START(0), 0x100, (char[]){ 'a' + i % 7, 0 },
				     "map");
		if (i % 45000 == 0)
			synth_symbol(&synth, TRACE_KERNEL_PID, kernel, 8,
				     (char[]){ 'k' + i % 7, 0 }, TRACE_KERNEL_NAME);
		for (long frame = lrand48() % 5; frame--;)
			user[frame] = some_address(functions, ARRAY_SIZE(functions));
		synth.cpu = lrand48() % 2;
		synth.end = lrand48() % 3;
		synth.sample.period = 900 + lrand48() % 200;
		synth_stack(&synth, 1, *user && lrand48() % 4 ? user : stack);
	}
	return synth_end(&synth);
}

/* ranking_add_blamed() takes each sample by itself. The periods are small, so sums are exact. */
TEST(repeated_stacks_give_what_each_sample_would)
{
	static const struct ranking_options ways[] = {
		{ KEY_SYMBOL, false, 4 },
		{ KEY_SYMBOL | KEY_CPU, true, 2 },
		{ KEY_LINE, false, 1 },
		{ KEY_OBJECT, true, 0 },
	};
	const char *trace = repetitive_trace();

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		struct ranking *quick = open_ranking(trace), *plain = open_ranking(trace);
		struct sample sample;
		struct error error;

		quick->options = ways[i];
		plain->options = ways[i];
		grow(grow(quick, 100000), SIZE_MAX);
		while (samples_next(plain->samples, &sample, &error) > 0)
			ranking_add_blamed(plain, &sample, &(struct blame){ sample.place, 1 }, 1,
					   true);
		EXPECT_NE(NULL, quick->sums);
		EXPECT_STREQ(describe(grow(plain, 0)), describe(quick));
		for (size_t end = 0; end < ARRAY_SIZE(plain->samples->summary.events->chains);
		     end++)
			EXPECT_TRUE(plain->samples->summary.events->chains[end] ==
				    quick->samples->summary.events->chains[end]);
		close_ranking(quick);
		close_ranking(plain);
	}
}

TEST(snapshots_change_nothing)
{
	const char *trace = random_trace();
	struct ranking *watched = open_ranking(trace);

	for (size_t nr = 40; nr <= 600; nr += 40) {
		struct ranking *at_once = grow(open_ranking(trace), nr);
		char *expected = describe(at_once), *first = describe(grow(watched, 40));
		char *again = describe(grow(watched, 0));

		ASSERT_STREQ(expected, first);
		ASSERT_STREQ(expected, again);
		free(expected);
		free(first);
		free(again);
		close_ranking(at_once);
	}
	EXPECT_EQ(NR_FUNCTIONS, watched->nr_rows);
	close_ranking(watched);
}

TEST(stacks_can_be_summed_as_they_grow)
{
	struct stacks *stacks = xcalloc(1, sizeof(*stacks));
	struct ranking *ranking = open_ranking(random_trace());
	struct sample sample;
	struct error error;

	for (int nr = 1; samples_next(ranking->samples, &sample, &error) > 0; nr++) {
		stacks_add(stacks, ranking->samples, &sample);
		stacks_snapshot(stacks);
		ASSERT_EQ(nr, (int)stacks->roots[0].samples);
	}
	stacks_clear(stacks);
	free(stacks);
	close_ranking(ranking);
}

TEST(records_need_no_trace)
{
	struct trace_info info = synth_info();
	struct pmustall_sample raw = {
		.header = { PMUSTALL_RECORD_SAMPLE, sizeof(raw), .time = 1 },
		.ip = START(0),
		.period = 10,
		.pid = SYNTH_PID,
		.tid = SYNTH_PID,
		.mode = PMUSTALL_MODE_USER,
	};
	struct {
		struct trace_symbol fixed;
		char texts[16];
	} symbol = {
		{ { TRACE_RECORD_SYMBOL, sizeof(symbol) },
		  START(0),
		  0x100,
		  SYNTH_PID,
		  sizeof(symbol.fixed),
		  sizeof(symbol.fixed) + 5 },
		"late\0map",
	};
	const struct pmustall_record *records[] = { &raw.header, &symbol.fixed.header, &raw.header,
						    &raw.header };
	struct error error;
	struct ranking *ranking = ranking_new(samples_new(&info, &everything, &error), &by_symbol);
	struct sample sample;

	for (size_t i = 0; i < ARRAY_SIZE(records); i++)
		if (samples_take(ranking->samples, records[i], &sample))
			ranking_add(ranking, &sample);
	ranking_snapshot(ranking);

	ASSERT_EQ(2, ranking->nr_rows);
	EXPECT_STREQ("late", name_of(ranking->rows[0]));
	EXPECT_EQ(20, (int)ranking->rows[0]->self.weight);
	EXPECT_STREQ("[unknown]", name_of(ranking->rows[1]));
	close_ranking(ranking);
}

/* One thread writes and reads, so a reader that waited for the pipe's end would never return. */
TEST(a_pipe_is_ranked_while_it_is_written)
{
	struct trace_info info = synth_info();
	struct synth synth = { .time = SYNTH_START, .pid = SYNTH_PID, .tid = SYNTH_PID };
	struct ranking *ranking;
	struct error error;
	int ends[2];

	ASSERT_EQ(0, pipe2(ends, O_CLOEXEC));
	synth.writer = trace_writer_new(ends[1], "pipe", &info);
	trace_flush(synth.writer);
	ranking = ranking_new(samples_open(trace_open_fd(ends[0], "pipe", 0, &error), &everything,
					   &error),
			      &by_symbol);
	for (int i = 0; i < 3; i++) {
		const char name[] = { 'a' + i, 0 };

		synth_symbol(&synth, SYNTH_PID, START(i), 0x100, name, "map");
		synth_samples(&synth, 1 + i, START(i));
		trace_write_round(synth.writer, synth.time);
		trace_flush(synth.writer);
		ASSERT_EQ(1 + i, grow(ranking, 1 + i)->nr_rows);
		EXPECT_STREQ(name, name_of(ranking->rows[0]));
	}
	synth_end(&synth);
	close_ranking(ranking);
}

TEST(a_stream_in_a_pipe_is_not_saved_first)
{
	const char *stream = specimen_stream("stream");
	struct run from_file = run_reader("report", "--csv", stream);
	/* No file can grow, and the output is a pipe. */
	struct run piped = run_shell(
		"cat %s | (ulimit -f 0; $READER report --csv - 2>/dev/null) | cat", stream);
	struct run attributed = run_shell("cat %s | $READER report --json --attributed -", stream);
	struct json_object *report = parse_json(attributed.out);

	EXPECT_NE(NULL, strstr(from_file.out, "[unknown]"));
	EXPECT_STREQ(from_file.out, piped.out);
	EXPECT_LT(0, json_u64_at(report, "/samples"));
	json_object_put(report);
	run_free(&from_file);
	run_free(&piped);
	run_free(&attributed);
}

/* The same program and JIT code, in another folder, process and place, and with other weights. */
static struct ranking *one_run(const char *folder, uint32_t pid, uint64_t base,
			       unsigned int in_main)
{
	struct synth synth = synth_begin(folder, NULL);
	struct run copy = run_shell("mkdir %s.d && cp %s %s.d/program", synth.path, reader_path(),
				    synth.path);
	char *program = xasprintf("%s.d/program", synth.path);
	char *map = xasprintf("/tmp/perf-%u.map", pid);

	synth.pid = synth.tid = pid;
	synth_map(&synth, program, base);
	synth_symbol(&synth, pid, base - 0x100, 0x100, "main", map);
	synth_samples(&synth, in_main, base + synth_address(program, "main"));
	synth_samples(&synth, 5, base + synth_address(program, "ranking_new"));
	synth_samples(&synth, 3, base - 0x100);
	run_free(&copy);
	free(program);
	free(map);
	return grow(open_ranking(synth_end(&synth)), SIZE_MAX);
}

TEST(keys_match_between_traces)
{
	struct ranking *before = one_run("before", 100, 0x10000000, 9);
	struct ranking *after = one_run("after", 200, 0x70000000, 1);
	const size_t place_after[] = { 2, 0, 1 };

	ASSERT_EQ(3, before->nr_rows);
	ASSERT_EQ(3, after->nr_rows);
	for (size_t i = 0; i < 3; i++) {
		for (size_t j = 0; j < 3; j++) {
			int order = row_compare_keys(before->rows[i], after->rows[j]);

			EXPECT_EQ(j == place_after[i], order == 0);
			EXPECT_EQ(order > 0, row_compare_keys(after->rows[j], before->rows[i]) < 0);
		}
	}
	close_ranking(before);
	close_ranking(after);
}

TEST(a_key_has_a_value_for_each_event)
{
	struct trace_info info = synth_info();
	struct ranking *ranking;
	struct synth synth;

	info.nr_events = 4;
	info.events[1] = info.events[2] = info.events[3] = info.events[0];
	synth = synth_begin("trace", &info);
	synth_symbol(&synth, SYNTH_PID, START(0), 0x100, "three", "map");
	synth_symbol(&synth, SYNTH_PID, START(1), 0x100, "one", "map");
	for (unsigned int event = 4; event--;) {
		synth.sample.event = event;
		synth_samples(&synth, 1 + event, START(event == 2));
	}
	ranking = grow(open_ranking(synth_end(&synth)), SIZE_MAX);

	ASSERT_EQ(4, ranking->nr_rows);
	for (unsigned int from = 0; from < 4; from++) {
		for (unsigned int event = 0; event < 4; event++) {
			const struct row *value = row_value(ranking->rows[from], event);

			EXPECT_EQ((from == 2) == (event == 2) ? 1 + event : 0,
				  value ? (unsigned int)value->self.samples : 0);
		}
	}
	close_ranking(ranking);
}

TEST_HARNESS_MAIN
